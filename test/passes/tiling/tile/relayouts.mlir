// Packs, unpacks, pads and softmaxes are tiled too.
// RUN: pyopt %s --tile=tile-sizes=2,8 --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s

// The loops of a pack count its tiles. The last may be short of elements.
// CHECK-LABEL: func @pack
// CHECK:         scf.for
// CHECK:           affine.min
// CHECK:           linalg.pack {{.*}} : tensor<?xf32> -> tensor<2x4xf32>
func.func @pack(%x: tensor<15xf32>, %out: tensor<4x4xf32>, %pad: f32) -> tensor<4x4xf32> {
  %0 = linalg.pack %x padding_value(%pad : f32) inner_dims_pos = [0] inner_tiles = [4] into %out : tensor<15xf32> -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}

// CHECK-LABEL: func @aligned_unpack
// CHECK-NOT:     tensor.empty
// CHECK:         linalg.unpack {{.*}} : tensor<2x2x4xf32> -> tensor<2x8xf32>
func.func @aligned_unpack(%x: tensor<4x4x4xf32>, %out: tensor<4x16xf32>) -> tensor<4x16xf32> {
  %0 = linalg.unpack %x inner_dims_pos = [1] inner_tiles = [4] into %out : tensor<4x4x4xf32> -> tensor<4x16xf32>
  return %0 : tensor<4x16xf32>
}

// CHECK-LABEL: func @unaligned_unpack
// CHECK:         %[[LARGER:.+]] = linalg.unpack
// CHECK-NEXT:    tensor.extract_slice %[[LARGER]]
func.func @unaligned_unpack(%x: tensor<3x3xf32>, %out: tensor<8xf32>) -> tensor<8xf32> {
  %0 = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [3] into %out : tensor<3x3xf32> -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// Some tiles are all padding.
// CHECK-LABEL: func @pad
// CHECK:         scf.for
// CHECK:           tensor.pad
// CHECK:           tensor<?xf32> to tensor<2xf32>
func.func @pad(%x: tensor<4xf32>, %pad: f32) -> tensor<12xf32> {
  %0 = tensor.pad %x low[3] high[5] {
  ^bb0(%i: index):
    tensor.yield %pad : f32
  } : tensor<4xf32> to tensor<12xf32>
  return %0 : tensor<12xf32>
}

// CHECK-LABEL: func @softmax
// CHECK:         linalg.softmax {{.*}} -> tensor<2x8x5xf32>
func.func @softmax(%x: tensor<4x16x5xf32>) -> tensor<4x16x5xf32> {
  %0 = linalg.softmax dimension(2) ins(%x : tensor<4x16x5xf32>) outs(%x : tensor<4x16x5xf32>) -> tensor<4x16x5xf32>
  return %0 : tensor<4x16x5xf32>
}

// CHECK-LABEL: func @dynamic_tile
// CHECK:         scf.for
// CHECK:           linalg.pack
// CHECK:         scf.for
// CHECK:           linalg.unpack
func.func @dynamic_tile(%x: tensor<8xf32>) -> tensor<8xf32> {
  %four = arith.constant 4 : index
  %eight = arith.addi %four, %four : index
  %empty = tensor.empty(%eight) : tensor<1x?xf32>
  %0 = linalg.pack %x inner_dims_pos = [0] inner_tiles = [%eight] into %empty : tensor<8xf32> -> tensor<1x?xf32>
  %1 = linalg.unpack %0 inner_dims_pos = [0] inner_tiles = [%eight] into %x : tensor<1x?xf32> -> tensor<8xf32>
  return %1 : tensor<8xf32>
}
