// The op that is named made this very element undefined, whatever other ops do to theirs.
// RUN: pyopt-run %s --entry in_a_body 2>&1 | FileCheck %s --check-prefix=BODY
// RUN: pyopt-run %s --entry through_memory 2>&1 | FileCheck %s --check-prefix=MEMORY
// RUN: pyopt-run %s --entry in_a_sum 2>&1 | FileCheck %s --check-prefix=SUM
// RUN: not pyopt-run %s --entry branch 2>&1 | FileCheck %s --check-prefix=BRANCH

func.func @in_a_body(%x: tensor<4xi8>) -> tensor<4xi8> {
  %empty = tensor.empty() : tensor<4xi8>
  %far = arith.constant 9 : i8
  %never = arith.constant false
  %r = linalg.map ins(%x : tensor<4xi8>) outs(%empty : tensor<4xi8>) (%in: i8, %out: i8) {
    %unused = arith.shli %in, %far : i8
    // BODY: note: this arith.shrui gives
    %used = arith.shrui %in, %far : i8
    %chosen = arith.select %never, %unused, %used : i8
    linalg.yield %chosen : i8
  }
  return %r : tensor<4xi8>
}

func.func @through_memory(%x: f32) -> f32 {
  %filled = memref.alloc() : memref<f32>
  // MEMORY: note: this memref.alloca gives
  %forgotten = memref.alloca() : memref<f32>
  memref.store %x, %filled[] : memref<f32>
  %a = memref.load %filled[] : memref<f32>
  %b = memref.load %forgotten[] : memref<f32>
  %sum = arith.addf %a, %b : f32
  return %sum : f32
}

func.func @in_a_sum() -> tensor<f32> {
  %x = arith.constant dense<[1.0, 0x7FC00000]> : tensor<2xf32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  // SUM: are undefined
  %r = linalg.reduce { arith.maxnumf {fastmath = #arith.fastmath<nnan>} } ins(%x : tensor<2xf32>) outs(%zero : tensor<f32>) dimensions = [0]
  return %r : tensor<f32>
}

func.func @branch() {
  %unused = ub.poison : i8
  %large = arith.constant 100 : i8
  %sum = arith.addi %large, %large overflow<nsw> : i8
  %grew = arith.cmpi sgt, %sum, %large : i8
  // BRANCH: error: scf.if: the condition is undefined
  // BRANCH: note: this arith.addi makes it undefined
  scf.if %grew {
    vector.print %large : i8
  }
  return
}
