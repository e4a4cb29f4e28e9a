// RUN: pyopt %s --canonicalize --verify-numerics=strict -o %t
// RUN: FileCheck %s < %t
// RUN: pyopt %t --canonicalize | diff %t -

#id = affine_map<(i) -> (i)>
!v = tensor<4xf32>
!m = tensor<4x4xf32>
!any = tensor<?x?xf32>

// INPUTS: @sizes_spread_down 2x3, 3x5, 2x5
// CHECK-LABEL: func @sizes_spread_down
// CHECK:         linalg.matmul ins(%arg0, %{{.+}} : tensor<2x3xf32>, tensor<3x?xf32>) outs(%{{.+}} : tensor<2x?xf32>)
func.func @sizes_spread_down(%a: tensor<2x3xf32>, %b: !any, %c: !any) -> !any {
  %cast = tensor.cast %a : tensor<2x3xf32> to !any
  %r = linalg.matmul ins(%cast, %b : !any, !any) outs(%c : !any) -> !any
  return %r : !any
}

// The size is stated only below the op that learns it, which also has another user.
// INPUTS: @sizes_spread_up 4, 4
// CHECK-LABEL: func @sizes_spread_up
// CHECK:         linalg.negf {{.*}} -> tensor<4xf32>
func.func @sizes_spread_up(%x: tensor<?xf32>, %v: !v) -> (!v, tensor<?xf32>) {
  %negated = linalg.negf ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  %r = linalg.abs ins(%negated : tensor<?xf32>) outs(%v : !v) -> !v
  return %r, %negated : !v, tensor<?xf32>
}

// CHECK-LABEL: func @buffers
// CHECK-NEXT:    linalg.fill ins(%arg1 : f32) outs(%arg0 : memref<4xf32>)
// CHECK-NEXT:    return
func.func @buffers(%m: memref<4xf32>, %x: f32, %none: memref<0xf32>) {
  %any = memref.cast %m : memref<4xf32> to memref<?xf32>
  linalg.fill ins(%x : f32) outs(%any : memref<?xf32>)
  linalg.copy ins(%m : memref<4xf32>) outs(%m : memref<4xf32>)
  linalg.fill ins(%x : f32) outs(%none : memref<0xf32>)
  return
}

// A linalg.copy to another tensor is a hint for bufferization, and stays.
// CHECK-LABEL: func @copies
// CHECK-NEXT:    %[[R:.+]] = linalg.copy ins(%arg0 : tensor<4xf32>) outs(%arg1 :
// CHECK-NEXT:    return %[[R]]
func.func @copies(%v: !v, %w: !v) -> !v {
  %same = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%v : !v) outs(%w : !v) {
  ^bb0(%a: f32, %o: f32):
    linalg.yield %a : f32
  } -> !v
  %r = linalg.copy ins(%same : !v) outs(%w : !v) -> !v
  return %r : !v
}

// The unread matrix stays, since it gives the second loop its size.
// CHECK-LABEL: func @spare_inputs
// CHECK-NEXT:    linalg.generic {{.*}} ins(%arg0, %arg2 : tensor<4xf32>, tensor<4x4xf32>)
// CHECK:           arith.mulf %in, %in :
func.func @spare_inputs(%v: !v, %unread: !v, %m: !m) -> !v {
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [affine_map<(i, j) -> (i)>,
        affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>]}
      ins(%v, %unread, %v, %m : !v, !v, !v, !m) outs(%v : !v) {
  ^bb0(%a: f32, %b: f32, %c: f32, %d: f32, %o: f32):
    %square = arith.mulf %a, %c : f32
    %sum = arith.addf %o, %square : f32
    linalg.yield %sum : f32
  } -> !v
  return %r : !v
}

