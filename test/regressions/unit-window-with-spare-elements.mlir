// A convolution may leave the end of its image unread. Without its window loop it needs a slice that ends in time.
// RUN: pyopt %s --tile-and-fuse='tile-sizes=2,2 tile-factor=1' --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: @spare
// CHECK:       linalg.generic {{.*}}"parallel"]} ins({{.*}} : tensor<2x4xi32>, tensor<2xi32>)
func.func @spare(%image: tensor<4x1x5xi32>, %kernel: tensor<2x1x1xi32>, %out: tensor<4x2x4xi32>) -> tensor<4x2x4xi32> {
  %0 = linalg.conv_1d_ncw_fcw ins(%image, %kernel : tensor<4x1x5xi32>, tensor<2x1x1xi32>)
                              outs(%out : tensor<4x2x4xi32>) -> tensor<4x2x4xi32>
  return %0 : tensor<4x2x4xi32>
}

// INPUTS: @perhaps_spare 4x1x5, 2x1x1, 4x2x4
// CHECK-LABEL: @perhaps_spare
// CHECK:       linalg.generic {{.*}}"parallel"]} ins({{.*}} : tensor<2x?xi32>, tensor<2xi32>)
func.func @perhaps_spare(%image: tensor<4x1x?xi32>, %kernel: tensor<2x1x1xi32>, %out: tensor<4x2x?xi32>) -> tensor<4x2x?xi32> {
  %0 = linalg.conv_1d_ncw_fcw ins(%image, %kernel : tensor<4x1x?xi32>, tensor<2x1x1xi32>)
                              outs(%out : tensor<4x2x?xi32>) -> tensor<4x2x?xi32>
  return %0 : tensor<4x2x?xi32>
}

// CHECK-LABEL: @exact
// CHECK:       linalg.generic {{.*}}"parallel"]} ins({{.*}} : tensor<2x4xi32>, tensor<2xi32>)
func.func @exact(%image: tensor<4x1x4xi32>, %kernel: tensor<2x1x1xi32>, %out: tensor<4x2x4xi32>) -> tensor<4x2x4xi32> {
  %0 = linalg.conv_1d_ncw_fcw ins(%image, %kernel : tensor<4x1x4xi32>, tensor<2x1x1xi32>)
                              outs(%out : tensor<4x2x4xi32>) -> tensor<4x2x4xi32>
  return %0 : tensor<4x2x4xi32>
}
