// RUN: pyopt %s --lower-iree-ops --split-input-file --verify-diagnostics --verify-numerics=strict --mlir-print-local-scope | FileCheck %s

// CHECK-NOT:  util.global
// CHECK:      func.func private @weights() -> tensor<2xf32> {
// CHECK-NEXT:   arith.constant dense<[1.000000e+00, 2.000000e+00]>
// CHECK:      func.func public @main(%arg0: tensor<2xf32>) -> tensor<2xf32> {
// CHECK-NEXT:   %0 = call @weights()
// CHECK-NEXT:   %1 = arith.addf %arg0, %0 : tensor<2xf32>
// CHECK-NEXT:   return %1
!encoded = tensor<2xf32, #iree_encoding.testing<>>
util.global private @w = dense<[1.0, 2.0]> : tensor<2xf32>
util.func private @weights() -> tensor<2xf32> {
  %0 = util.global.load @w : tensor<2xf32>
  util.return %0 : tensor<2xf32>
}
util.func public @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %w = util.call @weights() : () -> tensor<2xf32>
  %r = flow.dispatch.region -> (tensor<2xf32>) {
    %0 = iree_encoding.set_encoding %x : tensor<2xf32> -> !encoded
    %1 = iree_encoding.set_encoding %w : tensor<2xf32> -> !encoded
    %2 = arith.addf %0, %1 {lowering_config = #iree_gpu.derived_thread_config} : !encoded
    %3 = iree_encoding.unset_encoding %2 : !encoded -> tensor<2xf32>
    flow.return %3 : tensor<2xf32>
  }
  util.return %r : tensor<2xf32>
}

// -----

#maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
!acc = tensor<1x2x4x16x4xi32>

// The RHS of the first product is not interleaved.
// CHECK-LABEL: @products
// CHECK: linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> (d0, d5, d6, d2 * 4 + d4, d7, d8)>,
// CHECK-SAME: -> (d1, d5, d7, d6, d3, d8)>
// CHECK: arith.extsi
// CHECK: linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> (d0, d5, d6, d2, d4, d7, d8)>,
func.func @products(%a: tensor<1x3x4x16x2x8xi8>, %b: tensor<2x3x2x4x16x8xi8>, %c: !acc,
                    %old_a: tensor<1x3x4x4x4x2x8xi8>, %old_b: tensor<2x3x4x16x2x8xi8>) -> !acc {
  %0 = iree_codegen.inner_tiled ins(%a, %b) outs(%c) <indexing_maps = #maps,
      iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>],
      kind = #iree_gpu.data_tiled_mma_layout<intrinsic = MFMA_I32_16x16x32_I8, intrinsics_k = 2, operands_interleaving_intrinsics_k = [0]>,
      semantics = #iree_gpu.mma_semantics<distributed = false, opaque = false>>
      : tensor<1x3x4x16x2x8xi8>, tensor<2x3x2x4x16x8xi8> into !acc
  %1 = iree_gpu.multi_mma %old_a, %old_b, %0 {indexing_maps = #maps,
      iterator_types = [#iree_gpu.iterator_type<parallel>, #iree_gpu.iterator_type<parallel>, #iree_gpu.iterator_type<reduction>],
      kind = #iree_gpu.data_tiled_mma_layout<intrinsic = MFMA_I32_16x16x32_I8, intrinsics_k = 2>}
      : tensor<1x3x4x4x4x2x8xi8>, tensor<2x3x4x16x2x8xi8> into !acc
  return %1 : !acc
}

// CHECK-LABEL: @mapped_copies
// CHECK:      linalg.generic
// CHECK:        scf.if
// CHECK-NEXT:     tensor.extract %arg0
// CHECK:      %[[BUFFER:.+]] = memref.alloc
// CHECK-NEXT: bufferization.materialize_in_destination %arg1 in writable %[[BUFFER]]
// CHECK:      scf.for
// CHECK:        scf.if
// CHECK:          memref.store %{{.*}}, %[[BUFFER]]
// CHECK:      bufferization.to_tensor %[[BUFFER]]
// CHECK:          memref.store %{{.*}}, %arg2
func.func @mapped_copies(%x: tensor<4xf32>, %y: tensor<7xf32>, %buffer: memref<7xf32>, %padding: f32) -> tensor<7xf32> {
  %c2 = arith.constant 2 : index
  %0 = iree_linalg_ext.map_load %x into %y {
  ^bb0(%i: index):
    %from = arith.subi %i, %c2 : index
    iree_linalg_ext.yield %from, %padding : index, f32
  } : tensor<4xf32> into tensor<7xf32> -> tensor<7xf32>
  %1 = iree_linalg_ext.map_scatter %0 into %y {
  ^bb0(%i: index):
    %to = arith.subi %i, %c2 : index
    %keep = arith.cmpi sge, %i, %c2 : index
    iree_linalg_ext.yield %to, %keep : index, i1
  } : tensor<7xf32> into tensor<7xf32> -> tensor<7xf32>
  iree_linalg_ext.map_store %0 into %buffer {
  ^bb0(%i: index):
    %keep = arith.cmpi ne, %i, %c2 : index
    iree_linalg_ext.yield %i, %keep : index, i1
  } : tensor<7xf32> into memref<7xf32>
  return %1 : tensor<7xf32>
}

// -----

util.global private mutable @counter = 0 : i32
util.func @mutable() -> i32 {
  // expected-error @+1 {{cannot lower 'util.global.load': @counter is mutable}}
  %0 = util.global.load @counter : i32
  util.return %0 : i32
}

// -----

util.func @barrier(%x: i32) -> i32 {
  // expected-error @+1 {{cannot lower 'util.optimization_barrier': it has no upstream form}}
  %0 = util.optimization_barrier %x : i32
  util.return %0 : i32
}

// -----

// CHECK:      module @hints attributes {demo.kept} {
// CHECK:        scf.forall
// CHECK-NEXT:     memref.store
// CHECK-NEXT:   }{{$}}
module @hints attributes {demo.kept, hal.executable.target = #hal.executable.target<"rocm", "rocm-hsaco-fb">} {
  func.func @mapped(%buffer: memref<4xf32>, %x: f32) {
    scf.forall (%i) in (4) {
      memref.store %x, %buffer[%i] : memref<4xf32>
    } {mapping = [#iree_codegen.workgroup_mapping<x>]}
    return
  }
}

// -----

// expected-error @+1 {{cannot lower 'func.func': the type '(!hal.buffer) -> ()' has no upstream form}}
func.func private @takes_a_buffer(!hal.buffer)
