// Each function is left exactly as it was, with one remark for each op and reason.
// RUN: pyopt %s -o %t
// RUN: pyopt %s --bubble-expand-shape --remarks --verify-diagnostics | diff %t -

#id = affine_map<(i) -> (i)>
#flat = {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
#grid = {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
#rows = {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
!flat = tensor<12xi32>
!grid = tensor<3x4xi32>
!any = tensor<?xi32>

func.func @named(%x: !grid) -> tensor<2x6xi32> {
  %flat = tensor.collapse_shape %x [[0, 1]] : !grid into !flat
  // expected-remark @+1 {{reshape not moved: named op: --linalg-generalize-named-ops makes linalg.add a generic}}
  %t = linalg.add ins(%flat, %flat : !flat, !flat) outs(%flat : !flat) -> !flat
  %r = tensor.expand_shape %t [[0, 1]] output_shape [2, 6] : !flat into tensor<2x6xi32>
  return %r : tensor<2x6xi32>
}

func.func @reduction(%x: tensor<12x5xi32>, %init: !flat) -> !grid {
  // expected-remark @+1 {{reshape not moved: reduction: see the option}}
  %t = linalg.generic #rows ins(%x : tensor<12x5xi32>) outs(%init : !flat) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !flat
  %r = tensor.expand_shape %t [[0, 1]] output_shape [3, 4] : !flat into !grid
  return %r : !grid
}

func.func @maps(%square: tensor<12x12xi32>, %init: !flat) -> (!grid, !grid) {
  // expected-remark @+1 {{reshape not moved: indexing map: (d0) -> (d0, d0)}}
  %diagonal = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, #id], iterator_types = ["parallel"]}
      ins(%square : tensor<12x12xi32>) outs(%init : !flat) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !flat
  // expected-remark @+1 {{reshape not moved: indexing map: (d0) -> (0, d0)}}
  %row = linalg.generic {indexing_maps = [affine_map<(i) -> (0, i)>, #id], iterator_types = ["parallel"]}
      ins(%square : tensor<12x12xi32>) outs(%init : !flat) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !flat
  %a = tensor.expand_shape %diagonal [[0, 1]] output_shape [3, 4] : !flat into !grid
  %b = tensor.expand_shape %row [[0, 1]] output_shape [3, 4] : !flat into !grid
  return %a, %b : !grid, !grid
}

func.func @static_and_dynamic(%x: !any, %init: !flat) -> !grid {
  // expected-remark @+1 {{reshape not moved: static and dynamic}}
  %t = linalg.generic #flat ins(%x : !any) outs(%init : !flat) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !flat
  %r = tensor.expand_shape %t [[0, 1]] output_shape [3, 4] : !flat into !grid
  return %r : !grid
}

func.func @changed_dimensions(%long: tensor<20xi32>, %half: tensor<6xi32>, %value: i32) -> (!grid, !grid, !grid) {
  // expected-remark @+1 {{reshape not moved: changes this dimension}}
  %slice = tensor.extract_slice %long[4] [12] [1] : tensor<20xi32> to !flat
  // expected-remark @+1 {{reshape not moved: changes this dimension}}
  %concat = tensor.concat dim(0) %half, %half : (tensor<6xi32>, tensor<6xi32>) -> !flat
  // expected-remark @+1 {{reshape not moved: changes this dimension}}
  %pad = tensor.pad %half low[0] high[6] { ^bb0(%i: index): tensor.yield %value : i32 } : tensor<6xi32> to !flat
  %a = tensor.expand_shape %slice [[0, 1]] output_shape [3, 4] : !flat into !grid
  %b = tensor.expand_shape %concat [[0, 1]] output_shape [3, 4] : !flat into !grid
  %c = tensor.expand_shape %pad [[0, 1]] output_shape [3, 4] : !flat into !grid
  return %a, %b, %c : !grid, !grid, !grid
}

func.func @conflict(%x: !grid) -> tensor<4x3xi32> {
  // expected-remark @+1 {{reshape not moved: conflicting split}}
  %t = linalg.generic #grid ins(%x : !grid) outs(%x : !grid) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !grid
  %flat = tensor.collapse_shape %t [[0, 1]] : !grid into !flat
  %r = tensor.expand_shape %flat [[0, 1]] output_shape [4, 3] : !flat into tensor<4x3xi32>
  return %r : tensor<4x3xi32>
}

func.func @only_source_of_a_loop(%x: !flat) -> !flat {
  %t = linalg.generic #flat ins(%x : !flat) outs(%x : !flat) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !flat
  %column = tensor.expand_shape %t [[0, 1]] output_shape [12, 1] : !flat into tensor<12x1xi32>
  // expected-remark @+1 {{reshape not moved: unit dimension}}
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "parallel"]}
      ins(%column : tensor<12x1xi32>) outs(%t : !flat) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !flat
  return %r : !flat
}

func.func @two_dynamic_pieces(%x: !any, %n: index) -> tensor<?x?xi32> {
  %t = linalg.generic #flat ins(%x : !any) outs(%x : !any) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !any
  // expected-remark @+1 {{reshape not moved: dynamic sizes: the expanded type has more of them}}
  %r = tensor.expand_shape %t [[0, 1]] output_shape [%n, %n] : !any into tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

func.func @twice_its_own_size(%x: !any, %n: index) -> !any {
  // expected-remark @+1 {{reshape not moved: dynamic sizes: their ratios contradict each other}}
  %pairs = tensor.expand_shape %x [[0, 1]] output_shape [%n, 2] : !any into tensor<?x2xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "parallel"]}
      ins(%pairs : tensor<?x2xi32>) outs(%x : !any) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !any
  return %r : !any
}

!encoded = tensor<12xi32, "packed">
!none = tensor<0xi32>

// Encodings, tensors with no elements, arguments and calls stop a reshape without a remark.
func.func @silent(%x: !encoded, %none: !none, %grid: !grid) -> (tensor<3x4xi32, "packed">, tensor<0x4xi32>, !flat) {
  %t = linalg.generic #flat ins(%x : !encoded) outs(%x : !encoded) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !encoded
  %a = tensor.expand_shape %t [[0, 1]] output_shape [3, 4] : !encoded into tensor<3x4xi32, "packed">
  %u = linalg.generic #flat ins(%none : !none) outs(%none : !none) { ^bb0(%v: i32, %o: i32): linalg.yield %v : i32 } -> !none
  %b = tensor.expand_shape %u [[0, 1]] output_shape [0, 4] : !none into tensor<0x4xi32>
  %flat = tensor.collapse_shape %grid [[0, 1]] : !grid into !flat
  %c = call @only_source_of_a_loop(%flat) : (!flat) -> !flat
  return %a, %b, %c : tensor<3x4xi32, "packed">, tensor<0x4xi32>, !flat
}

func.func @dynamic_unit_dimension(%x: tensor<i32>, %one: index) -> tensor<i32> {
  // expected-remark @+1 {{reshape not moved: dynamic sizes}}
  %any = tensor.expand_shape %x [] output_shape [%one] : tensor<i32> into !any
  // expected-remark @+1 {{reshape not moved: dynamic sizes}}
  %r = tensor.collapse_shape %any [] : !any into tensor<i32>
  return %r : tensor<i32>
}
