// RUN: pyopt %s --linalg-fuse-elementwise-ops --verify-numerics=strict | FileCheck %s

#id = affine_map<(i) -> (i)>
!t = tensor<6xf32>

// CHECK-LABEL: @uniform_inputs
// CHECK-NOT:   linalg.fill
// CHECK:       linalg.generic {{.*}} ins(%arg0 : tensor<6xf32>)
// CHECK-NEXT:  ^bb0(%[[X:.+]]: f32, %{{.+}}: f32)
// CHECK-NEXT:    arith.addf %[[X]], %arg1
// CHECK-NEXT:    linalg.yield
func.func @uniform_inputs(%x: !t, %s: f32) -> !t {
  %ones = arith.constant dense<1.0> : !t
  %filled = linalg.fill ins(%s : f32) outs(%x : !t) -> !t
  %r = linalg.generic {indexing_maps = [#id, #id, #id, #id], iterator_types = ["parallel"]}
      ins(%x, %ones, %filled : !t, !t, !t) outs(%x : !t) {
  ^bb0(%a: f32, %one: f32, %b: f32, %o: f32):
    %same = arith.mulf %a, %one : f32
    %sum = arith.addf %same, %b : f32
    linalg.yield %sum : f32
  } -> !t
  return %r : !t
}

// One of the two must stay, to give the loop its size.
// CHECK-LABEL: @size_giver
// CHECK:       linalg.generic {{.*}} ins(%cst : tensor<6xf32>)
func.func @size_giver(%s: f32, %x: !t, %init: tensor<f32>) -> tensor<f32> {
  %twos = arith.constant dense<2.0> : !t
  %filled = linalg.fill ins(%s : f32) outs(%x : !t) -> !t
  %r = linalg.generic {indexing_maps = [#id, #id, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%filled, %twos : !t, !t) outs(%init : tensor<f32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %most = arith.maximumf %a, %b : f32
    %sum = arith.addf %o, %most : f32
    linalg.yield %sum : f32
  } -> tensor<f32>
  return %r : tensor<f32>
}

// CHECK-LABEL: @transposed_constant
// CHECK-NEXT:  arith.constant dense<{{\[}}[0, 3], [1, 4], [2, 5]]>
// CHECK-NEXT:  return
func.func @transposed_constant(%init: tensor<3x2xi16>) -> tensor<3x2xi16> {
  %table = arith.constant dense<[[0, 1, 2], [3, 4, 5]]> : tensor<2x3xi16>
  %r = linalg.transpose ins(%table : tensor<2x3xi16>) outs(%init : tensor<3x2xi16>) permutation = [1, 0]
  return %r : tensor<3x2xi16>
}

// CHECK-LABEL: @unused_result
// CHECK:       linalg.generic
// CHECK-NOT:   linalg.generic
func.func @unused_result(%x: !t) -> !t {
  %two:2 = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]}
      ins(%x : !t) outs(%x, %x : !t, !t) {
  ^bb0(%a: f32, %o: f32, %p: f32):
    %negated = arith.negf %a : f32
    linalg.yield %a, %negated : f32, f32
  } -> (!t, !t)
  %r = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%two#1 : !t) outs(%x : !t) {
  ^bb0(%a: f32, %o: f32):
    %size = math.absf %a : f32
    linalg.yield %size : f32
  } -> !t
  return %r : !t
}

// CHECK-LABEL: @unread_fill
// CHECK-NEXT:  linalg.generic {{.*}} outs(%arg1 :
func.func @unread_fill(%a: tensor<4xf32>, %b: tensor<4xf32>, %x: f32) -> tensor<4xf32> {
  %0 = linalg.fill ins(%x : f32) outs(%b : tensor<4xf32>) -> tensor<4xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<4xf32>) outs(%0 : tensor<4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %2 = arith.negf %in : f32
    linalg.yield %2 : f32
  } -> tensor<4xf32>
  return %1 : tensor<4xf32>
}
