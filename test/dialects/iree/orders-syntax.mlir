// The text below is what iree-opt prints. Both forms read back as the same text.
// RUN: grep -v '^//' %s > %t
// RUN: pyopt %s | diff %t -
// RUN: pyopt %s --mlir-print-op-generic | pyopt | diff %t -
module {
  func.func @f(%arg0: tensor<2x4xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2xi32>) {
    %0:2 = iree_linalg_ext.scan {note} dimension(1) inclusive(true) ins(%arg0 : tensor<2x4xf32>) outs(%arg0, %arg1 : tensor<2x4xf32>, tensor<2xf32>) {
    ^bb0(%arg3: f32, %arg4: f32):
      iree_linalg_ext.yield %arg3 : f32
    } -> tensor<2x4xf32>, tensor<2xf32>
    %1 = iree_linalg_ext.sort {note} dimension(0) is_stable(true) ins(%arg1 : tensor<2xf32>) outs(%arg1 : tensor<2xf32>) {
    ^bb0(%arg3: f32, %arg4: f32):
      %3 = arith.cmpf olt, %arg3, %arg4 : f32
      iree_linalg_ext.yield %3 : i1
    } -> tensor<2xf32>
    %2 = iree_linalg_ext.scatter {note} dimension_map = [0] unique_indices(false) ins(%arg0, %arg2 : tensor<2x4xf32>, tensor<2xi32>) outs(%arg0 : tensor<2x4xf32>) {
    ^bb0(%arg3: f32, %arg4: f32):
      iree_linalg_ext.yield %arg3 : f32
    } -> tensor<2x4xf32>
    return
  }
}

