// RUN: pyopt %s --pack-constants --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: func @padded
// CHECK-NEXT:    arith.constant dense<{{\[\[\[1, 4\], \[2, 5\], \[3, 6\]\], \[\[7, -1\], \[8, -1\], \[9, -1\]\]\]}}>
// CHECK-NEXT:    return
func.func @padded() -> tensor<2x3x2xi16> {
  %c = arith.constant dense<[[1, 2, 3], [4, 5, 6], [7, 8, 9]]> : tensor<3x3xi16>
  %pad = arith.constant -1 : i16
  %empty = tensor.empty() : tensor<2x3x2xi16>
  %0 = linalg.pack %c padding_value(%pad : i16) inner_dims_pos = [0] inner_tiles = [2] into %empty : tensor<3x3xi16> -> tensor<2x3x2xi16>
  return %0 : tensor<2x3x2xi16>
}

// CHECK-LABEL: func @resource
// CHECK-NEXT:    arith.constant dense_resource<weights_packed_packed> : tensor<1x4x2xi8>
// CHECK-NEXT:    return
func.func @resource() -> tensor<1x4x2xi8> {
  %c = arith.constant dense_resource<weights> : tensor<8xi8>
  %rows = tensor.expand_shape %c [[0, 1]] output_shape [2, 4] : tensor<8xi8> into tensor<2x4xi8>
  %e0 = tensor.empty() : tensor<4x2xi8>
  %0 = linalg.transpose ins(%rows : tensor<2x4xi8>) outs(%e0 : tensor<4x2xi8>) permutation = [1, 0]
  %e1 = tensor.empty() : tensor<1x4x2xi8>
  %1 = linalg.pack %0 outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2] into %e1 : tensor<4x2xi8> -> tensor<1x4x2xi8>
  return %1 : tensor<1x4x2xi8>
}

// CHECK-LABEL: func @padding_is_an_argument
// CHECK:         linalg.pack
func.func @padding_is_an_argument(%pad: i16, %out: tensor<2x2xi16>) -> tensor<2x2xi16> {
  %c = arith.constant dense<[1, 2, 3]> : tensor<3xi16>
  // expected-remark @+1 {{the padding value is no constant}}
  %0 = linalg.pack %c padding_value(%pad : i16) inner_dims_pos = [0] inner_tiles = [2] into %out : tensor<3xi16> -> tensor<2x2xi16>
  return %0 : tensor<2x2xi16>
}

// CHECK-NOT: weights:
// CHECK:     weights_packed_packed: "0x010000000105020603070408"
{-# dialect_resources: { builtin: { weights: "0x010000000102030405060708" } } #-}
