// RUN: pyopt %s --bubble-expand-shape --verify-numerics=strict --mlir-print-local-scope -o %t
// RUN: FileCheck %s < %t
// RUN: pyopt %t --bubble-expand-shape --mlir-print-local-scope | diff %t -

#flat = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
#grid = {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
!any = tensor<?xi32>

// INPUTS: @outer_sizes_agree 24
// CHECK-LABEL: func @outer_sizes_agree
// CHECK:         affine.apply affine_map<()[s0] -> (s0 floordiv 8)>
// CHECK:         %[[T:.+]] = linalg.generic {{.*}} outs(%{{.+}} : tensor<?x2x4xi32>)
// CHECK:         tensor.collapse_shape %[[T]] {{.*}} into tensor<?x4xi32>
// CHECK-NEXT:    tensor.collapse_shape %[[T]] {{.*}} into tensor<?x8xi32>
func.func @outer_sizes_agree(%x: !any) -> (tensor<?x4xi32>, tensor<?x8xi32>) {
  %c0 = arith.constant 0 : index
  %t = linalg.generic #flat ins(%x : !any) outs(%x : !any) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !any
  %n = tensor.dim %t, %c0 : !any
  %quarter = affine.apply affine_map<(n) -> (n floordiv 4)>(%n)
  %eighth = affine.apply affine_map<(n) -> (n floordiv 8)>(%n)
  %a = tensor.expand_shape %t [[0, 1]] output_shape [%quarter, 4] : !any into tensor<?x4xi32>
  %b = tensor.expand_shape %t [[0, 1]] output_shape [%eighth, 8] : !any into tensor<?x8xi32>
  return %a, %b : tensor<?x4xi32>, tensor<?x8xi32>
}

// 2x? and ?x2 do not agree: the size might be 6.
// INPUTS: @halves_and_pairs 2x3
// CHECK-LABEL: func @halves_and_pairs
// CHECK:         %[[T:.+]] = linalg.generic {{.*}} ins(%arg0 : tensor<2x?xi32>)
// CHECK:         %[[FLAT:.+]] = tensor.collapse_shape %[[T]]
// CHECK:         tensor.expand_shape %[[FLAT]] {{.*}} into tensor<?x2xi32>
func.func @halves_and_pairs(%x: tensor<2x?xi32>) -> tensor<?x2xi32> {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : tensor<2x?xi32>
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<2x?xi32> into !any
  %t = linalg.generic #flat ins(%flat : !any) outs(%flat : !any) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !any
  %r = tensor.expand_shape %t [[0, 1]] output_shape [%n, 2] : !any into tensor<?x2xi32>
  return %r : tensor<?x2xi32>
}

// Here the argument shows that 4 divides the size. linalg.index needs the size of the dynamic piece.
// INPUTS: @known_to_divide 2x3x2
// CHECK-LABEL: func @known_to_divide
// CHECK:         %[[N:.+]] = tensor.dim %arg0, %c1
// CHECK:         %[[T:.+]] = linalg.generic {{.*}} outs(%arg0 : tensor<2x?x2xindex>)
// CHECK:           affine.apply {{.*}}%[[N]]
// CHECK:         tensor.collapse_shape %[[T]] {{.*}} into tensor<?x2xindex>
// CHECK-NOT:     tensor.expand_shape
func.func @known_to_divide(%x: tensor<2x?x2xindex>) -> tensor<?x2xindex> {
  %c0 = arith.constant 0 : index
  %flat = tensor.collapse_shape %x [[0, 1, 2]] : tensor<2x?x2xindex> into tensor<?xindex>
  %t = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%flat : tensor<?xindex>) {
  ^bb0(%o: index):
    %i = linalg.index 0 : index
    linalg.yield %i : index
  } -> tensor<?xindex>
  %n = tensor.dim %flat, %c0 : tensor<?xindex>
  %half = affine.apply affine_map<(n) -> (n floordiv 2)>(%n)
  %r = tensor.expand_shape %t [[0, 1]] output_shape [%half, 2] : tensor<?xindex> into tensor<?x2xindex>
  return %r : tensor<?x2xindex>
}

