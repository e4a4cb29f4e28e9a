// One layer of a network: relu(input * weights + bias). No size is a multiple of the tiles.
#all = affine_map<(m, n) -> (m, n)>
#columns = affine_map<(m, n) -> (n)>

func.func @layer(%input: tensor<30x20xf32>, %weights: tensor<20x10xf32>, %bias: tensor<10xf32>) -> tensor<30x10xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<30x10xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<30x10xf32>) -> tensor<30x10xf32>
  %product = linalg.matmul ins(%input, %weights : tensor<30x20xf32>, tensor<20x10xf32>)
                           outs(%zeros : tensor<30x10xf32>) -> tensor<30x10xf32>
  %result = linalg.generic {indexing_maps = [#all, #columns, #all], iterator_types = ["parallel", "parallel"]}
      ins(%product, %bias : tensor<30x10xf32>, tensor<10xf32>) outs(%empty : tensor<30x10xf32>) {
  ^bb0(%p: f32, %b: f32, %out: f32):
    %sum = arith.addf %p, %b : f32
    %relu = arith.maximumf %sum, %zero : f32
    linalg.yield %relu : f32
  } -> tensor<30x10xf32>
  return %result : tensor<30x10xf32>
}
