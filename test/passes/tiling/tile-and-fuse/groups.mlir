// Who joins a nest, and why the others do not.
// RUN: pyopt %s --tile-and-fuse="tile-sizes=4,0 max-depth=2" --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s

!t = tensor<8x8xf32>

// The sizes reach the root through its maps. The fill joins past max-depth, and stays for its other user.
// CHECK-LABEL: func @consumers
// CHECK:         linalg.fill {{.*}} -> tensor<8x8xf32>
// CHECK-NEXT:    %[[NEST:.+]] = scf.forall (%[[I:.+]]) = (0) to (8) step (4)
// CHECK:           %[[FILL:.+]] = linalg.fill {{.*}} -> tensor<4x8xf32>
// CHECK:           %[[PRODUCT:.+]] = linalg.matmul {{.*}} outs(%[[FILL]] :
// CHECK:           %[[TURNED:.+]] = linalg.transpose ins(%[[PRODUCT]] : tensor<4x8xf32>)
// CHECK:           %[[ABS:.+]] = linalg.abs ins(%[[TURNED]] : tensor<8x4xf32>)
// CHECK:           tensor.parallel_insert_slice %[[ABS]] into %{{.+}}[0, %[[I]]] [8, 4]
// CHECK:         linalg.negf ins(%[[NEST]] :
func.func @consumers(%a: !t, %x: f32) -> (!t, !t) {
  %empty = tensor.empty() : !t
  %fill = linalg.fill ins(%x : f32) outs(%empty : !t) -> !t
  %0 = linalg.matmul ins(%a, %a : !t, !t) outs(%fill : !t) -> !t
  %1 = linalg.transpose ins(%0 : !t) outs(%empty : !t) permutation = [1, 0]
  %2 = linalg.abs ins(%1 : !t) outs(%empty : !t) -> !t
  %3 = linalg.negf ins(%2 : !t) outs(%empty : !t) -> !t
  return %3, %fill : !t, !t
}

// Two members share one copy of a producer, which is an anchor itself.
// CHECK-LABEL: func @diamond
// CHECK-NEXT:    scf.forall
// CHECK:           %[[FIRST:.+]] = linalg.matmul
// CHECK:           %[[ABS:.+]] = linalg.abs ins(%[[FIRST]] :
// CHECK-NEXT:      linalg.matmul ins(%[[ABS]], %arg0 : {{.*}} outs(%[[FIRST]] :
// CHECK-NOT:     linalg.
func.func @diamond(%a: !t) -> !t {
  %0 = linalg.matmul ins(%a, %a : !t, !t) outs(%a : !t) -> !t
  %1 = linalg.abs ins(%0 : !t) outs(%a : !t) -> !t
  %2 = linalg.matmul ins(%1, %a : !t, !t) outs(%0 : !t) -> !t
  return %2 : !t
}

// CHECK-LABEL: func @left_out
// CHECK-COUNT-3: linalg.{{.*}} -> tensor<8x8xf32>
// CHECK-NEXT:    scf.forall
// CHECK-COUNT-3:   linalg.{{.*}} -> tensor<4x8xf32>
func.func @left_out(%a: !t) -> (!t, !t) {
  // expected-remark @+1 {{not fused: its depth 3 is above max-depth=2}}
  %far = linalg.abs ins(%a : !t) outs(%a : !t) -> !t
  %0 = linalg.negf ins(%far : !t) outs(%a : !t) -> !t
  %1 = linalg.ceil ins(%0 : !t) outs(%a : !t) -> !t
  // expected-remark @+1 {{not fused: repeated work: the tiles along loop d0}}
  %weights = linalg.floor ins(%a : !t) outs(%a : !t) -> !t
  // expected-remark @+1 {{not fused: it has other users, such as 'func.return'}}
  %shared = linalg.square ins(%a : !t) outs(%a : !t) -> !t
  %2 = linalg.matmul ins(%1, %weights : !t, !t) outs(%shared : !t) -> !t
  return %2, %shared : !t, !t
}

// CHECK-LABEL: func @different_slices
// CHECK-NEXT:    linalg.abs
func.func @different_slices(%a: !t) -> !t {
  // expected-remark @+1 {{not fused: repeated work: its users need different slices}}
  %0 = linalg.abs ins(%a : !t) outs(%a : !t) -> !t
  %1 = linalg.matmul ins(%0, %0 : !t, !t) outs(%a : !t) -> !t
  return %1 : !t
}

// CHECK-LABEL: func @overlapping_windows
// CHECK-NEXT:    linalg.abs
func.func @overlapping_windows(%x: tensor<10xf32>, %w: tensor<3x8xf32>, %out: !t) -> !t {
  // expected-remark @+1 {{not fused: repeated work}}
  %0 = linalg.abs ins(%x : tensor<10xf32>) outs(%x : tensor<10xf32>) -> tensor<10xf32>
  %1 = linalg.generic {
      indexing_maps = [affine_map<(i, f, k) -> (i + k)>, affine_map<(i, f, k) -> (k, f)>, affine_map<(i, f, k) -> (i, f)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%0, %w : tensor<10xf32>, tensor<3x8xf32>) outs(%out : !t) {
  ^bb0(%p: f32, %q: f32, %acc: f32):
    %product = arith.mulf %q, %p : f32
    %sum = arith.addf %product, %acc : f32
    linalg.yield %sum : f32
  } -> !t
  return %1 : !t
}

// CHECK-LABEL: func @no_anchor
// CHECK-NOT:     scf.
func.func @no_anchor(%a: !t, %v: tensor<8xf32>) -> tensor<8xf32> {
  %0 = linalg.matvec ins(%a, %v : !t, tensor<8xf32>) outs(%v : tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}
