// RUN: pyopt %s --bubble-expand-shape --verify-numerics=strict --mlir-print-local-scope -o %t
// RUN: FileCheck %s < %t
// RUN: pyopt %t --bubble-expand-shape --mlir-print-local-scope | diff %t -

#flat = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
#grid = {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
!row = tensor<1x6xi32>
!column = tensor<6x1xi32>

// CHECK-LABEL: func @row_to_column
// CHECK-NEXT:    %[[T:.+]] = linalg.generic
// CHECK-NOT:     _shape
// CHECK:         linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (0, d0)>, {{.*}} ins(%[[T]] : tensor<1x6xi32>)
func.func @row_to_column(%x: !row, %init: !column) -> !column {
  %t = linalg.generic #grid ins(%x : !row) outs(%x : !row) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !row
  %flat = tensor.collapse_shape %t [[0, 1]] : !row into tensor<6xi32>
  %column = tensor.expand_shape %flat [[0, 1]] output_shape [6, 1] : tensor<6xi32> into !column
  %r = linalg.generic #grid ins(%column : !column) outs(%init : !column) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !column
  return %r : !column
}

// CHECK-LABEL: func @rank_zero
// CHECK-NOT:     _shape
// CHECK:         linalg.generic {indexing_maps = [affine_map<(d0) -> ()>, affine_map<(d0) -> (d0)>]
func.func @rank_zero(%x: tensor<i32>, %init: tensor<1xi32>) -> tensor<1xi32> {
  %t = linalg.generic {indexing_maps = [affine_map<() -> ()>], iterator_types = []} outs(%x : tensor<i32>) {
  ^bb0(%o: i32):
    linalg.yield %o : i32
  } -> tensor<i32>
  %one = tensor.expand_shape %t [] output_shape [1] : tensor<i32> into tensor<1xi32>
  %r = linalg.generic #flat ins(%one : tensor<1xi32>) outs(%init : tensor<1xi32>) {
  ^bb0(%a: i32, %o: i32):
    linalg.yield %a : i32
  } -> tensor<1xi32>
  return %r : tensor<1xi32>
}

// An init keeps its reshape, since it gives the result its type.
// CHECK-LABEL: func @init
// CHECK:         %[[ROW:.+]] = tensor.expand_shape
// CHECK-NEXT:    linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1)>, {{.*}} outs(%[[ROW]] :
func.func @init(%x: tensor<6xi32>) -> !row {
  %t = linalg.generic #flat ins(%x : tensor<6xi32>) outs(%x : tensor<6xi32>) {
  ^bb0(%a: i32, %o: i32):
    linalg.yield %a : i32
  } -> tensor<6xi32>
  %row = tensor.expand_shape %t [[0, 1]] output_shape [1, 6] : tensor<6xi32> into !row
  %r = linalg.generic #grid ins(%row : !row) outs(%row : !row) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !row
  return %r : !row
}

// CHECK-LABEL: func @zero_in_a_map
// CHECK:         linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (0, d1, d2)>, {{.*}} ins(%{{.+}} : tensor<1x2x3xi32>)
// CHECK-NOT:     _shape
func.func @zero_in_a_map(%x: !row) -> tensor<4x2x3xi32> {
  %e = tensor.empty() : tensor<4x6xi32>
  %t = linalg.generic {indexing_maps = [affine_map<(i, j) -> (0, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%x : !row) outs(%e : tensor<4x6xi32>) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> tensor<4x6xi32>
  %r = tensor.expand_shape %t [[0], [1, 2]] output_shape [4, 2, 3] : tensor<4x6xi32> into tensor<4x2x3xi32>
  return %r : tensor<4x2x3xi32>
}

// The way from 1x6 to 2x3 takes two reshapes. The split op shares the pair that is there.
// CHECK-LABEL: func @shared_pair
// CHECK-NEXT:    %[[FLAT:.+]] = tensor.collapse_shape %arg0
// CHECK-NEXT:    %[[GRID:.+]] = tensor.expand_shape %[[FLAT]]
// CHECK-NEXT:    %[[FIRST:.+]] = linalg.generic
// CHECK-NOT:     _shape
// CHECK:         linalg.generic {{.*}} ins(%[[GRID]] : tensor<2x3xi32>) outs(%[[FIRST]] :
func.func @shared_pair(%x: !row) -> tensor<6xi32> {
  %flat = tensor.collapse_shape %x [[0, 1]] : !row into tensor<6xi32>
  %grid = tensor.expand_shape %flat [[0, 1]] output_shape [2, 3] : tensor<6xi32> into tensor<2x3xi32>
  %first = linalg.generic #grid ins(%grid : tensor<2x3xi32>) outs(%grid : tensor<2x3xi32>) {
  ^bb0(%a: i32, %o: i32):
    linalg.yield %a : i32
  } -> tensor<2x3xi32>
  %init = tensor.collapse_shape %first [[0, 1]] : tensor<2x3xi32> into tensor<6xi32>
  %r = linalg.generic #flat ins(%flat : tensor<6xi32>) outs(%init : tensor<6xi32>) {
  ^bb0(%a: i32, %o: i32):
    linalg.yield %a : i32
  } -> tensor<6xi32>
  return %r : tensor<6xi32>
}
