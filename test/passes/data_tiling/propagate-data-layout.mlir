// RUN: pyopt %s --propagate-data-layout --remarks --verify-diagnostics --verify-numerics=strict \
// RUN:   --mlir-print-local-scope | FileCheck %s

#all = affine_map<(m, n) -> (m, n)>
!tiled = tensor<2x2x4x4xi32>
!ragged = tensor<7x6xi32>
!whole = tensor<8x8xi32>

// An operand in the same layout is read as it is, a broadcast one loses the axes that it lacks, and the index is plain.
// CHECK-LABEL: @operands
// CHECK:      tensor.collapse_shape %arg2 {{.*}} into tensor<6xi32>
// CHECK:      %[[BIAS:.+]] = linalg.pack {{.*}} -> tensor<2x4xi32>
// CHECK:      %[[SUM:.+]] = linalg.generic {{.*}} ins(%arg0, %arg1, %[[BIAS]] :
// CHECK:        %[[TILE:.+]] = linalg.index 1
// CHECK-NEXT:   %[[INNER:.+]] = linalg.index 3
// CHECK-NEXT:   affine.apply affine_map<()[s0, s1] -> (s0 * 4 + s1)>()[%[[TILE]], %[[INNER]]]
// CHECK:      %[[ABS:.+]] = linalg.generic {{.*}} ins(%[[SUM]] :
// CHECK:      linalg.unpack %[[ABS]] outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] {{.*}} -> tensor<6x7xi32>
// CHECK-NEXT: return
func.func @operands(%a: !tiled, %b: !tiled, %bias: tensor<1x6xi32>) -> tensor<6x7xi32> {
  %empty = tensor.empty() : !ragged
  %x = linalg.unpack %a inner_dims_pos = [0, 1] inner_tiles = [4, 4] into %empty : !tiled -> !ragged
  %y = linalg.unpack %b inner_dims_pos = [0, 1] inner_tiles = [4, 4] into %empty : !tiled -> !ragged
  %sum = linalg.generic {indexing_maps = [#all, #all, affine_map<(m, n) -> (0, n)>, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %y, %bias : !ragged, !ragged, tensor<1x6xi32>) outs(%empty : !ragged) {
  ^bb0(%p: i32, %q: i32, %r: i32, %out: i32):
    %n = linalg.index 1 : index
    %column = arith.index_cast %n : index to i32
    %three = arith.constant 3 : i32
    %0 = arith.addi %p, %q : i32
    %1 = arith.muli %r, %column : i32
    %2 = arith.subi %0, %1 : i32
    %3 = arith.divsi %2, %three : i32
    linalg.yield %3 : i32
  } -> !ragged
  %out = tensor.empty() : tensor<6x7xi32>
  %flipped = linalg.transpose ins(%sum : !ragged) outs(%out : tensor<6x7xi32>) permutation = [1, 0]
  %abs = linalg.map { math.absi } ins(%flipped : tensor<6x7xi32>) outs(%out : tensor<6x7xi32>)
  return %abs : tensor<6x7xi32>
}

// CHECK-LABEL: @division_without_padding
// CHECK: linalg.generic {{.*}} ins(%arg0,
func.func @division_without_padding(%a: !tiled, %out: !whole) -> !whole {
  %threes = arith.constant dense<3> : !whole
  %x = linalg.unpack %a inner_dims_pos = [0, 1] inner_tiles = [4, 4] into %out : !tiled -> !whole
  %0 = linalg.div ins(%x, %threes : !whole, !whole) outs(%out : !whole) -> !whole
  return %0 : !whole
}

// CHECK-LABEL: @hazards
// CHECK-NOT: linalg.pack
// CHECK: linalg.unpack
// CHECK-NOT: linalg.{{(un)?}}pack
func.func @hazards(%a: !tiled, %out: !ragged, %table: tensor<7xi32>) -> (!ragged, !ragged, !ragged) {
  %threes = arith.constant dense<3> : !ragged
  %x = linalg.unpack %a inner_dims_pos = [0, 1] inner_tiles = [4, 4] into %out : !tiled -> !ragged
  // expected-remark @+1 {{it stays plain, because arith.divsi could divide by zero in the padding}}
  %0 = linalg.div ins(%x, %threes : !ragged, !ragged) outs(%out : !ragged) -> !ragged
  // expected-remark @+1 {{tensor.extract could read out of bounds in the padding}}
  %1 = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]} outs(%x : !ragged) {
  ^bb0(%p: i32):
    %m = linalg.index 0 : index
    %entry = tensor.extract %table[%m] : tensor<7xi32>
    %sum = arith.addi %p, %entry : i32
    linalg.yield %sum : i32
  } -> !ragged
  // expected-remark @+1 {{cf.assert has a side effect in the padding}}
  %2 = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%threes : !ragged) outs(%x : !ragged) {
  ^bb0(%three: i32, %p: i32):
    %odd = arith.trunci %three : i32 to i1
    cf.assert %odd, "expected an odd number"
    linalg.yield %p : i32
  } -> !ragged
  return %0, %1, %2 : !ragged, !ragged, !ragged
}

// CHECK-LABEL: @dynamic_tiles
// CHECK: linalg.abs
func.func @dynamic_tiles(%a: tensor<2x4xf32>, %out: tensor<7xf32>) -> tensor<7xf32> {
  %c1 = arith.constant 1 : index
  %tiled = tensor.cast %a : tensor<2x4xf32> to tensor<2x?xf32>
  %tile = tensor.dim %tiled, %c1 : tensor<2x?xf32>
  %x = linalg.unpack %tiled inner_dims_pos = [0] inner_tiles = [%tile] into %out : tensor<2x?xf32> -> tensor<7xf32>
  // expected-remark @+1 {{has dynamic tile sizes}}
  %0 = linalg.abs ins(%x : tensor<7xf32>) outs(%out : tensor<7xf32>) -> tensor<7xf32>
  return %0 : tensor<7xf32>
}
