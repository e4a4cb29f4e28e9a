// RUN: pyopt %s --mlir-print-local-scope | FileCheck %s
// RUN: pyopt %s --mlir-print-op-generic | pyopt --mlir-print-local-scope | FileCheck %s
// RUN: pyopt %s | pyopt --mlir-print-local-scope | FileCheck %s

// CHECK:      util.global private mutable @state {note} : tensor<?xf32> = dense<1.000000e+00> : tensor<2xf32>
// CHECK-NEXT: util.global @count = 4 : i32
// CHECK-NEXT: util.global private @late <inlining_policy = #util.inline.never> {note} : i32
// CHECK-NEXT: util.initializer {
util.global private mutable @state {note} : tensor<?xf32> = dense<1.0> : tensor<2xf32>
util.global @count : i32 = 4 : i32
util.global private @late <inlining_policy = #util.inline.never> {note} : i32
util.initializer {
  // CHECK-NEXT: %count = util.global.load immutable @count : i32
  // CHECK-NEXT: util.global.store %count, @late : i32
  %0 = util.global.load immutable @count : i32
  util.global.store %0, @late : i32
  util.return
}

// CHECK: util.func private @tied(%arg0: tensor<4xf32>, %arg1: i32) -> (%arg0 {a.b}, %arg1 as i64, i32)
util.func private @tied(%x: tensor<4xf32>, %n: i32) -> (%x {a.b}, %n as i64, i32)

// CHECK: util.func public @hints(%arg0: tensor<4xf32>, %arg1: index) -> (index, i32) {
util.func public @hints(%x: tensor<4xf32>, %n: index) -> index, i32 {
  // CHECK-NEXT: %0 = util.unfoldable_constant 3 : i32
  // CHECK-NEXT: %1:3 = util.call @tied(%arg0, %0) : (tensor<4xf32>, i32) -> (%arg0, %0 as i64, i32)
  // CHECK-NEXT: %2:2 = util.assume.int %arg1[<umin = 1, udiv = 2>, <>], %0<umax = 3> : index, i32
  // CHECK-NEXT: %3:2 = util.optimization_barrier %2#0, %2#1 : index, i32
  %c = util.unfoldable_constant 3 : i32
  %r:3 = util.call @tied(%x, %c) : (tensor<4xf32>, i32) -> (%x, %c as i64, i32)
  %a:2 = util.assume.int %n[<udiv = 2, umin = 1>, <>], %c[<umax = 3>] : index, i32
  %b:2 = util.optimization_barrier %a#0, %a#1 : index, i32
  util.return %b#0, %b#1 : index, i32
}

#mk = affine_map<(m, n, k) -> (m, k)>
#nk = affine_map<(m, n, k) -> (n, k)>
#mn = affine_map<(m, n, k) -> (m, n)>
#row = #iree_encoding.encoding<operand_index = 2 : index, op_type = matmul, element_types = [f16, f16, f32],
    user_indexing_maps = [#mk, #nk, [#mn, affine_map<(m, n) -> (m)>]], iteration_sizes = [?, 24, 8]>

// CHECK-LABEL: @encodings
func.func @encodings(%x: tensor<?xf32>, %m: index) -> tensor<?xf32> {
  // CHECK-NEXT: flow.dispatch.region -> (tensor<?xf32>{%arg1}) {
  // CHECK-NEXT:   set_encoding %arg0 encoding_dims{%arg1} : tensor<?xf32> -> tensor<?xf32, #iree_encoding.encoding<operand_index = 2 : index, op_type = matmul, element_types = [f16, f16, f32],
  // CHECK-SAME:     [affine_map<(d0, d1, d2) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>]], iteration_sizes = [?, 24, 8]>>
  // CHECK-NEXT:   unset_encoding %1 : {{.*}} -> tensor<?xf32>{%arg1}
  %r = flow.dispatch.region[] -> (tensor<?xf32>{%m}) {
    %0 = iree_encoding.set_encoding %x encoding_dims{%m} : tensor<?xf32> -> tensor<?xf32, #row>
    %1 = iree_encoding.unset_encoding %0 : tensor<?xf32, #row> -> tensor<?xf32>{%m}
    flow.return %1 : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @products
func.func @products(%a: tensor<1x3x4x16x2xf32>, %old: tensor<1x3x4x4x4x2xf32>, %c: tensor<1x1x4x16x4xf32>) {
  // Properties in braces are printed in angle brackets, and counts of 1 are left out.
  // CHECK-NEXT: iree_codegen.inner_tiled ins(%arg0, %arg0) outs(%arg2) <indexing_maps = [
  // CHECK-SAME:   layout<intrinsic = MFMA_F32_16x16x4_F32, intrinsics_k = 2, operands_interleaving_intrinsics_k = [0, 1]>,
  // CHECK-SAME:   opaque = false>> : tensor<1x3x4x16x2xf32>, tensor<1x3x4x16x2xf32> into tensor<1x1x4x16x4xf32>
  %0 = iree_codegen.inner_tiled ins(%a, %a) outs(%c) {indexing_maps = [#mk, #nk, #mn],
      iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>],
      kind = #iree_gpu.data_tiled_mma_layout<intrinsic = MFMA_F32_16x16x4_F32, intrinsics_m = 1, intrinsics_k = 2, operands_interleaving_intrinsics_k = [0, 1]>,
      semantics = #iree_gpu.mma_semantics<distributed = false, opaque = false>}
      : tensor<1x3x4x16x2xf32>, tensor<1x3x4x16x2xf32> into tensor<1x1x4x16x4xf32>
  // CHECK-NEXT: iree_gpu.multi_mma %arg1, %arg0, %0 {indexing_maps = [{{.*}}#iree_gpu.iterator_type<reduction>], kind =
  %1 = iree_gpu.multi_mma %old, %a, %0 {indexing_maps = [#mk, #nk, #mn],
      iterator_types = [#iree_gpu.iterator_type<parallel>, #iree_gpu.iterator_type<parallel>, #iree_gpu.iterator_type<reduction>],
      kind = #iree_gpu.data_tiled_mma_layout<intrinsic = MFMA_F32_16x16x4_F32, intrinsics_k = 2>}
      : tensor<1x3x4x4x4x2xf32>, tensor<1x3x4x16x2xf32> into tensor<1x1x4x16x4xf32>
  return
}

// CHECK-LABEL: @mapped_copies
func.func @mapped_copies(%x: tensor<4xf32>, %buffer: memref<4xf32>, %padding: f32, %mask: i1) {
  // CHECK-NEXT: iree_linalg_ext.map_gather %arg0 into %arg0 {
  // CHECK:      } : tensor<4xf32> into tensor<4xf32> -> tensor<4xf32>
  %0 = iree_linalg_ext.map_gather %x into %x {
  ^bb0(%i: index):
    iree_linalg_ext.yield %i, %padding : index, f32
  } : tensor<4xf32> into tensor<4xf32> -> tensor<4xf32>
  // CHECK-NEXT: iree_linalg_ext.map_store %0 into %arg1 {
  // CHECK:      } : tensor<4xf32> into memref<4xf32>
  iree_linalg_ext.map_store %0 into %buffer {
  ^bb0(%i: index):
    iree_linalg_ext.yield %i, %mask : index, i1
  } : tensor<4xf32> into memref<4xf32>
  return
}
