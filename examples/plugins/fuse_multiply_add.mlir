// RUN: pyopt %s --load-plugin %S/fuse_multiply_add.py --fuse-multiply-add \
// RUN:   --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s
// RUN: pyopt %s --load-plugin %S/fuse_multiply_add.py --fuse-multiply-add=assume-contract \
// RUN:   --verify-numerics=strict | FileCheck %s --check-prefix=ASSUMED

// CHECK-LABEL: func.func @scale_and_shift
// CHECK:       ^bb0(%[[X:.+]]: f32, %[[SCALE:.+]]: f32, %[[SHIFT:.+]]: f32):
// CHECK-NEXT:    %[[FUSED:.+]] = math.fma %[[X]], %[[SCALE]], %[[SHIFT]]
// CHECK-NEXT:    linalg.yield %[[FUSED]]
#each = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>
func.func @scale_and_shift(%x: tensor<?x8xf32>, %scale: tensor<8xf32>, %shift: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %y = linalg.generic {indexing_maps = [#each, #column, #each], iterator_types = ["parallel", "parallel"]}
      ins(%x, %scale : tensor<?x8xf32>, tensor<8xf32>) outs(%shift : tensor<?x8xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32):
    %product = arith.mulf %a, %b fastmath<contract> : f32
    %sum = arith.addf %c, %product fastmath<contract> : f32
    linalg.yield %sum : f32
  } -> tensor<?x8xf32>
  return %y : tensor<?x8xf32>
}

// CHECK-LABEL:   func.func @exact
// CHECK-NOT:       math.fma
// ASSUMED-LABEL: func.func @exact
// ASSUMED-NEXT:    math.fma
func.func @exact(%a: f32, %b: f32, %c: f32) -> f32 {
  %product = arith.mulf %a, %b : f32
  // expected-remark @+1 {{needs fastmath<contract>}}
  %sum = arith.addf %product, %c : f32
  return %sum : f32
}
