// A producer that drops a dimension of size 1 feeds a user that has no unit loop, and so keeps it.
// RUN: pyopt %s --tile-and-fuse=tile-sizes=4 --verify-numerics=strict | FileCheck %s

// CHECK:      scf.forall
// CHECK:        %[[ABS:.+]] = linalg.abs {{.*}} -> tensor<4xf32>
// CHECK:        %[[COLUMN:.+]] = tensor.insert_slice %[[ABS]] {{.*}} into tensor<4x1xf32>
// CHECK-NEXT:   linalg.generic {{.*}} ins(%[[COLUMN]] : tensor<4x1xf32>)
func.func @broadcast_column(%a: tensor<8x8xf32>, %column: tensor<8x1xf32>) -> tensor<8x8xf32> {
  %0 = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%a : tensor<8x8xf32>) -> tensor<8x8xf32>
  %1 = linalg.abs ins(%column : tensor<8x1xf32>) outs(%column : tensor<8x1xf32>) -> tensor<8x1xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, 0)>, affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]}
      ins(%1 : tensor<8x1xf32>) outs(%0 : tensor<8x8xf32>) {
  ^bb0(%scale: f32, %x: f32):
    %scaled = arith.mulf %x, %scale : f32
    linalg.yield %scaled : f32
  } -> tensor<8x8xf32>
  return %2 : tensor<8x8xf32>
}
