// RUN: pyopt %s --bubble-expand-shape --verify-numerics=strict --mlir-print-local-scope -o %t
// RUN: FileCheck %s < %t
// RUN: pyopt %t --bubble-expand-shape --mlir-print-local-scope | diff %t -

#flat = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
#both = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
!flat = tensor<36xi32>

// CHECK-LABEL: func public @diamond
// CHECK-NEXT:    %[[X:.+]] = tensor.expand_shape %arg0 {{.*}} into tensor<4x9xi32>
// CHECK-NEXT:    %[[EMPTY:.+]] = tensor.empty() {scratch} : tensor<4x9xi32>
// CHECK-NEXT:    %[[TOP:.+]] = linalg.generic {doc = "top", {{.*}} ins(%[[X]] : {{.*}} outs(%[[EMPTY]] : {{.*}} {tag = 1 : i64}
// CHECK:         %[[SIDE:.+]] = linalg.generic {{.*}} ins(%[[TOP]] :
// CHECK:         %[[BOTTOM:.+]] = linalg.generic {{.*}} ins(%[[TOP]], %[[SIDE]] :
// CHECK:         %[[FLAT:.+]] = tensor.collapse_shape %[[SIDE]]
// CHECK-NEXT:    return %[[BOTTOM]], %[[FLAT]], %[[FLAT]]
util.func public @diamond(%x: !flat) -> (tensor<4x9xi32>, !flat, !flat) {
  %e = tensor.empty() {scratch} : !flat
  %top = linalg.generic {doc = "top", indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : !flat) outs(%e : !flat) attrs = {tag = 1} { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !flat
  %side = linalg.generic #flat ins(%top : !flat) outs(%e : !flat) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !flat
  %bottom = linalg.generic #both ins(%top, %side : !flat, !flat) outs(%e : !flat) {
  ^bb0(%a: i32, %b: i32, %o: i32):
    %sum = arith.addi %a, %b : i32
    linalg.yield %sum : i32
  } -> !flat
  %r = tensor.expand_shape %bottom [[0, 1]] output_shape [4, 9] : !flat into tensor<4x9xi32>
  util.return %r, %side, %side : tensor<4x9xi32>, !flat, !flat
}

// CHECK-LABEL: func @collapse_sinks
// CHECK-NEXT:    %[[INIT:.+]] = tensor.expand_shape %arg1
// CHECK-NEXT:    %[[R:.+]] = linalg.generic {{.*}} ins(%arg0 : tensor<4x9xi32>) outs(%[[INIT]] :
// CHECK:         tensor.collapse_shape %[[R]]
func.func @collapse_sinks(%x: tensor<4x9xi32>, %init: !flat) -> !flat {
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<4x9xi32> into !flat
  %r = linalg.generic #flat ins(%flat : !flat) outs(%init : !flat) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !flat
  return %r : !flat
}

// The counter of the split loop is put together from its pieces, and that of the next loop is renumbered.
// CHECK-LABEL: func @splits_combine
// CHECK:         linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d3, d0, d1, d2)>]
// CHECK-SAME:      outs(%{{.+}} : tensor<5x2x3x6xindex>)
// CHECK:           affine.apply affine_map<()[s0, s1, s2] -> (s0 * 18 + s1 * 6 + s2)>
// CHECK-NEXT:      linalg.index 3
// CHECK:         tensor.collapse_shape {{.*}} into tensor<5x2x18xindex>
// CHECK-NEXT:    tensor.collapse_shape {{.*}} into tensor<5x6x6xindex>
func.func @splits_combine() -> (tensor<5x2x18xindex>, tensor<5x6x6xindex>) {
  %e = tensor.empty() : tensor<5x36xindex>
  %t = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>], iterator_types = ["parallel", "parallel"]}
      outs(%e : tensor<5x36xindex>) {
  ^bb0(%o: index):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %difference = arith.subi %i, %j : index
    linalg.yield %difference : index
  } -> tensor<5x36xindex>
  %a = tensor.expand_shape %t [[0], [1, 2]] output_shape [5, 2, 18] : tensor<5x36xindex> into tensor<5x2x18xindex>
  %b = tensor.expand_shape %t [[0], [1, 2]] output_shape [5, 6, 6] : tensor<5x36xindex> into tensor<5x6x6xindex>
  return %a, %b : tensor<5x2x18xindex>, tensor<5x6x6xindex>
}

// CHECK-LABEL: func @the_earlier_use_wins
// CHECK:         %[[T:.+]] = linalg.generic {{.*}} outs(%{{.+}} : tensor<9x4xi32>)
// CHECK:         %[[FLAT:.+]] = tensor.collapse_shape %[[T]]
// CHECK-NEXT:    %[[OTHER:.+]] = tensor.expand_shape %[[FLAT]] {{.*}} into tensor<4x9xi32>
// CHECK-NEXT:    return %[[T]], %[[OTHER]]
func.func @the_earlier_use_wins(%x: !flat) -> (tensor<9x4xi32>, tensor<4x9xi32>) {
  %t = linalg.generic #flat ins(%x : !flat) outs(%x : !flat) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !flat
  %a = tensor.expand_shape %t [[0, 1]] output_shape [4, 9] : !flat into tensor<4x9xi32>
  %b = tensor.expand_shape %t [[0, 1]] output_shape [9, 4] : !flat into tensor<9x4xi32>
  return %b, %a : tensor<9x4xi32>, tensor<4x9xi32>
}

