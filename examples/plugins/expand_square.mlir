// RUN: pyopt %s --load-plugin %S/expand_square.py --expand-square --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: func @on_tensors
// CHECK:         %[[SQUARE:.+]] = linalg.generic
// CHECK:           arith.mulf %in, %in
// CHECK:         return %[[SQUARE]]
func.func @on_tensors(%x: tensor<4x?xf32>, %init: tensor<4x?xf32>) -> tensor<4x?xf32> {
  %0 = linalg.square ins(%x : tensor<4x?xf32>) outs(%init : tensor<4x?xf32>) -> tensor<4x?xf32>
  return %0 : tensor<4x?xf32>
}

// CHECK-LABEL: func @on_buffers
// CHECK-NEXT:    {{^ *}}linalg.generic
func.func @on_buffers(%x: memref<4xf32>, %out: memref<4xf32>) {
  linalg.square ins(%x : memref<4xf32>) outs(%out : memref<4xf32>)
  return
}
