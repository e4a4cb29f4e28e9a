// RUN: pyopt %s --mlir-print-op-generic | pyopt --mlir-print-local-scope | FileCheck %s
// RUN: pyopt %s --mlir-print-local-scope | FileCheck %s

// CHECK:      func.func @f(%arg0: index, %arg1: index, %arg2: i1, %arg3: memref<?x?xf32>, %arg4: tensor<8xf32>, %arg5: f32, %arg6: i32, %arg7: f8E8M0FNU) {
// CHECK-NEXT:   cf.assert %arg2, "a" {note}
// CHECK-NEXT:   cf.cond_br %arg2 weights([1, 2]), ^bb1(%arg5 : f32), ^bb2 {note}
// CHECK-NEXT: ^bb1(%0: f32):  // 4 preds: ^bb0, ^bb1, ^bb1, ^bb3
// CHECK-NEXT:   cf.switch %arg6 : i32, [
// CHECK-NEXT:     default: ^bb1(%arg5 : f32),
// CHECK-NEXT:     4294967295: ^bb2,
// CHECK-NEXT:     3: ^bb1(%0 : f32)
// CHECK-NEXT:   ] {note}
// CHECK-NEXT: ^bb2:  // 2 preds: ^bb0, ^bb1
// CHECK-NEXT:   cf.switch %arg6 : i32, [
// CHECK-NEXT:     default: ^bb3]
// CHECK-NEXT: ^bb3:  // pred: ^bb2
// CHECK-NEXT:   cf.br ^bb1(%arg5 : f32) {note}
// CHECK-NEXT: }
func.func @f(%arg0: index, %arg1: index, %arg2: i1, %arg3: memref<?x?xf32>, %arg4: tensor<8xf32>, %arg5: f32, %arg6: i32, %arg7: f8E8M0FNU) {
  cf.assert %arg2, "a" {note}
  cf.cond_br %arg2 weights([1, 2]), ^bb1(%arg5 : f32), ^bb2 {note}
^bb1(%0: f32):  // 4 preds: ^bb0, ^bb1, ^bb1, ^bb3
  cf.switch %arg6 : i32, [
    default: ^bb1(%arg5 : f32),
    4294967295: ^bb2,
    3: ^bb1(%0 : f32)
  ] {note}
^bb2:  // 2 preds: ^bb0, ^bb1
  cf.switch %arg6 : i32, [
    default: ^bb3]
^bb3:  // pred: ^bb2
  cf.br ^bb1(%arg5 : f32) {note}
}
