// The queries of an attention layer: a projection with a bias and a gate, split into 4 heads, scaled and transposed.
//   pyopt examples/split-heads.mlir --bubble-expand-shape --linalg-fuse-elementwise-ops

#each = affine_map<(token, i) -> (token, i)>
#column = affine_map<(token, i) -> (i)>
#by_token = affine_map<(token, head, i) -> (token, head, i)>
#by_head = affine_map<(token, head, i) -> (head, token, i)>

func.func @queries(%x: tensor<6x32xf32>, %w: tensor<32x32xf32>, %b: tensor<32xf32>) -> tensor<4x6x8xf32> {
  %zero = arith.constant 0.0 : f32
  %scale = arith.constant 0.35355339 : f32
  %flat = tensor.empty() : tensor<6x32xf32>
  %init = linalg.fill ins(%zero : f32) outs(%flat : tensor<6x32xf32>) -> tensor<6x32xf32>
  %product = linalg.matmul ins(%x, %w : tensor<6x32xf32>, tensor<32x32xf32>)
                           outs(%init : tensor<6x32xf32>) -> tensor<6x32xf32>

  %biased = linalg.generic {indexing_maps = [#each, #column, #each], iterator_types = ["parallel", "parallel"]}
      ins(%product, %b : tensor<6x32xf32>, tensor<32xf32>) outs(%flat : tensor<6x32xf32>) {
  ^bb0(%value: f32, %bias: f32, %out: f32):
    %sum = arith.addf %value, %bias : f32
    linalg.yield %sum : f32
  } -> tensor<6x32xf32>
  %gate = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel", "parallel"]}
      ins(%biased : tensor<6x32xf32>) outs(%flat : tensor<6x32xf32>) {
  ^bb0(%value: f32, %out: f32):
    %tanh = math.tanh %value : f32
    linalg.yield %tanh : f32
  } -> tensor<6x32xf32>
  %gated = linalg.generic {indexing_maps = [#each, #each, #each], iterator_types = ["parallel", "parallel"]}
      ins(%biased, %gate : tensor<6x32xf32>, tensor<6x32xf32>) outs(%flat : tensor<6x32xf32>) {
  ^bb0(%value: f32, %factor: f32, %out: f32):
    %scaled = arith.mulf %value, %factor : f32
    linalg.yield %scaled : f32
  } -> tensor<6x32xf32>

  %heads = tensor.expand_shape %gated [[0], [1, 2]] output_shape [6, 4, 8] : tensor<6x32xf32> into tensor<6x4x8xf32>
  %empty = tensor.empty() : tensor<4x6x8xf32>
  %queries = linalg.generic {indexing_maps = [#by_token, #by_head], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%heads : tensor<6x4x8xf32>) outs(%empty : tensor<4x6x8xf32>) {
  ^bb0(%value: f32, %out: f32):
    %scaled = arith.mulf %value, %scale : f32
    linalg.yield %scaled : f32
  } -> tensor<4x6x8xf32>
  return %queries : tensor<4x6x8xf32>
}
