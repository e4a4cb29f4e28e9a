// A two-layer perceptron on a batch of 32: relu(x * w1 + b1) * w2.
//   pyopt examples/mlp.mlir --tile-and-fuse=tile-factor=1

#each = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>

func.func @mlp(%x: tensor<32x48xf32>, %w1: tensor<48x128xf32>, %b1: tensor<128xf32>,
               %w2: tensor<128x64xf32>) -> tensor<32x64xf32> {
  %zero = arith.constant 0.0 : f32

  %empty1 = tensor.empty() : tensor<32x128xf32>
  %init1 = linalg.fill ins(%zero : f32) outs(%empty1 : tensor<32x128xf32>) -> tensor<32x128xf32>
  %product = linalg.matmul ins(%x, %w1 : tensor<32x48xf32>, tensor<48x128xf32>)
                           outs(%init1 : tensor<32x128xf32>) -> tensor<32x128xf32>
  %hidden = linalg.generic {indexing_maps = [#column, #each], iterator_types = ["parallel", "parallel"]}
      ins(%b1 : tensor<128xf32>) outs(%product : tensor<32x128xf32>) {
  ^bb0(%bias: f32, %value: f32):
    %sum = arith.addf %value, %bias : f32
    %relu = arith.maximumf %sum, %zero : f32
    linalg.yield %relu : f32
  } -> tensor<32x128xf32>

  %empty2 = tensor.empty() : tensor<32x64xf32>
  %init2 = linalg.fill ins(%zero : f32) outs(%empty2 : tensor<32x64xf32>) -> tensor<32x64xf32>
  %logits = linalg.matmul ins(%hidden, %w2 : tensor<32x128xf32>, tensor<128x64xf32>)
                          outs(%init2 : tensor<32x64xf32>) -> tensor<32x64xf32>
  return %logits : tensor<32x64xf32>
}