// The output shape is computed from an element of the producer.
// INPUTS: @size_from_elements 12
// CHECK-LABEL: func @size_from_elements
// CHECK:         %[[X:.+]] = tensor.expand_shape %arg0
// CHECK:         %[[T:.+]] = linalg.generic {{.*}} ins(%[[X]] : tensor<?x4xi32>)
// CHECK:         return %[[T]]
func.func @size_from_elements(%x: !any) -> tensor<?x4xi32> {
  %c0 = arith.constant 0 : index
  %three = arith.constant 3 : i32
  %t = linalg.generic #flat ins(%x : !any) outs(%x : !any) { ^bb0(%a: i32, %o: i32): linalg.yield %three : i32 } -> !any
  %first = tensor.extract %t[%c0] : !any
  %rows = arith.index_cast %first : i32 to index
  %r = tensor.expand_shape %t [[0, 1]] output_shape [%rows, 4] : !any into tensor<?x4xi32>
  return %r : tensor<?x4xi32>
}

// No reshape stays only to be measured.
// INPUTS: @measured 3x4
// CHECK-LABEL: func @measured
// CHECK-NOT:     _shape
// CHECK:         %[[N:.+]] = affine.apply affine_map<()[s0] -> (s0 * 4)>
// CHECK-NOT:     _shape
// CHECK:         return %{{.+}}, %[[N]]
func.func @measured(%x: tensor<?x4xi32>) -> (tensor<?x4xi32>, index) {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x4xi32>
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<?x4xi32> into !any
  %t = linalg.generic #flat ins(%flat : !any) outs(%flat : !any) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !any
  %n = tensor.dim %t, %c0 : !any
  %r = tensor.expand_shape %t [[0, 1]] output_shape [%rows, 4] : !any into tensor<?x4xi32>
  return %r, %n : tensor<?x4xi32>, index
}

// INPUTS: @two_dynamic_dims 6x10
// CHECK-LABEL: func @two_dynamic_dims
// CHECK:         %[[T:.+]] = linalg.generic {{.*}} outs(%{{.+}} : tensor<?x3x5x?xi32>)
// CHECK-NOT:     _shape
// CHECK:         return %[[T]]
func.func @two_dynamic_dims(%x: tensor<?x?xi32>) -> tensor<?x3x5x?xi32> {
  %c2 = arith.constant 2 : index
  %t = linalg.generic #grid ins(%x : tensor<?x?xi32>) outs(%x : tensor<?x?xi32>) {
  ^bb0(%a: i32, %o: i32):
    linalg.yield %a : i32
  } -> tensor<?x?xi32>
  %r = tensor.expand_shape %t [[0, 1], [2, 3]] output_shape [%c2, 3, 5, %c2] : tensor<?x?xi32> into tensor<?x3x5x?xi32>
  return %r : tensor<?x3x5x?xi32>
}

// Two dynamic dimensions trade a factor: no cut is shared, so the way between them leads through one dimension.
// INPUTS: @traded_factor 4x15
// CHECK-LABEL: func @traded_factor
// CHECK:         tensor.collapse_shape %arg0
// CHECK:         %[[R:.+]] = tensor.expand_shape {{.*}} into tensor<?x?xi32>
// CHECK-NEXT:    return %[[R]]
func.func @traded_factor(%x: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %a = tensor.expand_shape %x [[0, 1], [2, 3]] output_shape [%c2, 2, 3, %c5] : tensor<?x?xi32> into tensor<?x2x3x?xi32>
  %b = tensor.collapse_shape %a [[0], [1, 2], [3]] : tensor<?x2x3x?xi32> into tensor<?x6x?xi32>
  %c = tensor.expand_shape %b [[0], [1, 2], [3]] output_shape [%c2, 3, 2, %c5] : tensor<?x6x?xi32> into tensor<?x3x2x?xi32>
  %d = tensor.collapse_shape %c [[0, 1], [2, 3]] : tensor<?x3x2x?xi32> into tensor<?x?xi32>
  return %d : tensor<?x?xi32>
}
