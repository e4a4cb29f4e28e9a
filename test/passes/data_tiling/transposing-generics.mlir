// RUN: pyopt %s --data-tiling-fusion='target=cpu tile-sizes=4,4,2' --verify-numerics=strict | FileCheck %s

#turn = {
  indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]
}

// Both generics become part of a chain, and the consumer behind the first still reads the mma.
// CHECK-LABEL: @around_a_consumer
// CHECK: %[[MMA:.+]] = linalg.mmt4d
// CHECK: %[[NEGATED:.+]] = linalg.generic {{.*}} ins(%[[MMA]] :
// CHECK: map_store %[[NEGATED]]
func.func @around_a_consumer(%a: tensor<?x3xf32>, %b: tensor<3x6xf32>, %c: tensor<?x6xf32>, %t: tensor<6x?xf32>) -> tensor<?x6xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<?x3xf32>, tensor<3x6xf32>) outs(%c : tensor<?x6xf32>) -> tensor<?x6xf32>
  %1 = linalg.generic #turn ins(%0 : tensor<?x6xf32>) outs(%t : tensor<6x?xf32>) {
  ^bb0(%x: f32, %out: f32):
    linalg.yield %x : f32
  } -> tensor<6x?xf32>
  %2 = linalg.negf ins(%1 : tensor<6x?xf32>) outs(%t : tensor<6x?xf32>) -> tensor<6x?xf32>
  %3 = linalg.generic #turn ins(%2 : tensor<6x?xf32>) outs(%c : tensor<?x6xf32>) {
  ^bb0(%x: f32, %out: f32):
    linalg.yield %x : f32
  } -> tensor<?x6xf32>
  return %3 : tensor<?x6xf32>
}

// One that yields its init moves nothing.
// CHECK-LABEL: @not_a_transpose
// CHECK: flow.dispatch.region
// CHECK-NEXT: linalg.generic
func.func @not_a_transpose(%a: tensor<2x3xf32>, %b: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %0 = linalg.generic #turn ins(%a : tensor<2x3xf32>) outs(%b : tensor<3x2xf32>) {
  ^bb0(%x: f32, %out: f32):
    linalg.yield %out : f32
  } -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}
