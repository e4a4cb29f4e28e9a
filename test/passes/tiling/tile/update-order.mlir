// Steps that write one element keep their order, whatever their iterator types say.
// RUN: pyopt %s --tile=tile-sizes=0,0,2 --remarks --verify-diagnostics --verify-numerics | FileCheck %s

#all = affine_map<(i, j, k) -> (i, j, k)>
#overlapping = {
  indexing_maps = [#all, affine_map<(i, j, k) -> (i + j)>], iterator_types = ["parallel", "parallel", "reduction"]
}

// CHECK-LABEL: func @order_matters
// CHECK-NOT:     scf.for
func.func @order_matters(%x: tensor<3x3x8xi32>, %out: tensor<5xi32>) -> tensor<5xi32> {
  // expected-remark @+1 {{changes the reduction order}}
  %0 = linalg.generic #overlapping ins(%x : tensor<3x3x8xi32>) outs(%out : tensor<5xi32>) {
  ^bb0(%a: i32, %b: i32):
    %r = arith.subi %a, %b : i32
    linalg.yield %r : i32
  } -> tensor<5xi32>
  return %0 : tensor<5xi32>
}

// CHECK-LABEL: func @another_order_may_overflow
// CHECK-NOT:     scf.for
func.func @another_order_may_overflow(%x: tensor<3x3x8xi32>, %out: tensor<5xi32>) -> tensor<5xi32> {
  // expected-remark @+1 {{promises nsw only for the order that it has}}
  %0 = linalg.generic #overlapping ins(%x : tensor<3x3x8xi32>) outs(%out : tensor<5xi32>) {
  ^bb0(%a: i32, %b: i32):
    %r = arith.addi %a, %b overflow<nsw> : i32
    linalg.yield %r : i32
  } -> tensor<5xi32>
  return %0 : tensor<5xi32>
}

// CHECK-LABEL: func @overlapping_strides
// CHECK-NOT:     scf.for
func.func @overlapping_strides(%x: memref<3x3x8xi32>, %buffer: memref<16xi32>) {
  %out = memref.reinterpret_cast %buffer to offset: [0], sizes: [3, 3, 8], strides: [1, 1, 1]
    : memref<16xi32> to memref<3x3x8xi32, strided<[1, 1, 1]>>
  // expected-remark @+1 {{may alias itself}}
  linalg.copy ins(%x : memref<3x3x8xi32>) outs(%out : memref<3x3x8xi32, strided<[1, 1, 1]>>)
  return
}

// CHECK-LABEL: func @any_order_will_do
// CHECK:         scf.for
func.func @any_order_will_do(%x: tensor<3x3x8xi32>, %out: tensor<5xi32>) -> tensor<5xi32> {
  %0 = linalg.generic #overlapping ins(%x : tensor<3x3x8xi32>) outs(%out : tensor<5xi32>) {
  ^bb0(%a: i32, %b: i32):
    %r = arith.addi %a, %b : i32
    linalg.yield %r : i32
  } -> tensor<5xi32>
  return %0 : tensor<5xi32>
}
