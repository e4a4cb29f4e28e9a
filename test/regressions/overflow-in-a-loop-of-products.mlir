// RUN: pyopt %s --linalg-to-cpu-pipeline --verify-numerics=strict | FileCheck %s

// On huge inputs the sums overflow. A run that regrouped the steps of the innermost loop gave NaN for an infinity.
// CHECK: vector.fma
func.func @f(%a: tensor<64x64xf32>, %b: tensor<64x64xf32>, %c: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %zero = arith.constant dense<0.0> : tensor<64x64xf32>
  %product = linalg.matmul ins(%a, %b : tensor<64x64xf32>, tensor<64x64xf32>) outs(%c : tensor<64x64xf32>) -> tensor<64x64xf32>
  %relu = arith.maximumf %product, %zero : tensor<64x64xf32>
  return %relu : tensor<64x64xf32>
}
