// RUN: pyopt %s --vectorize --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s
// RUN: pyopt %s --vectorize="masks=false drop-unit-dims=false" --verify-numerics=strict -o /dev/null

// CHECK-LABEL: @pack
// CHECK:       vector.transfer_read {{.*}} : tensor<5x7xf32>, vector<6x8xf32>
// CHECK:       vector.transpose {{.*}} : vector<3x2x2x4xf32> to vector<2x3x2x4xf32>
func.func @pack(%x: tensor<5x7xf32>, %padding: f32) -> tensor<2x3x2x4xf32> {
  %empty = tensor.empty() : tensor<2x3x2x4xf32>
  %0 = linalg.pack %x padding_value(%padding : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 4]
    into %empty : tensor<5x7xf32> -> tensor<2x3x2x4xf32>
  return %0 : tensor<2x3x2x4xf32>
}

// CHECK-LABEL: @unpack
// CHECK:       vector.transfer_write {{.*}} : vector<3x4xf32>, tensor<3x3xf32>
func.func @unpack(%x: tensor<3x1x4xf32>, %dest: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %0 = linalg.unpack %x inner_dims_pos = [1] inner_tiles = [4] into %dest : tensor<3x1x4xf32> -> tensor<3x3xf32>
  return %0 : tensor<3x3xf32>
}

// CHECK-LABEL: @pad
// CHECK:       vector.transfer_read {{.*}} : tensor<2x3xf32>, vector<4x4xf32>
// CHECK:       vector.broadcast {{.*}} : f32 to vector<4x4xf32>
// CHECK:       %[[FILLED:.+]] = vector.transfer_write {{.*}} : vector<4x4xf32>, tensor<4x4xf32>
// CHECK:       vector.transfer_write %{{.*}}, %[[FILLED]]{{.*}} : vector<2x3xf32>, tensor<4x4xf32>
// CHECK:       tensor.pad
func.func @pad(%x: tensor<2x3xf32>, %padding: f32) -> (tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>) {
  %0 = tensor.pad %x low[0, 0] high[2, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %padding : f32
  } : tensor<2x3xf32> to tensor<4x4xf32>
  %1 = tensor.pad %x low[1, 1] high[1, 0] {
  ^bb0(%i: index, %j: index):
    %two = arith.constant 2.0 : f32
    tensor.yield %two : f32
  } : tensor<2x3xf32> to tensor<4x4xf32>
  // expected-remark @+1 {{the padding is not the same everywhere}}
  %2 = tensor.pad %x low[0, 0] high[2, 1] {
  ^bb0(%i: index, %j: index):
    %row = arith.index_cast %i : index to i32
    %value = arith.sitofp %row : i32 to f32
    tensor.yield %value : f32
  } : tensor<2x3xf32> to tensor<4x4xf32>
  return %0, %1, %2 : tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>
}
