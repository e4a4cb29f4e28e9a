// RUN: pyopt %s --propagate-data-layout --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: @unpack_sinks
// CHECK: %[[TILES:.+]] = tensor.expand_shape %arg0 {{\[}}[0, 1], [2], [3], [4]] {{.*}} into tensor<3x2x?x4x2xi32>
// CHECK: %[[SQUARED:.+]] = linalg.generic {{.*}} ins(%[[TILES]], %[[TILES]] :
// CHECK: linalg.unpack %[[SQUARED]] {{.*}}outer_dims_perm = [1, 2, 0] inner_dims_pos = [2, 0] {{.*}} -> tensor<?x3x8xi32>
// INPUTS: @unpack_sinks 6x3x4x2, 5x24
func.func @unpack_sinks(%x: tensor<6x?x4x2xi32>, %dest: tensor<?x24xi32>) -> tensor<?x3x8xi32> {
  %c0 = arith.constant 0 : index
  %0 = linalg.unpack %x outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [4, 2] into %dest
      : tensor<6x?x4x2xi32> -> tensor<?x24xi32>
  %rows = tensor.dim %0, %c0 : tensor<?x24xi32>
  %1 = tensor.expand_shape %0 [[0], [1, 2]] output_shape [%rows, 3, 8] : tensor<?x24xi32> into tensor<?x3x8xi32>
  %2 = linalg.mul ins(%1, %1 : tensor<?x3x8xi32>, tensor<?x3x8xi32>) outs(%1 : tensor<?x3x8xi32>) -> tensor<?x3x8xi32>
  return %2 : tensor<?x3x8xi32>
}

// A ragged tile is no obstacle if the rest of its group has size 1.
// CHECK-LABEL: @unpack_sinks_below_a_collapse
// CHECK: %[[TILES:.+]] = tensor.collapse_shape %arg0 {{.*}} into tensor<2x6x4xi32>
// CHECK: %[[R:.+]] = linalg.unpack %[[TILES]] inner_dims_pos = [0] {{.*}} -> tensor<7x6xi32>
// CHECK: return %[[R]]
func.func @unpack_sinks_below_a_collapse(%x: tensor<1x2x3x2x4xi32>, %dest: tensor<1x7x3x2xi32>) -> tensor<7x6xi32> {
  %0 = linalg.unpack %x inner_dims_pos = [1] inner_tiles = [4] into %dest : tensor<1x2x3x2x4xi32> -> tensor<1x7x3x2xi32>
  %1 = tensor.collapse_shape %0 [[0, 1], [2, 3]] : tensor<1x7x3x2xi32> into tensor<7x6xi32>
  return %1 : tensor<7x6xi32>
}

// CHECK-LABEL: @pack_rises
// CHECK: %[[TILES:.+]] = linalg.pack %arg0 padding_value(%arg1 : i32) inner_dims_pos = [1, 2] {{.*}} -> tensor<?x2x2x4x3xi32>
// CHECK: %[[FLAT:.+]] = tensor.collapse_shape %[[TILES]] {{.*}} into tensor<?x2x4x3xi32>
// CHECK: tensor.expand_shape %[[FLAT]] {{.*}} into tensor<1x?x2x4x3xi32>
// INPUTS: @pack_rises 3x8x5, 9, 1x6x2x4x3
func.func @pack_rises(%x: tensor<?x8x5xi32>, %padding: i32, %dest: tensor<1x?x2x4x3xi32>) -> tensor<1x?x2x4x3xi32> {
  %c0 = arith.constant 0 : index
  %0 = tensor.collapse_shape %x [[0, 1], [2]] : tensor<?x8x5xi32> into tensor<?x5xi32>
  %rows = tensor.dim %0, %c0 : tensor<?x5xi32>
  %1 = tensor.expand_shape %0 [[0, 1], [2]] output_shape [1, %rows, 5] : tensor<?x5xi32> into tensor<1x?x5xi32>
  %2 = linalg.pack %1 padding_value(%padding : i32) inner_dims_pos = [1, 2] inner_tiles = [4, 3] into %dest
      : tensor<1x?x5xi32> -> tensor<1x?x2x4x3xi32>
  return %2 : tensor<1x?x2x4x3xi32>
}

!flat = tensor<24xi32>
!grid = tensor<4x6xi32>

// CHECK-LABEL: @declined
// CHECK-NOT: linalg.pack %arg0
func.func @declined(%x: !flat, %a: tensor<2x6x2xi32>, %b: tensor<2x3x2x2xi32>, %c: tensor<3x4x2xi32>, %d: tensor<6x4xi32>)
    -> (tensor<2x6x2xi32>, tensor<2x3x2x2xi32>, tensor<3x4x2xi32>, !grid, !grid, !flat) {
  %0 = tensor.expand_shape %x [[0, 1]] output_shape [4, 6] : !flat into !grid
  // expected-remark @+1 {{linalg.pack does not pass the reshape: the tiled dimension 0 is not the innermost of its group}}
  %outer = linalg.pack %0 inner_dims_pos = [0] inner_tiles = [2] into %a : !grid -> tensor<2x6x2xi32>
  %1 = tensor.expand_shape %x [[0, 1]] output_shape [4, 6] : !flat into !grid
  // expected-remark @+1 {{two tiled dimensions would become one}}
  %both = linalg.pack %1 inner_dims_pos = [0, 1] inner_tiles = [2, 2] into %b : !grid -> tensor<2x3x2x2xi32>
  %2 = tensor.expand_shape %x [[0, 1]] output_shape [4, 6] : !flat into !grid
  // expected-remark @+1 {{outer_dims_perm does not keep the dimensions of a group together}}
  %turned = linalg.pack %2 outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2] into %c : !grid -> tensor<3x4x2xi32>
  %3 = linalg.unpack %d inner_dims_pos = [0] inner_tiles = [4] into %x : tensor<6x4xi32> -> !flat
  // expected-remark @+1 {{linalg.unpack does not pass the reshape: the tile is not known to divide dimension 1}}
  %across = tensor.expand_shape %3 [[0, 1]] output_shape [4, 6] : !flat into !grid
  %shared = linalg.unpack %d inner_dims_pos = [0] inner_tiles = [4] into %x : tensor<6x4xi32> -> !flat
  // expected-remark @+1 {{the tensor between them has other users}}
  %4 = tensor.expand_shape %shared [[0, 1]] output_shape [4, 6] : !flat into !grid
  return %outer, %both, %turned, %across, %4, %shared : tensor<2x6x2xi32>, tensor<2x3x2x2xi32>, tensor<3x4x2xi32>, !grid, !grid, !flat
}
