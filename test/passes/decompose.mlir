// RUN: pyopt %s --decompose --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s
// RUN: pyopt %s --decompose=only=softmax,convolution | FileCheck %s --check-prefix=ONLY
// ONLY-NOT: linalg.softmax
// ONLY:     linalg.pack
// ONLY-NOT: linalg.conv
// ONLY:     linalg.depthwise_conv

// CHECK-LABEL: @softmax
// CHECK:       arith.maximumf
// CHECK:       math.exp
// CHECK:       arith.addf
// CHECK:       arith.divf
func.func @softmax(%x: tensor<?x5x3xf32>) -> tensor<?x5x3xf32> {
  %0 = linalg.softmax dimension(1) ins(%x : tensor<?x5x3xf32>) outs(%x : tensor<?x5x3xf32>) -> tensor<?x5x3xf32>
  return %0 : tensor<?x5x3xf32>
}

// CHECK-LABEL: @pack_and_unpack
// CHECK:       tensor.pad {{.*}} low[0, 0] high[1, 1]
// CHECK:       tensor.expand_shape {{.*}} into tensor<3x2x2x4xf32>
// CHECK:       linalg.transpose {{.*}} permutation = [2, 0, 1, 3]
// CHECK:       linalg.transpose {{.*}} permutation = [1, 2, 0, 3]
// CHECK:       tensor.collapse_shape {{.*}} into tensor<6x8xf32>
// CHECK:       tensor.extract_slice {{.*}} to tensor<5x7xf32>
func.func @pack_and_unpack(%x: tensor<5x7xf32>, %padding: f32) -> (tensor<2x3x2x4xf32>, tensor<5x7xf32>) {
  %empty = tensor.empty() : tensor<2x3x2x4xf32>
  %0 = linalg.pack %x padding_value(%padding : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 4]
    into %empty : tensor<5x7xf32> -> tensor<2x3x2x4xf32>
  %1 = linalg.unpack %0 outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 4]
    into %x : tensor<2x3x2x4xf32> -> tensor<5x7xf32>
  return %0, %1 : tensor<2x3x2x4xf32>, tensor<5x7xf32>
}

// CHECK-LABEL: @channels_first
// CHECK:       linalg.generic {{.*}} outs(%{{.*}} : tensor<2x3x3x3x3x2xf32>)
// CHECK:       linalg.generic {{.*}} : tensor<2x27x6xf32>, tensor<4x27xf32>) outs(%{{.*}} : tensor<2x4x6xf32>)
func.func @channels_first(%x: tensor<2x3x7x6xf32>, %filter: tensor<4x3x3x3xf32>, %init: tensor<2x4x3x2xf32>) -> tensor<2x4x3x2xf32> {
  %0 = linalg.conv_2d_nchw_fchw {strides = dense<2> : tensor<2xi64>}
    ins(%x, %filter : tensor<2x3x7x6xf32>, tensor<4x3x3x3xf32>) outs(%init : tensor<2x4x3x2xf32>) -> tensor<2x4x3x2xf32>
  return %0 : tensor<2x4x3x2xf32>
}

// CHECK-LABEL: @one_pixel_needs_no_copy
// CHECK-NOT:   tensor.empty
// CHECK:       linalg.generic {{.*}} : tensor<1x6x3xi8>, tensor<3x4xi8>, i32, i32) outs(%{{.*}} : tensor<1x6x4xi32>)
func.func @one_pixel_needs_no_copy(%x: tensor<1x2x3x3xi8>, %filter: tensor<1x1x3x4xi8>, %zero: i32, %init: tensor<1x2x3x4xi32>) -> tensor<1x2x3x4xi32> {
  %0 = linalg.conv_2d_nhwc_hwcf_q ins(%x, %filter, %zero, %zero : tensor<1x2x3x3xi8>, tensor<1x1x3x4xi8>, i32, i32)
    outs(%init : tensor<1x2x3x4xi32>) -> tensor<1x2x3x4xi32>
  return %0 : tensor<1x2x3x4xi32>
}

// CHECK-LABEL: @depthwise
// CHECK:       linalg.generic {{.*}} : tensor<?x3x2x3xf32>, tensor<3x2xf32>) outs
func.func @depthwise(%x: tensor<?x7x2xf32>, %filter: tensor<3x2xf32>, %init: tensor<?x3x2xf32>) -> tensor<?x3x2xf32> {
  %0 = linalg.depthwise_conv_1d_nwc_wc {dilations = dense<2> : tensor<1xi64>}
    ins(%x, %filter : tensor<?x7x2xf32>, tensor<3x2xf32>) outs(%init : tensor<?x3x2xf32>) -> tensor<?x3x2xf32>
  return %0 : tensor<?x3x2xf32>
}

// CHECK-LABEL: @buffers_stay
// CHECK-NEXT:  linalg.conv_1d
func.func @buffers_stay(%x: memref<5xf32>, %filter: memref<2xf32>, %out: memref<4xf32>) {
  // expected-remark @+1 {{a convolution on buffers has no place for its columns}}
  linalg.conv_1d ins(%x, %filter : memref<5xf32>, memref<2xf32>) outs(%out : memref<4xf32>)
  return
}
