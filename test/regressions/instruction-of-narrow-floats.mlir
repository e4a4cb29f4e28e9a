// An instruction keeps its own types, so the checker must not compare a copy of it in f64.
// RUN: pyopt %s --form-dispatches --set-encoding --materialize-encodings --verify-numerics=strict | FileCheck %s
// CHECK: iree_codegen.inner_tiled
func.func @product(%a: tensor<8x16xf16>, %b: tensor<16x8xf16>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<8x16xf16>, tensor<16x8xf16>) outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %0 : tensor<8x8xf32>
}
