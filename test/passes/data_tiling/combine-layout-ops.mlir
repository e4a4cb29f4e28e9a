// RUN: pyopt %s --combine-layout-ops --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s
// RUN: pyopt %s --combine-layout-ops --lower-iree-ops --verify-numerics=strict -o %t

// The padding lies over elements of the source, so its index is put out of bounds.
// CHECK-LABEL: @pad_after_slice
// CHECK:      iree_linalg_ext.map_load %arg0
// CHECK:        %[[OUTSIDE:.+]] = arith.constant -1
// CHECK:        arith.select %{{.*}}, %{{.*}}, %[[OUTSIDE]]
// CHECK:      } : tensor<9xf32> into tensor<5xf32>
// CHECK-NEXT: return
func.func @pad_after_slice(%x: tensor<9xf32>, %value: f32) -> tensor<5xf32> {
  %0 = tensor.extract_slice %x[2] [3] [2] : tensor<9xf32> to tensor<3xf32>
  %1 = tensor.pad %0 low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %value : f32
  } : tensor<3xf32> to tensor<5xf32>
  return %1 : tensor<5xf32>
}

// CHECK-LABEL: @two_padding_values
// CHECK:     %[[ONE:.+]] = arith.constant 1.0
// CHECK:     %[[TWO:.+]] = arith.constant 2.0
// CHECK:     %[[FIRST:.+]] = iree_linalg_ext.map_load %arg0
// CHECK-NOT:   arith.select
// CHECK:       iree_linalg_ext.yield %{{.*}}, %[[ONE]]
// CHECK:     %[[FILLED:.+]] = linalg.fill ins(%[[TWO]]
// CHECK:     iree_linalg_ext.map_store %[[FIRST]] into %[[FILLED]]
func.func @two_padding_values(%x: tensor<5xf32>) -> tensor<2x4xf32> {
  %one = arith.constant 1.0 : f32
  %two = arith.constant 2.0 : f32
  // expected-remark @+1 {{the chain is cut after this op, because a later one pads with another value}}
  %0 = tensor.pad %x low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %one : f32
  } : tensor<5xf32> to tensor<6xf32>
  %empty = tensor.empty() : tensor<2x4xf32>
  %1 = linalg.pack %0 padding_value(%two : f32) inner_dims_pos = [0] inner_tiles = [4] into %empty : tensor<6xf32> -> tensor<2x4xf32>
  return %1 : tensor<2x4xf32>
}

// CHECK-LABEL: @several_users
// CHECK:      %[[X:.+]] = arith.negf %arg0
// CHECK-DAG:  iree_linalg_ext.map_store %[[X]] into
// CHECK-DAG:  iree_linalg_ext.map_load %[[X]] into
// CHECK:      arith.negf
func.func @several_users(%a: tensor<2x3xf32>) -> (tensor<6xf32>, tensor<6xf32>) {
  %x = arith.negf %a : tensor<2x3xf32>
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %y = arith.negf %flat : tensor<6xf32>
  return %flat, %y : tensor<6xf32>, tensor<6xf32>
}

// Packing again restores the padding, so only the round trip that starts plain cancels.
// CHECK-LABEL: @round_trips
// CHECK:     %[[AGAIN:.+]] = iree_linalg_ext.map_load %arg1
// CHECK-NOT: map_
// CHECK:     return %arg0, %[[AGAIN]]
func.func @round_trips(%plain: tensor<7xf32>, %tiled: tensor<2x4xf32>, %zero: f32) -> (tensor<7xf32>, tensor<2x4xf32>) {
  %0 = linalg.pack %plain padding_value(%zero : f32) inner_dims_pos = [0] inner_tiles = [4] into %tiled : tensor<7xf32> -> tensor<2x4xf32>
  %1 = linalg.unpack %0 inner_dims_pos = [0] inner_tiles = [4] into %plain : tensor<2x4xf32> -> tensor<7xf32>
  %2 = linalg.unpack %tiled inner_dims_pos = [0] inner_tiles = [4] into %plain : tensor<2x4xf32> -> tensor<7xf32>
  %3 = linalg.pack %2 padding_value(%zero : f32) inner_dims_pos = [0] inner_tiles = [4] into %tiled : tensor<7xf32> -> tensor<2x4xf32>
  return %1, %3 : tensor<7xf32>, tensor<2x4xf32>
}

// CHECK-LABEL: @only_inside_dispatches
// CHECK-NEXT: tensor.collapse_shape
// CHECK:      iree_linalg_ext.map_load
func.func @only_inside_dispatches(%a: tensor<2x3xf32>) -> tensor<2xf32> {
  %flat = tensor.collapse_shape %a [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %r = flow.dispatch.region -> (tensor<2xf32>) {
    %0 = tensor.extract_slice %flat[1] [2] [3] : tensor<6xf32> to tensor<2xf32>
    flow.return %0 : tensor<2xf32>
  }
  return %r : tensor<2xf32>
}

// A tensor of rank 0 has no index to be out of bounds.
// CHECK-LABEL: @padded_scalar
// CHECK: map_load %arg0
// CHECK: map_store
func.func @padded_scalar(%x: tensor<f32>, %value: f32) -> tensor<3xf32> {
  %0 = tensor.expand_shape %x [] output_shape [1] : tensor<f32> into tensor<1xf32>
  %1 = tensor.pad %0 low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %value : f32
  } : tensor<1xf32> to tensor<3xf32>
  return %1 : tensor<3xf32>
}
