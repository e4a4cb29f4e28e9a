// Default sizes, later rounds, and the ops that are left once unit loops are folded.
// RUN: pyopt %s --tile-and-fuse --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s
// RUN: pyopt %s --tile-and-fuse="num-iters=1 use-for-all=false" --verify-numerics=strict | FileCheck %s --check-prefix=ONCE

!blocks = tensor<2x2x4x4xf32>

// CHECK-LABEL: func @thirty_two
// CHECK-NEXT:    scf.forall (%{{[^ ]+}}) = (0) to (64) step (32)
func.func @thirty_two(%a: tensor<16x2xf32>, %b: tensor<2x64xf32>, %c: tensor<16x64xf32>, %d: tensor<2x2xf32>)
    -> (tensor<16x64xf32>, tensor<16x2xf32>) {
  %0 = linalg.matmul ins(%a, %b : tensor<16x2xf32>, tensor<2x64xf32>) outs(%c : tensor<16x64xf32>) -> tensor<16x64xf32>
  // expected-remark @+1 {{nothing to tile with default sizes: neither m nor n is a multiple of 32}}
  %1 = linalg.matmul ins(%a, %d : tensor<16x2xf32>, tensor<2x2xf32>) outs(%a : tensor<16x2xf32>) -> tensor<16x2xf32>
  return %0, %1 : tensor<16x64xf32>, tensor<16x2xf32>
}

module attributes {dlti.target_system_spec = #dlti.target_system_spec<
    "GPU" = #dlti.target_device_spec<"tile_size" = 2 : i32>,
    "CPU" = #dlti.target_device_spec<#dlti.dl_entry<"lanes", 8 : i32>, #dlti.dl_entry<"tile_size", 4 : i32>>>} {
  // The index of the lost loop becomes its counter, and the next is renumbered.
  // CHECK-LABEL: func @two_rounds
  // CHECK:         scf.forall (%[[B:.+]]) in (3)
  // CHECK:           scf.forall (%[[I:.+]], %{{.+}}) = (0, 0) to (8, 8) step (4, 4)
  // CHECK:             linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} {{.*}} -> tensor<4x4xi32>
  // CHECK:               %[[LOCAL:.+]] = linalg.index 0
  // CHECK-NEXT:          %[[ROW:.+]] = affine.apply #{{.+}}(%[[I]])[%[[LOCAL]]]
  // CHECK-NEXT:          arith.subi %[[B]], %[[ROW]]
  // ONCE-LABEL:  func @two_rounds
  // ONCE:          scf.for %
  // ONCE-NOT:      scf.for
  // ONCE:            linalg.matmul {{.*}} -> tensor<8x8xi32>
  func.func @two_rounds(%a: tensor<3x8x8xi8>, %c: tensor<3x8x8xi32>) -> tensor<3x8x8xi32> {
    %0 = linalg.batch_matmul {cast = #linalg.type_fn<cast_unsigned>}
        ins(%a, %a : tensor<3x8x8xi8>, tensor<3x8x8xi8>) outs(%c : tensor<3x8x8xi32>) -> tensor<3x8x8xi32>
    %1 = linalg.generic {indexing_maps = [affine_map<(b, i, j) -> (b, i, j)>],
                         iterator_types = ["parallel", "parallel", "parallel"]} outs(%0 : tensor<3x8x8xi32>) {
    ^bb0(%x: i32):
      %b = linalg.index 0 : index
      %i = linalg.index 1 : index
      %place = arith.subi %b, %i : index
      %n = arith.index_cast %place : index to i32
      %sum = arith.addi %x, %n : i32
      linalg.yield %sum : i32
    } -> tensor<3x8x8xi32>
    return %1 : tensor<3x8x8xi32>
  }
}

// CHECK-LABEL: func @blocked
// CHECK:         scf.forall ({{.*}}) in (2, 2)
// CHECK:           linalg.fill {{.*}} -> tensor<4x4xf32>
// CHECK:           linalg.batch_reduce_matmul ins({{.*}} : tensor<3x4x4xf32>, tensor<3x4x4xf32>)
// CHECK:           linalg.tanh {{.*}} -> tensor<4x4xf32>
func.func @blocked(%a: tensor<2x3x4x4xf32>, %c: !blocks, %x: f32) -> !blocks {
  %init = linalg.fill ins(%x : f32) outs(%c : !blocks) -> !blocks
  %0 = linalg.contract indexing_maps = [affine_map<(M, N, m, n, k, K) -> (M, K, m, k)>,
                                        affine_map<(M, N, m, n, k, K) -> (N, K, k, n)>,
                                        affine_map<(M, N, m, n, k, K) -> (M, N, m, n)>]
      ins(%a, %a : tensor<2x3x4x4xf32>, tensor<2x3x4x4xf32>) outs(%init : !blocks) -> !blocks
  %1 = linalg.tanh ins(%0 : !blocks) outs(%0 : !blocks) -> !blocks
  return %1 : !blocks
}

// With channels first, the filter is the left factor.
// CHECK-LABEL: func @pointwise_convolution
// CHECK-NOT:     _shape
// CHECK:         linalg.matmul ins({{.*}} : tensor<6x4xf32>, tensor<4x5xf32>)
func.func @pointwise_convolution(%x: tensor<1x4x3x5xf32>, %w: tensor<6x4x1x1xf32>, %out: tensor<1x6x3x5xf32>)
    -> tensor<1x6x3x5xf32> {
  %0 = linalg.conv_2d_nchw_fchw ins(%x, %w : tensor<1x4x3x5xf32>, tensor<6x4x1x1xf32>)
      outs(%out : tensor<1x6x3x5xf32>) -> tensor<1x6x3x5xf32>
  return %0 : tensor<1x6x3x5xf32>
}
