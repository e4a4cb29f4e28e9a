// A vector is multiplied as a matrix with one row or column.
// RUN: pyopt %s --set-encoding --mlir-print-local-scope | FileCheck %s --check-prefix=ENCODED
// RUN: pyopt %s --data-tiling-fusion='target=cpu tile-sizes=4,8,2 strategy=gather' --remarks --verify-diagnostics \
// RUN:   --verify-numerics=strict | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: pyopt %s --data-tiling-fusion='subgroups-m=1 intrinsics-n=1' --remarks --verify-diagnostics \
// RUN:   --verify-numerics=strict | FileCheck %s --check-prefixes=CHECK,GPU

// ENCODED: linalg.matvec ins({{.*}} iteration_sizes = [10, 7]
// CHECK-LABEL: @matvec_and_bias
// CPU:   %[[MMA:.+]] = linalg.mmt4d ins({{.*}} : tensor<3x4x4x2xf32>, tensor<1x4x1x2xf32>) outs({{.*}} : tensor<3x1x4x1xf32>)
// GPU:   %[[MMA:.+]] = iree_codegen.inner_tiled {{.*}}_F32, intrinsics_m = 4, intrinsics_k = 4,
// CHECK: %[[SUM:.+]] = linalg.generic {{.*}} ins(%[[MMA]],
// CHECK: map_store %[[SUM]]
func.func @matvec_and_bias(%a: tensor<10x7xf32>, %x: tensor<7xf32>, %y: tensor<10xf32>) -> tensor<10xf32> {
  %0 = linalg.matvec ins(%a, %x : tensor<10x7xf32>, tensor<7xf32>) outs(%y : tensor<10xf32>) -> tensor<10xf32>
  %1 = linalg.add ins(%0, %y : tensor<10xf32>, tensor<10xf32>) outs(%y : tensor<10xf32>) -> tensor<10xf32>
  return %1 : tensor<10xf32>
}

// ENCODED: linalg.vecmat ins({{.*}} iteration_sizes = [?, ?]
// CHECK-LABEL: @dynamic_vecmat
// CPU: linalg.mmt4d ins({{.*}} : tensor<1x?x1x2xi8>, tensor<?x?x8x2xi8>) outs({{.*}} : tensor<1x?x1x8xi32>)
// GPU: inner_tiled {{.*}}_I8, subgroups_n = 2, intrinsics_k = 2,
func.func @dynamic_vecmat(%x: tensor<?xi8>, %a: tensor<?x?xi8>, %y: tensor<?xi32>) -> tensor<?xi32> {
  %0 = linalg.vecmat ins(%x, %a : tensor<?xi8>, tensor<?x?xi8>) outs(%y : tensor<?xi32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// The scale lacks a dimension of the product, so it does not get the added one either.
// CHECK-LABEL: @batch
// CPU: linalg.batch_mmt4d
// CPU: linalg.generic {{.*}} : tensor<2x2x1x4x1xf32>, tensor<2x4xf32>)
// GPU: inner_tiled
func.func @batch(%a: tensor<2x5x3xf32>, %x: tensor<2x3xf32>, %y: tensor<2x5xf32>, %scale: tensor<5xf32>) -> tensor<2x5xf32> {
  %0 = linalg.batch_matvec ins(%a, %x : tensor<2x5x3xf32>, tensor<2x3xf32>) outs(%y : tensor<2x5xf32>) -> tensor<2x5xf32>
  %1 = linalg.elementwise kind=#linalg.elementwise_kind<mul>
      indexing_maps = [affine_map<(b, m) -> (b, m)>, affine_map<(b, m) -> (m)>, affine_map<(b, m) -> (b, m)>]
      ins(%0, %scale : tensor<2x5xf32>, tensor<5xf32>) outs(%y : tensor<2x5xf32>) -> tensor<2x5xf32>
  return %1 : tensor<2x5xf32>
}
