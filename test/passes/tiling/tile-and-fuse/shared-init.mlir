// A producer with the loop's own init writes into the loop's argument, and so needs no buffer.
// RUN: pyopt %s --tile-and-fuse=tile-sizes=4,4 --verify-numerics=strict | FileCheck %s

// CHECK: scf.forall {{.*}} shared_outs(%[[OUT:.+]] = %arg2)
// CHECK:   %[[TILE:.+]] = tensor.extract_slice %[[OUT]]
// CHECK:   linalg.matmul {{.*}} outs(%[[TILE]] :
func.func @f(%a: tensor<8x8xf32>, %b: tensor<8x8xf32>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<8x8xf32>, tensor<8x8xf32>) outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  %1 = linalg.abs ins(%0 : tensor<8x8xf32>) outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %1 : tensor<8x8xf32>
}
