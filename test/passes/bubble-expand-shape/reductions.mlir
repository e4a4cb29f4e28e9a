// RUN: pyopt %s --iree-dispatch-creation-bubble-up-expand-shapes=enable-reshape-movement-across-reductions=true \
// RUN:   --verify-numerics=strict --remarks --verify-diagnostics | FileCheck %s

#rows = {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}

// Both kinds of loop are split. The body depends on the order of its steps, which stays the same.
// CHECK-LABEL: func @one_use
// CHECK:         %[[R:.+]] = linalg.generic {{.*}} iterator_types = ["parallel", "parallel", "reduction", "reduction"]
// CHECK-SAME:      ins(%{{.+}} : tensor<2x3x4x5xi32>)
// CHECK:         return %[[R]]
func.func @one_use(%x: tensor<6x4x5xi32>, %init: tensor<6xi32>) -> tensor<2x3xi32> {
  %flat = tensor.collapse_shape %x [[0], [1, 2]] : tensor<6x4x5xi32> into tensor<6x20xi32>
  %t = linalg.generic #rows ins(%flat : tensor<6x20xi32>) outs(%init : tensor<6xi32>) {
  ^bb0(%a: i32, %o: i32):
    %b = arith.subi %a, %o : i32
    linalg.yield %b : i32
  } -> tensor<6xi32>
  %r = tensor.expand_shape %t [[0, 1]] output_shape [2, 3] : tensor<6xi32> into tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// The uses are counted through the reshape.
// CHECK-LABEL: func @two_uses
// CHECK-NEXT:    linalg.generic {{.*}} ins(%arg0 :
func.func @two_uses(%x: tensor<6x20xi32>, %init: tensor<6xi32>) -> (tensor<2x3xi32>, tensor<2x3xi32>) {
  // expected-remark @+1 {{reshape not moved: reduction with several uses}}
  %t = linalg.generic #rows ins(%x : tensor<6x20xi32>) outs(%init : tensor<6xi32>) {
  ^bb0(%a: i32, %o: i32):
    linalg.yield %a : i32
  } -> tensor<6xi32>
  %r = tensor.expand_shape %t [[0, 1]] output_shape [2, 3] : tensor<6xi32> into tensor<2x3xi32>
  return %r, %r : tensor<2x3xi32>, tensor<2x3xi32>
}