// CHECK-LABEL: func @scalars_and_two_results
// CHECK:         %[[R:.+]]:2 = linalg.generic {{.*}} ins(%arg0, %arg1 : i32, tensor<i32>)
// CHECK-SAME:      outs(%[[X:[^,]+]], %[[X]] : tensor<4x9xi32>, tensor<4x9xi32>)
// CHECK:         %[[FLAT:.+]] = tensor.collapse_shape %[[R]]#0
// CHECK-NEXT:    return %[[FLAT]], %[[R]]#1
func.func @scalars_and_two_results(%s: i32, %t: tensor<i32>, %x: !flat) -> (!flat, tensor<4x9xi32>) {
  %r:2 = linalg.generic {iterator_types = ["parallel"],
      indexing_maps = [affine_map<(i) -> ()>, affine_map<(i) -> ()>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]}
      ins(%s, %t : i32, tensor<i32>) outs(%x, %x : !flat, !flat) {
  ^bb0(%a: i32, %b: i32, %o: i32, %p: i32):
    %sum = arith.addi %a, %o : i32
    linalg.yield %sum, %b : i32, i32
  } -> (!flat, !flat)
  %grid = tensor.expand_shape %r#1 [[0, 1]] output_shape [4, 9] : !flat into tensor<4x9xi32>
  return %r#0, %grid : !flat, tensor<4x9xi32>
}

// A shared fill does not tie its users together.
// CHECK-LABEL: func @fills_are_made_anew
// CHECK:         %[[FLAT:.+]] = linalg.fill {{.*}} -> tensor<36xi32>
// CHECK-NEXT:    tensor.empty() {scratch} : tensor<4x9xi32>
// CHECK-NEXT:    %[[WIDE:.+]] = linalg.fill {zeros} {{.*}} -> tensor<4x9xi32>
// CHECK-NEXT:    tensor.empty() {scratch} : tensor<9x4xi32>
// CHECK-NEXT:    %[[TALL:.+]] = linalg.fill {zeros} {{.*}} -> tensor<9x4xi32>
// CHECK-NEXT:    return %[[FLAT]], %[[WIDE]], %[[TALL]]
func.func @fills_are_made_anew(%s: i32) -> (!flat, tensor<4x9xi32>, tensor<9x4xi32>) {
  %e = tensor.empty() {scratch} : !flat
  %f = linalg.fill {zeros} ins(%s : i32) outs(%e : !flat) -> !flat
  %a = tensor.expand_shape %f [[0, 1]] output_shape [4, 9] : !flat into tensor<4x9xi32>
  %b = tensor.expand_shape %f [[0, 1]] output_shape [9, 4] : !flat into tensor<9x4xi32>
  return %f, %a, %b : !flat, tensor<4x9xi32>, tensor<9x4xi32>
}

// CHECK-LABEL: func @chains_fold
// CHECK-NEXT:    %[[COARSE:.+]] = tensor.collapse_shape %arg0 {{.*}} into tensor<6x6xi32>
// CHECK-NEXT:    %[[SHARED:.+]] = tensor.collapse_shape %arg0 {{.*}} into tensor<2x18xi32>
// CHECK-NEXT:    %[[OTHER:.+]] = tensor.expand_shape %[[SHARED]] {{.*}} into tensor<2x2x9xi32>
// CHECK-NEXT:    return %arg0, %[[COARSE]], %[[OTHER]]
func.func @chains_fold(%x: tensor<2x3x6xi32>) -> (tensor<2x3x6xi32>, tensor<6x6xi32>, tensor<2x2x9xi32>) {
  %flat = tensor.collapse_shape %x [[0, 1, 2]] : tensor<2x3x6xi32> into !flat
  %same = tensor.expand_shape %flat [[0, 1, 2]] output_shape [2, 3, 6] : !flat into tensor<2x3x6xi32>
  %coarse = tensor.expand_shape %flat [[0, 1]] output_shape [6, 6] : !flat into tensor<6x6xi32>
  %half = tensor.expand_shape %flat [[0, 1]] output_shape [4, 9] : !flat into tensor<4x9xi32>
  %other = tensor.expand_shape %half [[0, 1], [2]] output_shape [2, 2, 9] : tensor<4x9xi32> into tensor<2x2x9xi32>
  %unused = tensor.expand_shape %flat [[0, 1]] output_shape [3, 12] : !flat into tensor<3x12xi32>
  return %same, %coarse, %other : tensor<2x3x6xi32>, tensor<6x6xi32>, tensor<2x2x9xi32>
}
