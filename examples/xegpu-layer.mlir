// A linear layer in half precision and a softmax. Like torch-mlir, it widens the operands before the product.

#all = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>

func.func @layer(%x: tensor<?x72xf16>, %weight: tensor<40x72xf16>, %bias: tensor<40xf32>) -> tensor<?x40xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : tensor<?x72xf16>
  %0 = tensor.empty() : tensor<72x40xf16>
  %turned = linalg.transpose ins(%weight : tensor<40x72xf16>) outs(%0 : tensor<72x40xf16>) permutation = [1, 0]
  %1 = tensor.empty(%rows) : tensor<?x72xf32>
  %a = linalg.copy ins(%x : tensor<?x72xf16>) outs(%1 : tensor<?x72xf32>) -> tensor<?x72xf32>
  %2 = tensor.empty() : tensor<72x40xf32>
  %b = linalg.copy ins(%turned : tensor<72x40xf16>) outs(%2 : tensor<72x40xf32>) -> tensor<72x40xf32>
  %3 = tensor.empty(%rows) : tensor<?x40xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%3 : tensor<?x40xf32>) -> tensor<?x40xf32>
  %product = linalg.matmul ins(%a, %b : tensor<?x72xf32>, tensor<72x40xf32>)
      outs(%zeros : tensor<?x40xf32>) -> tensor<?x40xf32>
  %logits = linalg.generic {indexing_maps = [#all, #column, #all], iterator_types = ["parallel", "parallel"]}
      ins(%product, %bias : tensor<?x40xf32>, tensor<40xf32>) outs(%3 : tensor<?x40xf32>) {
  ^bb0(%sum: f32, %shift: f32, %unused: f32):
    %shifted = arith.addf %sum, %shift : f32
    linalg.yield %shifted : f32
  } -> tensor<?x40xf32>
  %odds = linalg.softmax dimension(1) ins(%logits : tensor<?x40xf32>) outs(%3 : tensor<?x40xf32>) -> tensor<?x40xf32>
  return %odds : tensor<?x40xf32>
}
