// RUN: pyopt %s --mlir-print-op-generic | pyopt --mlir-print-local-scope | FileCheck %s
// RUN: pyopt %s --mlir-print-local-scope | FileCheck %s

// CHECK:      func.func @f(%arg0: index, %arg1: index, %arg2: i1, %arg3: memref<?x?xf32>, %arg4: tensor<8xf32>, %arg5: f32, %arg6: i32, %arg7: f8E8M0FNU) {
// CHECK-NEXT:   %0 = scf.forall (%arg8, %arg9) in (%arg0, 4) shared_outs(%arg10 = %arg4) -> (tensor<8xf32>) {
// CHECK-NEXT:     scf.forall.in_parallel {
// CHECK-NEXT:     } {note}
// CHECK-NEXT:   }
// CHECK-NEXT:   scf.forall (%arg8) = (1) to (%arg0) step (2) {
// CHECK-NEXT:   }
// CHECK-NEXT:   %1 = scf.parallel (%arg8) = (%arg0) to (%arg1) step (%arg1) init (%arg5) -> f32 {
// CHECK-NEXT:     scf.reduce(%arg5 : f32) {
// CHECK-NEXT:     ^bb0(%arg9: f32, %arg10: f32):
// CHECK-NEXT:       scf.reduce.return %arg9 : f32
// CHECK-NEXT:     } {note}
// CHECK-NEXT:   } {note}
// CHECK-NEXT:   scf.parallel (%arg8) = (%arg0) to (%arg1) step (%arg1) {
// CHECK-NEXT:     scf.reduce
// CHECK-NEXT:   }
// CHECK-NEXT:   %2 = scf.while (%arg8 = %arg5) : (f32) -> f32 {
// CHECK-NEXT:     scf.condition(%arg2) {note} %arg8 : f32
// CHECK-NEXT:   } do {
// CHECK-NEXT:   ^bb0(%arg8: f32):
// CHECK-NEXT:     scf.yield %arg8 : f32
// CHECK-NEXT:   } attributes {note}
// CHECK-NEXT:   scf.while : () -> () {
// CHECK-NEXT:     scf.condition(%arg2)
// CHECK-NEXT:   } do {
// CHECK-NEXT:     scf.yield
// CHECK-NEXT:   }
// CHECK-NEXT:   %3 = scf.execute_region -> f32 no_inline {
// CHECK-NEXT:     scf.yield %arg5 : f32
// CHECK-NEXT:   } {note}
// CHECK-NEXT:   scf.execute_region {
// CHECK-NEXT:     scf.yield
// CHECK-NEXT:   }
// CHECK-NEXT:   %4 = scf.index_switch %arg0 {note} -> f32
// CHECK-NEXT:   case 1 {
// CHECK-NEXT:     scf.yield %arg5 : f32
// CHECK-NEXT:   }
// CHECK-NEXT:   case 3 {
// CHECK-NEXT:     scf.yield %arg5 : f32
// CHECK-NEXT:   }
// CHECK-NEXT:   default {
// CHECK-NEXT:     scf.yield %arg5 : f32
// CHECK-NEXT:   }
// CHECK-NEXT:   scf.index_switch %arg0
// CHECK-NEXT:   case 1 {
// CHECK-NEXT:     scf.yield
// CHECK-NEXT:   }
// CHECK-NEXT:   default {
// CHECK-NEXT:   }
// CHECK-NEXT:   %5 = scf.if %arg2 -> (f32) {
// CHECK-NEXT:     scf.yield %arg5 : f32
// CHECK-NEXT:   } else {
// CHECK-NEXT:     scf.yield %arg5 : f32
// CHECK-NEXT:   } {note}
// CHECK-NEXT:   return
// CHECK-NEXT: }
func.func @f(%arg0: index, %arg1: index, %arg2: i1, %arg3: memref<?x?xf32>, %arg4: tensor<8xf32>, %arg5: f32, %arg6: i32, %arg7: f8E8M0FNU) {
  %0 = scf.forall (%arg8, %arg9) in (%arg0, 4) shared_outs(%arg10 = %arg4) -> (tensor<8xf32>) {
    scf.forall.in_parallel {
    } {note}
  }
  scf.forall (%arg8) = (1) to (%arg0) step (2) {
  }
  %1 = scf.parallel (%arg8) = (%arg0) to (%arg1) step (%arg1) init (%arg5) -> f32 {
    scf.reduce(%arg5 : f32) {
    ^bb0(%arg9: f32, %arg10: f32):
      scf.reduce.return %arg9 : f32
    } {note}
  } {note}
  scf.parallel (%arg8) = (%arg0) to (%arg1) step (%arg1) {
    scf.reduce
  }
  %2 = scf.while (%arg8 = %arg5) : (f32) -> f32 {
    scf.condition(%arg2) {note} %arg8 : f32
  } do {
  ^bb0(%arg8: f32):
    scf.yield %arg8 : f32
  } attributes {note}
  scf.while : () -> () {
    scf.condition(%arg2)
  } do {
    scf.yield
  }
  %3 = scf.execute_region -> f32 no_inline {
    scf.yield %arg5 : f32
  } {note}
  scf.execute_region {
    scf.yield
  }
  %4 = scf.index_switch %arg0 {note} -> f32
  case 1 {
    scf.yield %arg5 : f32
  }
  case 3 {
    scf.yield %arg5 : f32
  }
  default {
    scf.yield %arg5 : f32
  }
  scf.index_switch %arg0
  case 1 {
    scf.yield
  }
  default {
  }
  %5 = scf.if %arg2 -> (f32) {
    scf.yield %arg5 : f32
  } else {
    scf.yield %arg5 : f32
  } {note}
  return
}
