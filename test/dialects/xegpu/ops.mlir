// RUN: pyopt %s --split-input-file | FileCheck %s --strict-whitespace
// RUN: pyopt %s --split-input-file --mlir-print-op-generic | pyopt --split-input-file | FileCheck %s --strict-whitespace

// CHECK: func.func private @types(!xegpu.tensor_desc<8x16xf32>, !xegpu.tensor_desc<16xf32, #xegpu.block_tdesc_attr<memory_space =  slm, array_length = 2 : i64, boundary_check = false>, #xegpu.layout<lane_layout = [16]>>)
func.func private @types(!xegpu.tensor_desc<8x16xf32, #xegpu.block_tdesc_attr<>>, !xegpu.tensor_desc<16xf32, #xegpu.block_tdesc_attr<boundary_check = false, array_length = 2, memory_space = slm>, #xegpu.layout<lane_layout = [16]>>)

// -----

// CHECK: func.func private @more_types(!xegpu.tensor_desc<16x2xf32, #xegpu.scatter_tdesc_attr<chunk_size = 2 : i64>>, !xegpu.mem_desc<16x16xf32, #xegpu.mem_layout<block = [8, 8], stride = [1, 16]>>)
func.func private @more_types(!xegpu.tensor_desc<16x2xf32, #xegpu.scatter_tdesc_attr<chunk_size = 2>>, !xegpu.mem_desc<16x16xf32, #xegpu.mem_layout<stride = [1, 16], block = [8, 8]>>)

// -----

// CHECK: func.func private @layouts() attributes {a = #xegpu.layout<sg_layout = [2, 2], sg_data = [16, 16], inst_data = [8, 16], lane_layout = [2, 8], lane_data = [1, 2], order = [0, 1]>, b = #xegpu.slice<#xegpu.slice<#xegpu.layout<lane_layout = [1, 1, 16]>, dims = [0]>, dims = [1]>, c = #xegpu.range<[0 : i64, 32 : i64]>}
func.func private @layouts() attributes {a = #xegpu.layout<order = [0, 1], lane_data = [1, 2], lane_layout = [2, 8], inst_data = [8, 16], sg_data = [16, 16], sg_layout = [2, 2]>, b = #xegpu.slice<#xegpu.slice<#xegpu.layout<lane_layout = [1, 1, 16]>, dims = [0]>, dims = [1]>, c = #xegpu.range<[0, 32]>}

// -----

// CHECK: %0 = xegpu.create_nd_tdesc %arg0 : memref<8x16xf32> -> !xegpu.tensor_desc<8x16xf32>
// CHECK: %1 = xegpu.create_nd_tdesc %arg1[0, %arg2], shape : [%arg2, 64], strides : [64, 1] : i64 -> !xegpu.tensor_desc<4x16xf16>
// CHECK: %2 = xegpu.update_nd_offset %1, [%arg2, 16] : !xegpu.tensor_desc<4x16xf16>
func.func @descriptors(%m: memref<8x16xf32>, %p: i64, %i: index) {
  %a = xegpu.create_nd_tdesc %m : memref<8x16xf32> -> !xegpu.tensor_desc<8x16xf32>
  %b = xegpu.create_nd_tdesc %p[0, %i], shape: [%i, 64], strides: [64, 1] : i64 -> !xegpu.tensor_desc<4x16xf16>
  %c = xegpu.update_nd_offset %b, [%i, 16] : !xegpu.tensor_desc<4x16xf16>
  return
}

// -----

// CHECK: xegpu.prefetch_nd %arg0[0, %arg1] <{l1_hint = #xegpu.cache_hint<streaming>}> : !xegpu.tensor_desc<8x16xf16>
// CHECK: %0 = xegpu.load_nd %arg0  : !xegpu.tensor_desc<8x16xf16> -> vector<8x16xf16>
// CHECK: %1 = xegpu.load_nd %arg0[%arg1, 0] <{packed}> {note} : !xegpu.tensor_desc<8x16xf16> -> vector<4x16x2xf16>
// CHECK: %2 = xegpu.load_nd %arg0[0, 0] <{transpose = array<i64: 1, 0>}> : !xegpu.tensor_desc<8x16xf16> -> vector<16x8xf16>
// CHECK: %3 = xegpu.load_nd %arg0[0, 0]  : !xegpu.tensor_desc<8x16xf16> -> vector<8xf16>
// CHECK: xegpu.store_nd %0, %arg0[1, 2] <{l2_hint = #xegpu.cache_hint<write_back>}> : vector<8x16xf16>, !xegpu.tensor_desc<8x16xf16>
// CHECK: xegpu.store_nd %3, %arg0  : vector<8xf16>, !xegpu.tensor_desc<8x16xf16>
func.func @blocks(%t: !xegpu.tensor_desc<8x16xf16>, %i: index) {
  xegpu.prefetch_nd %t[0, %i] <{l1_hint = #xegpu.cache_hint<streaming>}> : !xegpu.tensor_desc<8x16xf16>
  %a = xegpu.load_nd %t : !xegpu.tensor_desc<8x16xf16> -> vector<8x16xf16>
  %b = xegpu.load_nd %t[%i, 0] {packed, note} : !xegpu.tensor_desc<8x16xf16> -> vector<4x16x2xf16>
  %c = xegpu.load_nd %t[0, 0] <{transpose = array<i64: 1, 0>}> : !xegpu.tensor_desc<8x16xf16> -> vector<16x8xf16>
  %d = xegpu.load_nd %t[0, 0] : !xegpu.tensor_desc<8x16xf16> -> vector<8xf16>
  xegpu.store_nd %a, %t[1, 2] <{l2_hint = #xegpu.cache_hint<write_back>}> : vector<8x16xf16>, !xegpu.tensor_desc<8x16xf16>
  xegpu.store_nd %d, %t : vector<8xf16>, !xegpu.tensor_desc<8x16xf16>
  return
}

// -----

// CHECK: xegpu.prefetch %arg0[%arg1]  : memref<64xf32>, vector<16xindex>
// CHECK: %0 = xegpu.load %arg0[%arg1], %arg2  : memref<64xf32>, vector<16xindex>, vector<16xi1> -> vector<16xf32>
func.func @gather(%m: memref<64xf32>, %o: vector<16xindex>, %k: vector<16xi1>) {
  xegpu.prefetch %m[%o] : memref<64xf32>, vector<16xindex>
  %a = xegpu.load %m[%o], %k : memref<64xf32>, vector<16xindex>, vector<16xi1> -> vector<16xf32>
  return
}

// -----

// CHECK: xegpu.prefetch %arg0[%arg1] <{offset_align_byte = 4 : i64}> : ui64, vector<16xindex>
// CHECK: xegpu.store %arg3, %arg0[%arg1], %arg2 <{chunk_size = 4 : i64}> : vector<16x4xf32>, ui64, vector<16xindex>, vector<16xi1>
func.func @chunks(%p: ui64, %o: vector<16xindex>, %k: vector<16xi1>, %v: vector<16x4xf32>) {
  xegpu.prefetch %p[%o] <{offset_align_byte = 4}> : ui64, vector<16xindex>
  xegpu.store %v, %p[%o], %k <{chunk_size = 4}> : vector<16x4xf32>, ui64, vector<16xindex>, vector<16xi1>
  return
}

// -----

// CHECK: %0 = xegpu.load %arg0[%arg1], %arg2  : memref<64xf32>, index, i1 -> f32
// CHECK: %1 = xegpu.load %arg0[%arg3], %arg4 <{chunk_size = 4 : i64}> : memref<64xf32>, vector<1xindex>, vector<1xi1> -> vector<4xf32>
func.func @one_lane(%m: memref<64xf32>, %i: index, %b: i1, %o: vector<1xindex>, %k: vector<1xi1>) {
  %a = xegpu.load %m[%i], %b : memref<64xf32>, index, i1 -> f32
  %c = xegpu.load %m[%o], %k <{chunk_size = 4}> : memref<64xf32>, vector<1xindex>, vector<1xi1> -> vector<4xf32>
  return
}

// -----

// CHECK: %0 = xegpu.load %arg0, %arg1  : !xegpu.tensor_desc<16x2xf32, #xegpu.scatter_tdesc_attr<chunk_size = 2 : i64>>, vector<16xi1> -> vector<16x2xf32>
func.func @scattered_descriptor(%t: !xegpu.tensor_desc<16x2xf32, #xegpu.scatter_tdesc_attr<chunk_size = 2>>, %k: vector<16xi1>) {
  %a = xegpu.load %t, %k : !xegpu.tensor_desc<16x2xf32, #xegpu.scatter_tdesc_attr<chunk_size = 2>>, vector<16xi1> -> vector<16x2xf32>
  return
}

// -----

// CHECK: %0 = xegpu.dpas %arg0, %arg1 {layout_cd = #xegpu.layout<lane_layout = [1, 16]>} : vector<8x16xf16>, vector<16x16xf16> -> vector<8x16xf32>
// CHECK: %1 = xegpu.dpas %arg0, %arg2, %0 : vector<8x16xf16>, vector<8x16x2xf16>, vector<8x16xf32> -> vector<8x16xf32>
// CHECK: %2 = xegpu.dpas %arg3, %arg4 : vector<8xf16>, vector<16xf16> -> vector<8xf32>
func.func @dpas(%a: vector<8x16xf16>, %b: vector<16x16xf16>, %p: vector<8x16x2xf16>, %x: vector<8xf16>, %y: vector<16xf16>) {
  %c = xegpu.dpas %a, %b {layout_cd = #xegpu.layout<lane_layout = [1, 16]>} : vector<8x16xf16>, vector<16x16xf16> -> vector<8x16xf32>
  %d = xegpu.dpas %a, %p, %c : vector<8x16xf16>, vector<8x16x2xf16>, vector<8x16xf32> -> vector<8x16xf32>
  %e = xegpu.dpas %x, %y : vector<8xf16>, vector<16xf16> -> vector<8xf32>
  return
}

// -----

// CHECK: %0 = xegpu.convert_layout %arg0 <{input_layout = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 2]>, target_layout = #xegpu.slice<#xegpu.layout<lane_layout = [2, 4, 2]>, dims = [0]>}> : vector<16x32xf32>
// CHECK: xegpu.fence memory_kind = global, fence_scope = workgroup
func.func @convert(%v: vector<16x32xf32>) {
  %a = xegpu.convert_layout %v <{input_layout = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 2]>, target_layout = #xegpu.slice<#xegpu.layout<lane_layout = [2, 4, 2]>, dims = [0]>}> : vector<16x32xf32>
  xegpu.fence memory_kind = global, fence_scope = workgroup
  return
}

// -----

// CHECK: %0 = xegpu.create_mem_desc %arg0 : memref<2048xi8, 3> -> !xegpu.mem_desc<16x64xf16>
// CHECK: %1 = xegpu.load_matrix %0[0, %arg1] <{subgroup_block_io}>: !xegpu.mem_desc<16x64xf16>, index -> vector<8xf16>
// CHECK: %2 = xegpu.load_matrix %0[0, 1] : !xegpu.mem_desc<16x64xf16> -> vector<8x16xf16>
// CHECK: xegpu.store_matrix %2, %0[%arg1, 0] : vector<8x16xf16>, !xegpu.mem_desc<16x64xf16>, index
func.func @matrices(%s: memref<2048xi8, 3>, %i: index) {
  %d = xegpu.create_mem_desc %s : memref<2048xi8, 3> -> !xegpu.mem_desc<16x64xf16>
  %a = xegpu.load_matrix %d[0, %i] <{subgroup_block_io}> : !xegpu.mem_desc<16x64xf16>, index -> vector<8xf16>
  %b = xegpu.load_matrix %d[0, 1] : !xegpu.mem_desc<16x64xf16> -> vector<8x16xf16>
  xegpu.store_matrix %b, %d[%i, 0] : vector<8x16xf16>, !xegpu.mem_desc<16x64xf16>, index
  return
}
