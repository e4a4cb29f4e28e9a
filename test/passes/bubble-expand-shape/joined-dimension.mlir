// RUN: pyopt %s --bubble-expand-shape --remarks --verify-diagnostics --verify-numerics=strict -o %t
// RUN: FileCheck %s < %t
// RUN: pyopt %t --bubble-expand-shape | diff %t -

#each = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}

// The split goes on into the first producer. The second input is one piece, and its producer gets no loop of one step.
// CHECK-LABEL: func @unequal_inputs
// CHECK: %[[A:.+]] = linalg.generic {{.*}} outs(%{{.*}} : tensor<2x3xi32>)
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<3xi32>)
// CHECK: %[[B:.+]] = tensor.expand_shape {{.*}} into tensor<1x3xi32>
// CHECK: %[[R:.+]] = tensor.concat dim(0) %[[A]], %[[B]]
// CHECK: return %[[R]]
func.func @unequal_inputs(%x: tensor<6xi32>, %y: tensor<3xi32>) -> tensor<3x3xi32> {
  %a = linalg.generic #each ins(%x : tensor<6xi32>) outs(%x : tensor<6xi32>) {
  ^bb0(%in: i32, %out: i32):
    %square = arith.muli %in, %in : i32
    linalg.yield %square : i32
  } -> tensor<6xi32>
  %b = linalg.generic #each ins(%y : tensor<3xi32>) outs(%y : tensor<3xi32>) {
  ^bb0(%in: i32, %out: i32):
    %twice = arith.addi %in, %in : i32
    linalg.yield %twice : i32
  } -> tensor<3xi32>
  %0 = tensor.concat dim(0) %a, %b : (tensor<6xi32>, tensor<3xi32>) -> tensor<9xi32>
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [3, 3] : tensor<9xi32> into tensor<3x3xi32>
  return %1 : tensor<3x3xi32>
}

// CHECK-LABEL: func @dynamic_multiple
// CHECK: %[[R:.+]] = tensor.concat dim(0) %arg0, %{{.*}} : (tensor<?x4xi32>, tensor<2x4xi32>)
// CHECK: return %[[R]]
func.func @dynamic_multiple(%x: tensor<?x4xi32>, %y: tensor<8xi32>) -> tensor<?x4xi32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<?x4xi32> into tensor<?xi32>
  %0 = tensor.concat dim(0) %flat, %y : (tensor<?xi32>, tensor<8xi32>) -> tensor<?xi32>
  %own = tensor.dim %x, %c0 : tensor<?x4xi32>
  %rows = arith.addi %own, %c2 : index
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [%rows, 4] : tensor<?xi32> into tensor<?x4xi32>
  return %1 : tensor<?x4xi32>
}

// Of the two cuts, 4 and 2, only one divides both inputs, so neither is made.
// CHECK-LABEL: func @uneven
// CHECK: tensor.concat {{.*}} -> tensor<12xi32>
func.func @uneven(%x: tensor<6xi32>) -> tensor<3x2x2xi32> {
  // expected-remark @+1 {{changes this dimension: the split does not divide each input}}
  %0 = tensor.concat dim(0) %x, %x : (tensor<6xi32>, tensor<6xi32>) -> tensor<12xi32>
  %1 = tensor.expand_shape %0 [[0, 1, 2]] output_shape [3, 2, 2] : tensor<12xi32> into tensor<3x2x2xi32>
  return %1 : tensor<3x2x2xi32>
}
