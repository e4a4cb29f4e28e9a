// RUN: pyopt %s --linalg-specialize-generic-ops --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s

#product = {
  indexing_maps = [affine_map<(k, n, m) -> (m, k)>, affine_map<(k, n, m) -> (k, n)>, affine_map<(k, n, m) -> (m, n)>],
  iterator_types = ["reduction", "parallel", "parallel"]
}
#same = affine_map<(i, j) -> (i, j)>

// CHECK-LABEL: func @products
// CHECK:         linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%arg0, %arg1
// CHECK:         linalg.generic
func.func @products(%a: tensor<2x5xi8>, %b: tensor<5x3xi8>, %c: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %0 = linalg.generic #product ins(%a, %b : tensor<2x5xi8>, tensor<5x3xi8>) outs(%c : tensor<2x3xi32>) {
  ^bb0(%x: i8, %y: i8, %total: i32):
    %wide_x = arith.extui %x : i8 to i32
    %wide_y = arith.extui %y : i8 to i32
    %term = arith.muli %wide_y, %wide_x : i32
    %sum = arith.addi %term, %total : i32
    linalg.yield %sum : i32
  } -> tensor<2x3xi32>
  // expected-remark @+1 {{no named op has these loops and this body}}
  %1 = linalg.generic #product ins(%a, %b : tensor<2x5xi8>, tensor<5x3xi8>) outs(%0 : tensor<2x3xi32>) {
  ^bb0(%x: i8, %y: i8, %total: i32):
    %wide_x = arith.extui %x : i8 to i32
    %wide_y = arith.extsi %y : i8 to i32
    %term = arith.muli %wide_x, %wide_y : i32
    %sum = arith.addi %total, %term : i32
    linalg.yield %sum : i32
  } -> tensor<2x3xi32>
  return %1 : tensor<2x3xi32>
}

// CHECK-LABEL: func @inputs_in_other_shapes
// CHECK:         %[[TURNED:.+]] = linalg.transpose ins(%arg0
// CHECK:         %[[SPREAD:.+]] = linalg.broadcast ins(%arg1 {{.*}} dimensions = [0]
// CHECK:         linalg.sub ins(%[[SPREAD]], %[[TURNED]] :
func.func @inputs_in_other_shapes(%a: tensor<3x2xf32>, %b: tensor<3xf32>, %c: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (j)>, #same],
                       iterator_types = ["parallel", "parallel"]}
      ins(%a, %b : tensor<3x2xf32>, tensor<3xf32>) outs(%c : tensor<2x3xf32>) {
  ^bb0(%x: f32, %y: f32, %old: f32):
    %difference = arith.subf %y, %x : f32
    linalg.yield %difference : f32
  } -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: func @constant
// CHECK:         linalg.fill ins(%cst : f32) outs(%arg0
func.func @constant(%m: memref<2x?xf32>) {
  linalg.generic {indexing_maps = [#same], iterator_types = ["parallel", "parallel"]} outs(%m : memref<2x?xf32>) {
  ^bb0(%old: f32):
    %one = arith.constant 1.0 : f32
    linalg.yield %one : f32
  }
  return
}
