// The text below is what torch-mlir-opt prints. Both forms read back as the same text.
// RUN: grep -v '^//' %s > %t
// RUN: pyopt %s | diff %t -
// RUN: pyopt %s --mlir-print-op-generic | pyopt | diff %t -
// iree-opt has another spelling of a scatter's map, which is kept.
// RUN: sed 's/{dimension_map = array<i64: 0>, /<dimension_map = [0]> {/' %t > %t.newer
// RUN: pyopt %t.newer | tee %t.printed | diff %t.newer -
// RUN: grep -c 'scatter <dimension_map' %t.printed
module {
  func.func @f(%arg0: tensor<2x4xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2x1xi32>, %arg3: tensor<1x2x4xf32>, %arg4: tensor<2x4xi32>, %arg5: memref<4xf32>) {
    %0:2 = tm_tensor.scan dimension(1) inclusive(true) {note} ins(%arg0 : tensor<2x4xf32>) outs(%arg0, %arg1 : tensor<2x4xf32>, tensor<2xf32>) {
    ^bb0(%arg6: f32, %arg7: f32):
      tm_tensor.yield {note} %arg6 : f32
    } -> tensor<2x4xf32>, tensor<2xf32>
    %1 = tm_tensor.sort {note} dimension(1) outs(%arg0 : tensor<2x4xf32>) {
    ^bb0(%arg6: f32, %arg7: f32):
      %5 = arith.cmpf oge, %arg6, %arg7 : f32
      tm_tensor.yield %5 : i1
    } -> tensor<2x4xf32>
    %2 = tm_tensor.scatter {dimension_map = array<i64: 0>, note} unique_indices(true) ins(%arg0, %arg2 : tensor<2x4xf32>, tensor<2x1xi32>) outs(%arg0 : tensor<2x4xf32>) {
    ^bb0(%arg6: f32, %arg7: f32):
      tm_tensor.yield %arg6 : f32
    } -> tensor<2x4xf32>
    %3 = tm_tensor.attention {note} ins(%arg3, %arg3, %arg3 : tensor<1x2x4xf32>, tensor<1x2x4xf32>, tensor<1x2x4xf32>) outs(%arg3 : tensor<1x2x4xf32>) -> tensor<1x2x4xf32>
    %4:2 = tm_tensor.topk {note} dimension(1) ins(%arg0 : tensor<2x4xf32>) outs(%arg0, %arg4 : tensor<2x4xf32>, tensor<2x4xi32>) {
    ^bb0(%arg6: f32, %arg7: f32):
      %5 = arith.cmpf ogt, %arg6, %arg7 : f32
      tm_tensor.yield %5 : i1
    } -> tensor<2x4xf32>, tensor<2x4xi32>
    return
  }
}

