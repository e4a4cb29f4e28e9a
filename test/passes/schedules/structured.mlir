// RUN: pyopt %s --split-input-file --transform-interpreter --verify-diagnostics --verify-numerics=strict | FileCheck %s

// Loops are reordered after generalizing.
// CHECK-LABEL: @order
// CHECK:       iterator_types = ["reduction", "parallel", "parallel"]
!op = !transform.any_op
func.func @order(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>, %c: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<2x3xf32>, tensor<3x4xf32>) outs(%c : tensor<2x4xf32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %g = transform.structured.generalize %m : (!op) -> !op
    transform.structured.interchange %g iterator_interchange = [2, 0, 1] : (!op) -> !op
    transform.yield
  }
}

// -----

// Packing pads with a neutral value.
// CHECK-LABEL: @packed
// CHECK:       arith.constant 0xFF800000
// CHECK:       linalg.pack {{.*}} -> tensor<2x2x2x4xf32>
// CHECK:       linalg.unpack
!op = !transform.any_op
func.func @packed(%x: tensor<3x7xf32>, %init: tensor<3xf32>) -> tensor<3xf32> {
  %0 = linalg.reduce { arith.maximumf } ins(%x : tensor<3x7xf32>) outs(%init : tensor<3xf32>) dimensions = [1]
  return %0 : tensor<3xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %r = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    transform.structured.pack %r packed_sizes = [2, 4] : (!op) -> !op
    transform.yield
  }
}

// -----

// Partial tiles are padded to their bound.
// CHECK-LABEL: @padded
// CHECK:       tensor.pad %{{.*}} nofold
// CHECK:       linalg.matmul {{.*}} -> tensor<4x6xf32>
// CHECK:       bufferization.materialize_in_destination
!op = !transform.any_op
func.func @padded(%a: tensor<7x5xf32>, %b: tensor<5x6xf32>, %c: tensor<7x6xf32>) -> tensor<7x6xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<7x5xf32>, tensor<5x6xf32>) outs(%c : tensor<7x6xf32>) -> tensor<7x6xf32>
  return %0 : tensor<7x6xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %t, %loops:2 = transform.structured.tile_using_for %m tile_sizes [4, 0, 3] : (!op) -> (!op, !op, !op)
    transform.structured.pad %t {padding_values = [0.0 : f32, 0.0 : f32, 0.0 : f32], padding_dimensions = [0, 2], nofold_flags = [1, 0, 0]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

// Vector sizes mask a partial tile.
// CHECK-LABEL: @masked
// CHECK:       vector.contract {{.*}} into vector<4x8xf32>
!op = !transform.any_op
func.func @masked(%a: tensor<3x5xf32>, %b: tensor<5x6xf32>, %c: tensor<3x6xf32>) -> tensor<3x6xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<3x5xf32>, tensor<5x6xf32>) outs(%c : tensor<3x6xf32>) -> tensor<3x6xf32>
  return %0 : tensor<3x6xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.structured.vectorize %m vector_sizes [4, 8, 8] : !op
    transform.yield
  }
}

// -----

// A convolution becomes a product.
// CHECK-LABEL: @columns
// CHECK:       -> tensor<1x6x8xf32>
// CHECK:       -> tensor<1x6x3xf32>
!op = !transform.any_op
func.func @columns(%x: tensor<1x3x4x2xf32>, %w: tensor<2x2x2x3xf32>, %init: tensor<1x2x3x3xf32>) -> tensor<1x2x3x3xf32> {
  %0 = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x3x4x2xf32>, tensor<2x2x2x3xf32>) outs(%init : tensor<1x2x3x3xf32>) -> tensor<1x2x3x3xf32>
  return %0 : tensor<1x2x3x3xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %c = transform.structured.match ops{["linalg.conv_2d_nhwc_hwcf"]} in %root : (!op) -> !op
    transform.structured.convert_conv2d_to_img2col %c : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

// A pack into one tile is only a pad, and its unpack a slice.
// CHECK-LABEL: @one_tile
// CHECK:       tensor.pad
// CHECK:       tensor.insert_slice
// CHECK-NEXT:  tensor.extract_slice
!op = !transform.any_op
func.func @one_tile(%x: tensor<3x5xf32>, %padding: f32, %dest: tensor<1x1x4x8xf32>) -> (tensor<1x1x4x8xf32>, tensor<3x5xf32>) {
  %0 = linalg.pack %x padding_value(%padding : f32) inner_dims_pos = [0, 1] inner_tiles = [4, 8] into %dest : tensor<3x5xf32> -> tensor<1x1x4x8xf32>
  %1 = linalg.unpack %0 inner_dims_pos = [0, 1] inner_tiles = [4, 8] into %x : tensor<1x1x4x8xf32> -> tensor<3x5xf32>
  return %0, %1 : tensor<1x1x4x8xf32>, tensor<3x5xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %p = transform.structured.match ops{["linalg.pack"]} in %root : (!op) -> !op
    %u = transform.structured.match ops{["linalg.unpack"]} in %root : (!op) -> !op
    transform.structured.lower_pack %p : (!op) -> (!op, !op, !op)
    transform.structured.lower_unpack %u : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}
