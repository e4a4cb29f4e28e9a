// RUN: pyopt %s --canonicalize="test-convergence top-down=false max-iterations=-1" --verify-numerics=strict | FileCheck %s
// RUN: pyopt %s --canonicalize=region-simplify=disabled --verify-numerics=strict | FileCheck %s --check-prefix=BLOCKS
// RUN: not pyopt %s --canonicalize="test-convergence max-iterations=1" 2>&1 | FileCheck %s --check-prefix=SHORT

// The sum can be folded only after the blocks are joined, which takes a second round.
// CHECK-LABEL: func.func @two_rounds
// CHECK-NEXT:    return %arg0
// BLOCKS:        cf.br
// BLOCKS:        arith.addi
// SHORT: error: canonicalize did not converge with max-iterations=1
func.func @two_rounds(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  cf.br ^next(%zero : i32)
^next(%addend: i32):
  %sum = arith.addi %x, %addend : i32
  return %sum : i32
}