// CHECK-LABEL: func @fill_moves_down
// CHECK-NEXT:    %[[EMPTY:.+]] = tensor.empty() : tensor<18xf32>
// CHECK-NEXT:    %[[R:.+]] = linalg.fill ins(%arg0 : f32) outs(%[[EMPTY]] :
// CHECK-NEXT:    return %[[R]], %arg0
func.func @fill_moves_down(%x: f32, %v: !v, %m: !m) -> (tensor<18xf32>, f32) {
  %c1 = arith.constant 1 : index
  %filled = linalg.fill ins(%x : f32) outs(%v : !v) -> !v
  %wide = linalg.broadcast ins(%filled : !v) outs(%m : !m) dimensions = [0]
  %flat = tensor.collapse_shape %wide [[0, 1]] : !m into tensor<16xf32>
  %pad = tensor.pad %flat low[1] high[1] { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<16xf32> to tensor<18xf32>
  %element = tensor.extract %flat[%c1] : tensor<16xf32>
  return %pad, %element : tensor<18xf32>, f32
}

!cube = tensor<4x4x4xf32>

// CHECK-LABEL: func @rearrangements_join
// CHECK-NEXT:    %[[B:.+]] = linalg.broadcast ins(%arg0 : tensor<4xf32>) {{.*}} dimensions = [0, 2]
// CHECK-NEXT:    %[[T:.+]] = linalg.transpose ins(%arg2 : {{.*}} permutation = [2, 1, 0]
// CHECK-NEXT:    return %[[B]], %[[T]], %arg2
func.func @rearrangements_join(%v: !v, %m: !m, %c: !cube) -> (!cube, !cube, !cube) {
  %0 = linalg.broadcast ins(%v : !v) outs(%m : !m) dimensions = [1]
  %1 = linalg.broadcast ins(%0 : !m) outs(%c : !cube) dimensions = [0]
  %2 = linalg.transpose ins(%c : !cube) outs(%c : !cube) permutation = [1, 2, 0]
  %3 = linalg.transpose ins(%2 : !cube) outs(%c : !cube) permutation = [1, 0, 2]
  %4 = linalg.transpose ins(%2 : !cube) outs(%c : !cube) permutation = [2, 0, 1]
  return %1, %3, %4 : !cube, !cube, !cube
}

// CHECK-LABEL: func @constant_tile
// CHECK:         %[[P:.+]] = linalg.pack %arg0 inner_dims_pos = [0] inner_tiles = [2] {{.*}} -> tensor<2x2xf32>
// CHECK:         return %{{.+}}, %arg0
func.func @constant_tile(%v: !v, %x: f32) -> (!any, !v) {
  %c2 = arith.constant 2 : index
  %e = tensor.empty(%c2, %c2) : !any
  %packed = linalg.pack %v padding_value(%x : f32) inner_dims_pos = [0] inner_tiles = [%c2] into %e : !v -> !any
  %back = linalg.unpack %packed inner_dims_pos = [0] inner_tiles = [%c2] into %v : !any -> !v
  return %packed, %back : !any, !v
}

// Packing again overwrites what lay beyond the fourth element.
// CHECK-LABEL: func @partial_tile
// CHECK-NEXT:    linalg.unpack
// CHECK-NEXT:    linalg.pack
func.func @partial_tile(%tiles: tensor<2x3xf32>, %v: !v, %x: f32) -> tensor<2x3xf32> {
  %0 = linalg.unpack %tiles inner_dims_pos = [0] inner_tiles = [3] into %v : tensor<2x3xf32> -> !v
  %1 = linalg.pack %0 padding_value(%x : f32) inner_dims_pos = [0] inner_tiles = [3] into %tiles : !v -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @concatenated_fills
// CHECK-NEXT:  %[[INIT:.+]] = tensor.concat dim(0) %arg0, %arg1
// CHECK-NEXT:  linalg.fill ins(%arg2 : f32) outs(%[[INIT]] :
// CHECK-NEXT:  return
func.func @concatenated_fills(%a: tensor<2xf32>, %b: tensor<3xf32>, %x: f32) -> tensor<5xf32> {
  %0 = linalg.fill ins(%x : f32) outs(%a : tensor<2xf32>) -> tensor<2xf32>
  %1 = linalg.fill ins(%x : f32) outs(%b : tensor<3xf32>) -> tensor<3xf32>
  %2 = tensor.concat dim(0) %0, %1 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  return %2 : tensor<5xf32>
}

// The last border covers an element of the one before.
// CHECK-LABEL: @borders_into_a_fill
// CHECK:       tensor.insert_slice %arg0 into %{{.*}}[1] [2] [1]
// CHECK-NEXT:  tensor.insert_slice %arg0 into %{{.*}}[5] [2] [1]
// CHECK-NEXT:  tensor.insert_slice %padded into %{{.*}}[6] [4] [1]
func.func @borders_into_a_fill(%a: tensor<2xf32>, %whole: tensor<10xf32>, %x: f32) -> tensor<10xf32> {
  %pad = tensor.pad %a low[1] high[1] { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<2xf32> to tensor<4xf32>
  %0 = linalg.fill ins(%x : f32) outs(%whole : tensor<10xf32>) -> tensor<10xf32>
  %1 = tensor.insert_slice %pad into %0[0] [4] [1] : tensor<4xf32> into tensor<10xf32>
  %2 = tensor.insert_slice %pad into %1[4] [4] [1] : tensor<4xf32> into tensor<10xf32>
  %3 = tensor.insert_slice %pad into %2[6] [4] [1] : tensor<4xf32> into tensor<10xf32>
  return %3 : tensor<10xf32>
}

// CHECK-LABEL: @transposed_broadcast
// CHECK-NEXT:  linalg.broadcast ins(%arg0 : tensor<2xf32>) outs(%arg2 : tensor<3x2xf32>) dimensions = [0]
// CHECK-NEXT:  return
func.func @transposed_broadcast(%a: tensor<2xf32>, %b: tensor<2x3xf32>, %c: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %0 = linalg.broadcast ins(%a : tensor<2xf32>) outs(%b : tensor<2x3xf32>) dimensions = [1]
  %1 = linalg.transpose ins(%0 : tensor<2x3xf32>) outs(%c : tensor<3x2xf32>) permutation = [1, 0]
  return %1 : tensor<3x2xf32>
}

// CHECK-LABEL: @sliced_unpacks
// CHECK-NEXT:  %[[DEST:.+]] = tensor.extract_slice %arg1[0] [5] [1]
// CHECK-NEXT:  linalg.unpack {{.*}} into %[[DEST]] : tensor<2x4xf32> -> tensor<5xf32>
// CHECK-NEXT:  linalg.unpack {{.*}} into %arg1 : tensor<2x4xf32> -> tensor<8xf32>
// CHECK-NEXT:  tensor.extract_slice
func.func @sliced_unpacks(%a: tensor<2x4xf32>, %b: tensor<8xf32>, %x: f32) -> (tensor<5xf32>, tensor<4xf32>) {
  %0 = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [4] into %b : tensor<2x4xf32> -> tensor<8xf32>
  %1 = tensor.extract_slice %0[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  %2 = linalg.fill ins(%x : f32) outs(%b : tensor<8xf32>) -> tensor<8xf32>
  %3 = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [4] into %2 : tensor<2x4xf32> -> tensor<8xf32>
  %4 = tensor.extract_slice %3[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
  return %1, %4 : tensor<5xf32>, tensor<4xf32>
}

// INPUTS: @fill_padded_by_a_value 3, 0.5, 2
// CHECK-LABEL: @fill_padded_by_a_value
// CHECK-NOT:   tensor.pad
// CHECK:       %[[INIT:.+]] = tensor.empty(
// CHECK-NEXT:  linalg.fill ins(%arg1 : f32) outs(%[[INIT]] :
// CHECK-NEXT:  return
func.func @fill_padded_by_a_value(%a: tensor<?xf32>, %x: f32, %n: index) -> tensor<?xf32> {
  %0 = linalg.fill ins(%x : f32) outs(%a : tensor<?xf32>) -> tensor<?xf32>
  %1 = tensor.pad %0 low[1] high[%n] { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<?xf32> to tensor<?xf32>
  return %1 : tensor<?xf32>
}
