// Each function is left exactly as it was, with the reason.
// RUN: pyopt %s -o %t
// RUN: pyopt %s --linalg-fuse-elementwise-ops --remarks --verify-diagnostics | diff %t -

#id = affine_map<(i) -> (i)>
#source = {indexing_maps = [#id], iterator_types = ["parallel"]}
#unary = {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
#sum = {indexing_maps = [#id, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
!t = tensor<6xi32>

func.func @not_elementwise(%x: !t, %s: tensor<i32>, %square: tensor<6x6xi32>, %ok: i1) -> !t {
  // expected-remark @+1 {{not fused: it has a reduction loop}}
  %reduced = linalg.generic #sum ins(%x : !t) outs(%s : tensor<i32>) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> tensor<i32>
  // expected-remark @+1 {{not fused: it has several results}}
  %two:2 = linalg.generic #unary outs(%x, %x : !t, !t) { ^bb0(%o: i32, %p: i32): linalg.yield %p, %o : i32, i32 } -> (!t, !t)
  // expected-remark @+1 {{not fused: the indexing map of its result is not a permutation}}
  %diagonal = linalg.generic {indexing_maps = [#id, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%x : !t) outs(%square : tensor<6x6xi32>) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> tensor<6x6xi32>
  // expected-remark @+1 {{not fused: its body reads its init}}
  %in_place = linalg.generic #source outs(%x : !t) { ^bb0(%o: i32): linalg.yield %o : i32 } -> !t
  // expected-remark @+1 {{not fused: its body may have side effects}}
  %checked = linalg.generic #unary ins(%x : !t) outs(%x : !t) {
  ^bb0(%a: i32, %o: i32):
    cf.assert %ok, "out of range"
    linalg.yield %a : i32
  } -> !t
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> ()>, #id, #id, affine_map<(i) -> (i, 0)>, #id, #id, #id], iterator_types = ["parallel"]}
      ins(%reduced, %two#0, %two#1, %diagonal, %in_place, %checked : tensor<i32>, !t, !t, tensor<6x6xi32>, !t, !t) outs(%x : !t) {
  ^bb0(%a: i32, %b: i32, %c: i32, %d: i32, %e: i32, %f: i32, %o: i32):
    linalg.yield %a : i32
  } -> !t
  return %r : !t
}

func.func @other_uses(%x: !t, %s: i32, %i: index) -> (!t, !t) {
  // expected-remark @+1 {{not fused: its result has a use that is not an input of the same consumer}}
  %returned = linalg.generic #source outs(%x : !t) { ^bb0(%o: i32): linalg.yield %s : i32 } -> !t
  // expected-remark @+1 {{not an input of the same consumer}}
  %init = linalg.generic #source outs(%x : !t) { ^bb0(%o: i32): linalg.yield %s : i32 } -> !t
  // expected-remark @+1 {{not an input of the same consumer}}
  %table = linalg.generic #source outs(%x : !t) { ^bb0(%o: i32): linalg.yield %s : i32 } -> !t
  // expected-remark @+1 {{not fused: its consumer reads it through several indexing maps}}
  %twice = linalg.generic #source outs(%x : !t) { ^bb0(%o: i32): linalg.yield %s : i32 } -> !t
  %r = linalg.generic {indexing_maps = [#id, #id, #id, #id, affine_map<(i) -> (5 - i)>, #id], iterator_types = ["parallel"]}
      ins(%returned, %init, %table, %twice, %twice : !t, !t, !t, !t, !t) outs(%init : !t) {
  ^bb0(%a: i32, %b: i32, %c: i32, %d: i32, %e: i32, %o: i32):
    %v = tensor.extract %table[%i] : !t
    linalg.yield %v : i32
  } -> !t
  return %r, %returned : !t, !t
}

func.func @only_source_of_a_size(%x: !t, %s: i32, %init: tensor<i32>) -> tensor<i32> {
  // expected-remark @+1 {{not fused: nothing else gives loop d0 of its consumer a size}}
  %t = linalg.generic #source outs(%x : !t) { ^bb0(%o: i32): linalg.yield %s : i32 } -> !t
  %r = linalg.generic #sum ins(%t : !t) outs(%init : tensor<i32>) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> tensor<i32>
  return %r : tensor<i32>
}

// The consumer reads one column of a Hankel matrix. Fused, it would read the first 6 of 9 elements by the map (d0).
func.func @wrong_source_of_a_size(%x: tensor<9xi32>, %matrix: tensor<6x4xi32>, %init: !t) -> !t {
  // expected-remark @+1 {{not fused: loop d0 of its consumer would take its size from another dimension}}
  %t = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i + j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<9xi32>) outs(%matrix : tensor<6x4xi32>) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> tensor<6x4xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i, 0)>, #id], iterator_types = ["parallel"]}
      ins(%t : tensor<6x4xi32>) outs(%init : !t) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !t
  return %r : !t
}

// This is valid IR that can never run. Fused, it would not be valid.
func.func @sizes_that_conflict(%x: tensor<4xi32>, %any: tensor<?xi32>, %init: !t) -> !t {
  %t = linalg.generic #unary ins(%x : tensor<4xi32>) outs(%any : tensor<?xi32>) {
  ^bb0(%a: i32, %o: i32):
    linalg.yield %a : i32
  } -> tensor<?xi32>
  // expected-remark @+1 {{not fused: its sizes contradict those of its producers}}
  %r = linalg.generic #unary ins(%t : tensor<?xi32>) outs(%init : !t) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !t
  return %r : !t
}

// Named ops, reshapes and other blocks keep ops apart without a remark.
func.func @silent(%x: !t, %flag: i1) -> !t {
  %named = linalg.add ins(%x, %x : !t, !t) outs(%x : !t) -> !t
  %outside = linalg.generic #unary ins(%named : !t) outs(%x : !t) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !t
  %r = scf.if %flag -> !t {
    %inside = linalg.generic #unary ins(%outside : !t) outs(%x : !t) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !t
    %grid = tensor.expand_shape %inside [[0, 1]] output_shape [2, 3] : !t into tensor<2x3xi32>
    %flat = tensor.collapse_shape %grid [[0, 1]] : tensor<2x3xi32> into !t
    %last = linalg.generic #unary ins(%flat : !t) outs(%x : !t) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !t
    scf.yield %last : !t
  } else {
    scf.yield %x : !t
  }
  return %r : !t
}
