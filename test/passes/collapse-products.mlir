// RUN: pyopt %s --linalg-collapse-products --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s

!x = tensor<2x3x5xf32>
!w = tensor<5x4xf32>
!y = tensor<2x3x4xf32>
#all = affine_map<(b, m, n) -> (b, m, n)>

// The weights come first and there are two M loops. The bias is added before the result is expanded.
// CHECK-LABEL: func @linear
// CHECK:         ins(%{{.+}}, %arg1 : tensor<6x5xf32>, tensor<5x4xf32>)
// CHECK:         linalg.generic {{.*}} : tensor<6x4xf32>, tensor<4xf32>)
// CHECK:         %[[RESULT:.+]] = tensor.expand_shape
// CHECK-NEXT:    return %[[RESULT]]
func.func @linear(%x: !x, %w: !w, %bias: tensor<4xf32>, %out: !y) -> !y {
  %0 = linalg.generic {
    indexing_maps = [affine_map<(b, m, n, k) -> (k, n)>, affine_map<(b, m, n, k) -> (b, m, k)>, affine_map<(b, m, n, k) -> (b, m, n)>],
    iterator_types = ["parallel", "parallel", "parallel", "reduction"]
  } ins(%w, %x : !w, !x) outs(%out : !y) {
  ^bb0(%a: f32, %b: f32, %c: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.addf %c, %p : f32
    linalg.yield %s : f32
  } -> !y
  %1 = linalg.generic {indexing_maps = [#all, affine_map<(b, m, n) -> (n)>, #all], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%0, %bias : !y, tensor<4xf32>) outs(%out : !y) {
  ^bb0(%a: f32, %b: f32, %c: f32):
    %s = arith.subf %a, %b : f32
    linalg.yield %s : f32
  } -> !y
  return %1 : !y
}

// CHECK-LABEL: func @needs_the_finer_shape
// CHECK:         tensor.expand_shape
// CHECK:         linalg.generic
func.func @needs_the_finer_shape(%x: tensor<6x5xf32>, %w: !w, %c: tensor<6x4xf32>, %scale: tensor<3xf32>, %out: !y) -> !y {
  %0 = linalg.matmul ins(%x, %w : tensor<6x5xf32>, !w) outs(%c : tensor<6x4xf32>) -> tensor<6x4xf32>
  %1 = tensor.expand_shape %0 [[0, 1], [2]] output_shape [2, 3, 4] : tensor<6x4xf32> into !y
  // expected-remark @+1 {{has only some of the loops that would merge}}
  %2 = linalg.generic {indexing_maps = [#all, affine_map<(b, m, n) -> (m)>, #all], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%1, %scale : !y, tensor<3xf32>) outs(%out : !y) {
  ^bb0(%a: f32, %b: f32, %old: f32):
    %s = arith.mulf %a, %b : f32
    linalg.yield %s : f32
  } -> !y
  return %2 : !y
}
