// RUN: pyopt %s --resolve-shaped-type-result-dims --verify-numerics=strict --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func @only_measured
// CHECK-NEXT:    arith.constant 0
// CHECK-NEXT:    %[[ROWS:.+]] = tensor.dim %arg0, %c0
// CHECK-NEXT:    %[[SIZE:.+]] = affine.apply affine_map<()[s0] -> (s0 * 6 + 3)>()[%[[ROWS]]]
// CHECK-NEXT:    return %[[SIZE]]
func.func @only_measured(%t: tensor<?x3xf32>, %x: f32) -> index {
  %c0 = arith.constant 0 : index
  %twice = tensor.concat dim(0) %t, %t : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  %flat = tensor.collapse_shape %twice [[0, 1]] : tensor<?x3xf32> into tensor<?xf32>
  %padded = tensor.pad %flat low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32> to tensor<?xf32>
  %filled = linalg.fill ins(%x : f32) outs(%padded : tensor<?xf32>) -> tensor<?xf32>
  %n = tensor.dim %filled, %c0 : tensor<?xf32>
  return %n : index
}

// CHECK-LABEL: func @buffers
// CHECK:         %[[SIZE:.+]] = memref.dim %arg0, %c0
// CHECK-NEXT:    return %[[SIZE]]
func.func @buffers(%m: memref<?x1xf32>) -> index {
  %c0 = arith.constant 0 : index
  %flat = memref.collapse_shape %m [[0, 1]] : memref<?x1xf32> into memref<?xf32>
  %n = memref.dim %flat, %c0 : memref<?xf32>
  return %n : index
}
