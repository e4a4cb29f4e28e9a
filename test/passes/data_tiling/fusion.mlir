// RUN: pyopt %s --data-tiling-fusion='target=cpu tile-sizes=4,4,4 strategy=gather' --verify-numerics=strict | FileCheck %s --check-prefixes=CHECK,GATHER
// RUN: pyopt %s --data-tiling-fusion='target=cpu tile-sizes=4,4,4 strategy=hoist' --verify-numerics=strict | FileCheck %s --check-prefixes=CHECK,HOIST
// RUN: pyopt %s --data-tiling-fusion='intrinsics-m=1 subgroups-m=1 intrinsics-n=2 subgroups-n=1' --lower-iree-ops --verify-numerics=strict -o %t

!m = tensor<7x7xf32>

// The quotient has NaN in its padding. The first dispatch hands the next its LHS in tiles, padded with zeros again.
// CHECK-LABEL: @two_layers
// CHECK:       %[[HIDDEN:.+]] = flow.dispatch.region -> (tensor<2x2x4x4xf32>)
// CHECK:         %[[ZEROS:.+]] = linalg.fill
// CHECK:         %[[MM:.+]] = linalg.mmt4d
// GATHER:        iree_linalg_ext.map_load %arg2
// HOIST-NOT:     map_load
// CHECK:         %[[QUOTIENT:.+]] = linalg.generic {{.*}} ins(%[[MM]],
// CHECK:         iree_linalg_ext.map_store %[[QUOTIENT]] into %[[ZEROS]]
// CHECK:       linalg.mmt4d ins(%[[HIDDEN]],
func.func @two_layers(%a: !m, %w: !m, %scale: !m) -> !m {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !m
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !m) -> !m
  %0 = linalg.matmul ins(%a, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.div ins(%0, %scale : !m, !m) outs(%empty : !m) -> !m
  %2 = linalg.matmul ins(%1, %w : !m, !m) outs(%zeros : !m) -> !m
  return %2 : !m
}

// An extra operand may keep the garbage in its padding, so with hoist the first product is never made plain.
// CHECK-LABEL: @two_products
// CHECK:       %[[FIRST:.+]] = flow.dispatch.region
// CHECK:         linalg.mmt4d
// HOIST-NEXT:    flow.return
// GATHER:        iree_linalg_ext.map_store
// CHECK:       %[[SECOND:.+]] = linalg.mmt4d
// HOIST:       linalg.generic {{.*}} ins(%[[FIRST]], %[[SECOND]] :
// GATHER:      iree_linalg_ext.map_load %[[FIRST]]
func.func @two_products(%a: !m, %b: !m) -> !m {
  %0 = linalg.matmul ins(%a, %b : !m, !m) outs(%a : !m) -> !m
  %1 = linalg.matmul ins(%b, %a : !m, !m) outs(%b : !m) -> !m
  %2 = linalg.mul ins(%0, %1 : !m, !m) outs(%a : !m) -> !m
  return %2 : !m
}

// CHECK-LABEL: @no_dispatch
// CHECK-NEXT: tensor.collapse_shape
func.func @no_dispatch(%a: !m) -> tensor<49xf32> {
  %0 = tensor.collapse_shape %a [[0, 1]] : !m into tensor<49xf32>
  return %0 : tensor<49xf32>
}
