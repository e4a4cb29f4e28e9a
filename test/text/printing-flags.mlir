// RUN: pyopt %s --mlir-use-nameloc-as-prefix --mlir-print-assume-verified -o %t
// RUN: FileCheck %s < %t
// RUN: pyopt %t
// RUN: pyopt %s --mlir-use-nameloc-as-prefix --mlir-print-op-generic | FileCheck %s --check-prefix=GENERIC
// RUN: pyopt %s --mlir-print-elementsattrs-with-hex-if-larger=2 | FileCheck %s --check-prefix=HEX
// RUN: pyopt %s --mlir-print-elementsattrs-with-hex-if-larger=-1 | FileCheck %s --check-prefix=DECIMAL

// CHECK-LABEL: @names(%in_put: i32, %_0x: i32, %_C3A9: i32, %0: i32, %arg4: i32)
// CHECK-NEXT:    %bias = arith.constant
// CHECK-NEXT:    %bias_0 = arith.addi %bias, %bias
// CHECK-NEXT:    %pair, %pair_1 = arith.mulsi_extended
// CHECK-NEXT:    %first = arith.addi
// CHECK-NEXT:    %_2Fencoder2Fadd = arith.addi
// CHECK-NEXT:    %1 = arith.addi
// CHECK:       ^bb1(%joined: i32):
// GENERIC:       %pair:2 = "arith.mulsi_extended"(%bias, %bias)
func.func @names(%a: i32 loc("in put"), %b: i32 loc("0x"), %c: i32 loc("é"), %d: i32 loc(""), %e: i32) {
  %0 = arith.constant 1 : i32 loc("bias")
  %1 = arith.addi %0, %0 : i32 loc("bias"("f.py":1:2))
  %2:2 = arith.mulsi_extended %0, %0 : i32 loc("pair")
  %3 = arith.addi %0, %0 : i32 loc(fused["f.py":1:2, callsite("first" at "second")])
  %4 = arith.addi %0, %0 : i32 loc("/encoder/add")
  %5 = arith.addi %0, %0 : i32 loc("f.py":1:2)
  cf.br ^next(%0 : i32)
^next(%f: i32 loc("joined")):
  return
}

// HEX:     a = dense<[1, 2]> : tensor<2xi8>, b = [dense<"0x010203"> : tensor<3xi8>], c = dense<7> : tensor<3xi8>
// DECIMAL: d = dense<[true, false, false,
func.func private @constants() attributes {
  a = dense<[1, 2]> : tensor<2xi8>, b = [dense<[1, 2, 3]> : tensor<3xi8>], c = dense<7> : tensor<3xi8>,
  d = dense<"0x01000000000000000000000000"> : tensor<104xi1>
}
