// op= chooses the contractions, and partial-tiles takes sizes that do not divide.
// RUN: pyopt %s --tile-and-fuse="tile-sizes=5,3 op=linalg.matmul partial-tiles" --verify-numerics=strict | FileCheck %s
// RUN: pyopt %s --tile-and-fuse="tile-sizes=5,3 op=linalg.matmul" --remarks --verify-diagnostics

// CHECK:      scf.forall {{.*}} step (5, 3)
// CHECK:        linalg.matmul {{.*}} -> tensor<?x?xf32>
// CHECK:        linalg.abs
// CHECK:      scf.forall.in_parallel
// CHECK:      linalg.batch_matmul {{.*}} -> tensor<10x6x6xf32>
func.func @f(%a: tensor<8x8xf32>, %x: tensor<10x6x6xf32>) -> (tensor<8x8xf32>, tensor<10x6x6xf32>) {
  // expected-remark @+1 {{size 5 does not divide the extent 8 of loop d0; see partial-tiles}}
  %0 = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%a : tensor<8x8xf32>) -> tensor<8x8xf32>
  %1 = linalg.abs ins(%0 : tensor<8x8xf32>) outs(%a : tensor<8x8xf32>) -> tensor<8x8xf32>
  %2 = linalg.batch_matmul ins(%x, %x : tensor<10x6x6xf32>, tensor<10x6x6xf32>) outs(%x : tensor<10x6x6xf32>) -> tensor<10x6x6xf32>
  return %1, %2 : tensor<8x8xf32>, tensor<10x6x6xf32>
}
