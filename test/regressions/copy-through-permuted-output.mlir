// Each value that is yielded comes from the tensor that it goes to, but the first goes there transposed.
// RUN: pyopt %s --canonicalize --verify-numerics=strict | FileCheck %s

#same = affine_map<(i, j) -> (i, j)>
#turned = affine_map<(i, j) -> (j, i)>

// CHECK: %[[BOTH:.*]]:2 = linalg.generic
// CHECK: return %[[BOTH]]#0,
func.func @transposes(%a: tensor<3x3xi32>, %b: tensor<3x3xi32>) -> (tensor<3x3xi32>, tensor<3x3xi32>) {
  %0:2 = linalg.generic {indexing_maps = [#same, #turned, #same], iterator_types = ["parallel", "parallel"]}
      ins(%a : tensor<3x3xi32>) outs(%a, %b : tensor<3x3xi32>, tensor<3x3xi32>) {
  ^bb0(%in: i32, %first: i32, %second: i32):
    linalg.yield %in, %second : i32, i32
  } -> (tensor<3x3xi32>, tensor<3x3xi32>)
  return %0#0, %0#1 : tensor<3x3xi32>, tensor<3x3xi32>
}
