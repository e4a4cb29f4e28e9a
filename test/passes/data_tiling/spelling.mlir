// An older name anywhere in the module decides the spelling, also for a pass that is given one function at a time.
// RUN: pyopt %s --split-input-file --verify-numerics=strict \
// RUN:   -p 'builtin.module(func.func(data-tiling-fusion{intrinsics-m=1 intrinsics-n=1}))' | FileCheck %s

!m = tensor<5x5xf32>

// CHECK-LABEL: @first
// CHECK:       iree_gpu.multi_mma
// CHECK:       iree_linalg_ext.map_scatter
func.func @first(%a: !m) -> !m {
  %0 = linalg.matmul ins(%a, %a : !m, !m) outs(%a : !m) -> !m
  return %0 : !m
}

// CHECK-LABEL: @second
// CHECK:       iree_gpu.multi_mma
func.func @second(%a: !m, %padding: f32) -> !m {
  %0 = iree_linalg_ext.map_gather %a into %a {
  ^bb0(%i: index, %j: index):
    iree_linalg_ext.yield %j, %i, %padding : index, index, f32
  } : !m into !m -> !m
  %1 = linalg.matmul ins(%0, %a : !m, !m) outs(%a : !m) -> !m
  return %1 : !m
}

// -----

!m = tensor<5x5xf32>

// CHECK-LABEL: @another_module
// CHECK:       iree_codegen.inner_tiled
// CHECK:       iree_linalg_ext.map_store
func.func @another_module(%a: !m) -> !m {
  %0 = linalg.matmul ins(%a, %a : !m, !m) outs(%a : !m) -> !m
  return %0 : !m
}
