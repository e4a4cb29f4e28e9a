// RUN: pyopt %s --bubble-expand-shape --remarks --verify-diagnostics --verify-numerics=strict --mlir-print-local-scope -o %t
// RUN: FileCheck %s < %t
// RUN: pyopt %t --bubble-expand-shape --mlir-print-local-scope | diff %t -

!m = tensor<6x8xi32>
!d = tensor<?x?xi32>
#whole = affine_map<(i, j) -> (i, j)>
#rows = {indexing_maps = [#whole, affine_map<(i, j) -> (j)>, #whole], iterator_types = ["parallel", "parallel"]}

// CHECK-LABEL: func @one_row
// CHECK-DAG: %[[X:.+]] = tensor.extract_slice %arg0[4, 1] [1, 5] [1, 1] : {{.*}} to tensor<5xi32>
// CHECK-DAG: %[[B:.+]] = tensor.extract_slice %arg1[1] [5] [1]
// CHECK:     %[[R:.+]] = linalg.generic {{.*}} ["parallel"]} ins(%[[X]], %[[B]] :
// CHECK:     return %[[R]]
func.func @one_row(%x: !m, %b: tensor<8xi32>) -> tensor<5xi32> {
  %0 = linalg.generic #rows ins(%x, %b : !m, tensor<8xi32>) outs(%x : !m) {
  ^bb0(%p: i32, %q: i32, %out: i32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %place = arith.muli %i, %j : index
    %n = arith.index_cast %place : index to i32
    %sum = arith.addi %p, %q : i32
    %r = arith.xori %sum, %n : i32
    linalg.yield %r : i32
  } -> !m
  %1 = tensor.extract_slice %0[4, 1] [1, 5] [1, 1] : !m to tensor<5xi32>
  return %1 : tensor<5xi32>
}

// Both sides ask for the same part of the product. Its reduction stays whole.
// CHECK-LABEL: func @dynamic_diamond
// CHECK:     linalg.matmul ins(%{{.*}}, %arg1 : tensor<2x?xi32>, tensor<?x?xi32>)
// CHECK-NOT: tensor.extract_slice
// INPUTS: @dynamic_diamond 5x3, 3x4, 5x4, 2
func.func @dynamic_diamond(%a: !d, %b: !d, %c: !d, %first: index) -> tensor<2x?xi32> {
  %c1 = arith.constant 1 : index
  %0 = linalg.matmul ins(%a, %b : !d, !d) outs(%c : !d) -> !d
  %1 = linalg.mul ins(%0, %0 : !d, !d) outs(%c : !d) -> !d
  %2 = linalg.sub ins(%1, %0 : !d, !d) outs(%c : !d) -> !d
  %width = tensor.dim %2, %c1 : !d
  %3 = tensor.extract_slice %2[%first, 0] [2, %width] [1, 1] : !d to tensor<2x?xi32>
  return %3 : tensor<2x?xi32>
}

// CHECK-LABEL: func @slices_on_the_way
// CHECK:     tensor.extract_slice %arg0[3, 3] [1, 2] [1, 1]
// CHECK-NOT: tensor.extract_slice
func.func @slices_on_the_way(%x: !m, %y: tensor<4xi32>) -> tensor<2xi32> {
  %0 = linalg.copy ins(%x : !m) outs(%x : !m) -> !m
  %1 = tensor.extract_slice %0[3, 2] [1, 4] [1, 1] : !m to tensor<4xi32>
  %2 = linalg.copy ins(%1 : tensor<4xi32>) outs(%y : tensor<4xi32>) -> tensor<4xi32>
  %3 = tensor.extract_slice %2[1] [2] [1] : tensor<4xi32> to tensor<2xi32>
  return %3 : tensor<2xi32>
}

// The slice meets the generic only once the reshape has passed it.
// CHECK-LABEL: func @behind_a_reshape
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<6x1x4xi32>)
func.func @behind_a_reshape(%x: !m, %b: tensor<8xi32>) -> tensor<6x1x4xi32> {
  %0 = linalg.generic #rows ins(%x, %b : !m, tensor<8xi32>) outs(%x : !m) {
  ^bb0(%p: i32, %q: i32, %out: i32):
    %r = arith.addi %p, %q : i32
    linalg.yield %r : i32
  } -> !m
  %1 = tensor.expand_shape %0 [[0], [1, 2]] output_shape [6, 2, 4] : !m into tensor<6x2x4xi32>
  %2 = tensor.extract_slice %1[0, 1, 0] [6, 1, 4] [1, 1, 1] : tensor<6x2x4xi32> to tensor<6x1x4xi32>
  return %2 : tensor<6x1x4xi32>
}

// CHECK-LABEL: func @copied
// CHECK: linalg.copy ins(%arg0 : tensor<6x8xi8>)
// CHECK: linalg.fill {{.*}} -> tensor<6x8xi32>
// CHECK: linalg.copy ins(%{{.*}} : tensor<2x8xi8>)
// CHECK: linalg.fill {{.*}} -> tensor<2x8xi32>
func.func @copied(%x: tensor<6x8xi8>, %y: !m, %value: i32) -> (!m, !m, tensor<2x8xi32>, tensor<2x8xi32>) {
  %wide = linalg.copy ins(%x : tensor<6x8xi8>) outs(%y : !m) -> !m
  %filled = linalg.fill ins(%value : i32) outs(%y : !m) -> !m
  %0 = tensor.extract_slice %wide[1, 0] [2, 8] [1, 1] : !m to tensor<2x8xi32>
  %1 = tensor.extract_slice %filled[1, 0] [2, 8] [1, 1] : !m to tensor<2x8xi32>
  return %wide, %filled, %0, %1 : !m, !m, tensor<2x8xi32>, tensor<2x8xi32>
}

!v = tensor<8xi32>
!part = tensor<2xi32>

// CHECK-LABEL: func @declined
// CHECK-NOT: tensor.extract_slice %arg
func.func @declined(%x: !v, %long: tensor<9xi32>, %two: !part) -> (!v, !part, !part, !part, !part) {
  // expected-remark @+1 {{slice not moved: other users need other parts of the result}}
  %shared = linalg.mul ins(%x, %x : !v, !v) outs(%x : !v) -> !v
  %0 = tensor.extract_slice %shared[1] [2] [1] : !v to !part
  // expected-remark @+1 {{slice not moved: it has strides}}
  %strided = linalg.mul ins(%x, %x : !v, !v) outs(%x : !v) -> !v
  %1 = tensor.extract_slice %strided[1] [2] [3] : !v to !part
  // expected-remark @+1 {{does not list distinct loops}}
  %windows = linalg.conv_1d ins(%long, %two : tensor<9xi32>, !part) outs(%x : !v) -> !v
  %2 = tensor.extract_slice %windows[1] [2] [1] : !v to !part
  // expected-remark @+1 {{slice not moved: the body has side effects}}
  %checked = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%x : !v) {
  ^bb0(%out: i32):
    %same = arith.cmpi eq, %out, %out : i32
    cf.assert %same, "differs from itself"
    linalg.yield %out : i32
  } -> !v
  %3 = tensor.extract_slice %checked[1] [2] [1] : !v to !part
  return %shared, %0, %1, %2, %3 : !v, !part, !part, !part, !part
}
