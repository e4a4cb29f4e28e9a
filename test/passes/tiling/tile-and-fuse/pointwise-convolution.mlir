// With a 1x1 filter a row of the image is a matmul, also if the image may be wider than the result.
// RUN: pyopt %s --tile-and-fuse=num-iters=1 --verify-numerics=strict | FileCheck %s

!filter = tensor<1x1x3x4xf32>

// INPUTS: @dynamic 2x2x7x3, 1x1x3x4, 2x2x5x4
// CHECK-LABEL: @dynamic
// CHECK:       %[[WIDTH:.+]] = tensor.dim %arg2
// CHECK:       %[[ROW:.+]] = tensor.extract_slice %arg0[{{.*}}] [1, 1, %[[WIDTH]], 3]
// CHECK:       linalg.matmul ins(%[[ROW]], %{{.*}} : tensor<?x3xf32>, tensor<3x4xf32>)
func.func @dynamic(%image: tensor<2x2x?x3xf32>, %filter: !filter, %out: tensor<2x2x?x4xf32>) -> tensor<2x2x?x4xf32> {
  %0 = linalg.conv_2d_nhwc_hwcf ins(%image, %filter : tensor<2x2x?x3xf32>, !filter)
                                outs(%out : tensor<2x2x?x4xf32>) -> tensor<2x2x?x4xf32>
  return %0 : tensor<2x2x?x4xf32>
}

!image = tensor<2x2x7x3xf32>

// CHECK-LABEL: @fused_image
// CHECK:       scf.forall
// CHECK:         linalg.abs {{.*}} -> tensor<7x3xf32>
// CHECK:         linalg.matmul ins({{.*}} : tensor<5x3xf32>, tensor<3x4xf32>)
func.func @fused_image(%image: !image, %filter: !filter, %out: tensor<2x2x5x4xf32>) -> tensor<2x2x5x4xf32> {
  %0 = linalg.abs ins(%image : !image) outs(%image : !image) -> !image
  %1 = linalg.conv_2d_nhwc_hwcf ins(%0, %filter : !image, !filter)
                                outs(%out : tensor<2x2x5x4xf32>) -> tensor<2x2x5x4xf32>
  return %1 : tensor<2x2x5x4xf32>
}
