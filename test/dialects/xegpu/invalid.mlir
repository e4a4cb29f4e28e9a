// RUN: pyopt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{expected at least one of sg_layout, inst_data or lane_layout}}
func.func private @f() attributes {a = #xegpu.layout<>}

// -----

// expected-error @+1 {{expected lane_data and lane_layout to have the same rank}}
func.func private @f() attributes {a = #xegpu.layout<lane_layout = [1, 16], lane_data = [1]>}

// -----

// expected-error @+1 {{expected order and lane_layout to have the same rank}}
func.func private @f() attributes {a = #xegpu.layout<lane_layout = [1, 16], order = [0]>}

// -----

// expected-error @+1 {{expected inst_data and lane_layout to have the same rank}}
func.func private @f() attributes {a = #xegpu.layout<inst_data = [8], lane_layout = [1, 16]>}

// -----

// expected-error @+1 {{expected sg_data and sg_layout to have the same rank}}
func.func private @f() attributes {a = #xegpu.layout<sg_layout = [2, 2], sg_data = [1]>}

// -----

// expected-error @+1 {{expected sg_layout being used with sg_data}}
func.func private @f() attributes {a = #xegpu.layout<sg_data = [1], lane_layout = [16]>}

// -----

// expected-error @+1 {{expected lane_layout being used with lane_data}}
func.func private @f() attributes {a = #xegpu.layout<sg_layout = [1], lane_data = [1]>}

// -----

// expected-error @+1 {{expected sg_layout/lane_layout being used with order}}
func.func private @f() attributes {a = #xegpu.layout<inst_data = [8], order = [0]>}

// -----

// expected-error @+1 {{invalid dim (2) in slice attribute.}}
func.func private @f() attributes {a = #xegpu.slice<#xegpu.layout<lane_layout = [1, 16]>, dims = [2]>}

// -----

// expected-error @+1 {{repeated dim (0) in slice attribute.}}
func.func private @f() attributes {a = #xegpu.slice<#xegpu.layout<lane_layout = [1, 16]>, dims = [0, 0]>}

// -----

// expected-error @+1 {{expected a layout or a slice as the parent}}
func.func private @f() attributes {a = #xegpu.slice<1, dims = [0]>}

// -----

// expected-error @+1 {{expected the end of a range to be above 4}}
func.func private @f() attributes {a = #xegpu.range<[4, 4]>}

// -----

// expected-error @+1 {{duplicate key "block"}}
func.func private @f() attributes {a = #xegpu.mem_layout<block = [1], block = [2]>}

// -----

// expected-error @+1 {{invalid chunk size}}
func.func private @f() attributes {a = #xegpu.scatter_tdesc_attr<chunk_size = 0>}

// -----

// expected-error @+1 {{expected non-zero rank tensor}}
func.func private @f() attributes {a = !xegpu.tensor_desc<f32>}

// -----

// expected-error @+1 {{expected layout rank to match tensor rank}}
func.func private @f() attributes {a = !xegpu.tensor_desc<8x16xf32, #xegpu.layout<lane_layout = [16]>>}

// -----

// expected-error @+1 {{cannot distribute [8, 8] using #xegpu.layout<lane_layout = [1, 16]>}}
func.func private @f() attributes {a = !xegpu.tensor_desc<8x8xf32, #xegpu.layout<lane_layout = [1, 16]>>}

// -----

// expected-error @+1 {{expected #xegpu.layout, #xegpu.block_tdesc_attr or}}
func.func private @f() attributes {a = !xegpu.tensor_desc<16xf32, #xegpu.slice<#xegpu.layout<lane_layout = [1, 16]>, dims = [0]>>}

// -----

// expected-error @+1 {{SLM is only supported for 1D block tensor}}
func.func private @f() attributes {a = !xegpu.tensor_desc<8x16xf32, #xegpu.block_tdesc_attr<memory_space = slm>>}

// -----

// expected-error @+1 {{expected non-contiguous elements for 1D tensor}}
func.func private @f() attributes {a = !xegpu.tensor_desc<16xf32, #xegpu.scatter_tdesc_attr<chunk_size = 2>>}

// -----

// expected-error @+1 {{expected last dim of tensor to match chunk size 2, but got 4}}
func.func private @f() attributes {a = !xegpu.tensor_desc<16x4xf32, #xegpu.scatter_tdesc_attr<chunk_size = 2>>}

// -----

// expected-error @+1 {{to be a multiple of 2, but got 3}}
func.func private @f() attributes {a = !xegpu.tensor_desc<16x3xf16, #xegpu.scatter_tdesc_attr<chunk_size = 3>>}

// -----

// expected-error @+1 {{expected static shape}}
func.func private @f() attributes {a = !xegpu.mem_desc<?x4xf32>}

// -----

func.func @f(%a: memref<8x16xf32>) {
  // expected-error @+1 {{same element type as its descriptor, f16, but got f32}}
  %0 = xegpu.create_nd_tdesc %a : memref<8x16xf32> -> !xegpu.tensor_desc<8x16xf16>
  return
}

// -----

func.func @f(%a: memref<16xf32, 3>) {
  // expected-error @+1 {{source in memory space 3, but a descriptor in 0}}
  %0 = xegpu.create_nd_tdesc %a : memref<16xf32, 3> -> !xegpu.tensor_desc<16xf32>
  return
}

// -----

func.func @f(%a: i64) {
  // expected-error @+1 {{needs a shape and strides}}
  %0 = xegpu.create_nd_tdesc %a : i64 -> !xegpu.tensor_desc<8x16xf32>
  return
}

// -----

func.func @f(%a: memref<8x16xf32>) {
  // expected-error @+1 {{expects 2 offsets}}
  %0 = xegpu.create_nd_tdesc %a[0] : memref<8x16xf32> -> !xegpu.tensor_desc<8x16xf32>
  return
}

// -----

func.func @f(%a: i64) {
  // expected-error @+1 {{expects 2 strides}}
  %0 = xegpu.create_nd_tdesc %a, shape: [8, 16], strides: [1] : i64 -> !xegpu.tensor_desc<8x16xf32>
  return
}

// -----

func.func @f(%a: memref<64xf32>) {
  // expected-error @+1 {{at most its source's rank, 1, but got rank 2}}
  %0 = xegpu.create_nd_tdesc %a : memref<64xf32> -> !xegpu.tensor_desc<8x16xf32>
  return
}

// -----

func.func @f(%a: memref<64xf32>) {
  // expected-error @+1 {{expects the descriptor of a block}}
  %0 = xegpu.create_nd_tdesc %a : memref<64xf32> -> !xegpu.tensor_desc<16xf32, #xegpu.scatter_tdesc_attr<>>
  return
}

// -----

func.func @f(%a: !xegpu.tensor_desc<8x16xf32>) {
  // expected-error @+1 {{expects 2 offsets}}
  %0 = xegpu.update_nd_offset %a, [1] : !xegpu.tensor_desc<8x16xf32>
  return
}

// -----

func.func @f(%a: !xegpu.tensor_desc<8x16xf32>) {
  // expected-error @+1 {{expects 2 offsets}}
  xegpu.prefetch_nd %a[1] : !xegpu.tensor_desc<8x16xf32>
  return
}

// -----

func.func @f(%a: !xegpu.tensor_desc<8x16xf32>) {
  // expected-error @+1 {{invalid l1_hint}}
  %0 = xegpu.load_nd %a <{l1_hint = #xegpu.cache_hint<write_back>}> : !xegpu.tensor_desc<8x16xf32> -> vector<8x16xf32>
  return
}

// -----

func.func @f(%a: !xegpu.tensor_desc<8x16xf32>) {
  // expected-error @+1 {{expects a vector of shape [8, 16]}}
  %0 = xegpu.load_nd %a : !xegpu.tensor_desc<8x16xf32> -> vector<8x8xf32>
  return
}

// -----

func.func @f(%a: !xegpu.tensor_desc<8x16xf32>) {
  // expected-error @+1 {{same element type}}
  %0 = xegpu.load_nd %a : !xegpu.tensor_desc<8x16xf32> -> vector<8x16xi32>
  return
}

// -----

func.func @f(%a: !xegpu.tensor_desc<8x16xf32>) {
  // expected-error @+1 {{to divide the 128 elements}}
  %0 = xegpu.load_nd %a : !xegpu.tensor_desc<8x16xf32> -> vector<3xf32>
  return
}

// -----

func.func @f(%a: !xegpu.tensor_desc<8x16xf32, #xegpu.layout<lane_layout = [1, 16]>>) {
  // expected-error @+1 {{its descriptor may have no layout}}
  %0 = xegpu.load_nd %a : !xegpu.tensor_desc<8x16xf32, #xegpu.layout<lane_layout = [1, 16]>> -> vector<8xf32>
  return
}

// -----

func.func @f(%a: !xegpu.tensor_desc<2x8x16xf32>) {
  // expected-error @+1 {{expects a 1-D or 2-D descriptor}}
  %0 = xegpu.load_nd %a : !xegpu.tensor_desc<2x8x16xf32> -> vector<2x8x16xf32>
  return
}

// -----

func.func @f(%a: !xegpu.tensor_desc<8x16xf32>) {
  // expected-error @+1 {{expects a vector of shape [16, 8]}}
  %0 = xegpu.load_nd %a <{transpose = array<i64: 1, 0>}> : !xegpu.tensor_desc<8x16xf32> -> vector<8x16xf32>
  return
}

// -----

func.func @f(%a: vector<8x16xf32>, %b: !xegpu.tensor_desc<8x16xf32>) {
  // expected-error @+1 {{invalid l3_hint}}
  xegpu.store_nd %a, %b <{l3_hint = #xegpu.cache_hint<streaming>}> : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
  return
}

// -----

func.func @f(%a: vector<8x16xf32>, %b: !xegpu.tensor_desc<8x16xf32>) {
  // expected-error @+1 {{expects 2 offsets}}
  xegpu.store_nd %a, %b[0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
  return
}

// -----

func.func @f(%a: vector<8x16xf32>, %b: !xegpu.tensor_desc<8x16xf32, #xegpu.block_tdesc_attr<array_length = 2>>) {
  // expected-error @+1 {{stores one block}}
  xegpu.store_nd %a, %b : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32, #xegpu.block_tdesc_attr<array_length = 2>>
  return
}

// -----

func.func @f(%a: memref<64xf32>, %b: vector<16xindex>, %c: vector<8xi1>) {
  // expected-error @+1 {{expects a mask of shape [16]}}
  %0 = xegpu.load %a[%b], %c : memref<64xf32>, vector<16xindex>, vector<8xi1> -> vector<16xf32>
  return
}

// -----

func.func @f(%a: memref<64xf32>, %b: vector<16xindex>, %c: vector<16xi1>) {
  // expected-error @+1 {{element type of its memref}}
  %0 = xegpu.load %a[%b], %c : memref<64xf32>, vector<16xindex>, vector<16xi1> -> vector<16xi32>
  return
}

// -----

func.func @f(%a: memref<64xf32>, %b: vector<16xindex>, %c: vector<16xi1>) {
  // expected-error @+1 {{moves a scalar}}
  %0 = xegpu.load %a[%b], %c : memref<64xf32>, vector<16xindex>, vector<16xi1> -> f32
  return
}

// -----

func.func @f(%a: memref<64xf32>, %b: vector<16xindex>, %c: vector<16xi1>) {
  // expected-error @+1 {{expects one chunk of 4 elements}}
  %0 = xegpu.load %a[%b], %c <{chunk_size = 4}> : memref<64xf32>, vector<16xindex>, vector<16xi1> -> vector<64xf32>
  return
}

// -----

func.func @f(%a: memref<64xf32>, %b: vector<16xindex>, %c: i1) {
  // expected-error @+1 {{expects a vector mask}}
  %0 = xegpu.load %a[%b], %c : memref<64xf32>, vector<16xindex>, i1 -> vector<16xf32>
  return
}

// -----

func.func @f(%a: memref<64xf32>) {
  // expected-error @+1 {{expects offsets}}
  xegpu.prefetch %a : memref<64xf32>
  return
}

// -----

func.func @f(%a: !xegpu.tensor_desc<8x16xf32>) {
  // expected-error @+1 {{expects a scattered descriptor}}
  xegpu.prefetch %a : !xegpu.tensor_desc<8x16xf32>
  return
}

// -----

func.func @f(%a: !xegpu.tensor_desc<16xf32, #xegpu.scatter_tdesc_attr<>>, %b: vector<16xindex>) {
  // expected-error @+1 {{expects no offsets}}
  xegpu.prefetch %a[%b] : !xegpu.tensor_desc<16xf32, #xegpu.scatter_tdesc_attr<>>, vector<16xindex>
  return
}

// -----

func.func @f(%a: i64, %b: vector<16xindex>) {
  // expected-error @+1 {{takes 'offset_align_byte'}}
  xegpu.prefetch %a[%b] : i64, vector<16xindex>
  return
}

// -----

func.func @f(%a: vector<8x16xf16>, %b: vector<8x16xf16>) {
  // expected-error @+1 {{K-dimension mismatch}}
  %0 = xegpu.dpas %a, %b : vector<8x16xf16>, vector<8x16xf16> -> vector<8x16xf32>
  return
}

// -----

func.func @f(%a: vector<8x16xf16>, %b: vector<16x16xf16>) {
  // expected-error @+1 {{M-dimension mismatch}}
  %0 = xegpu.dpas %a, %b : vector<8x16xf16>, vector<16x16xf16> -> vector<4x16xf32>
  return
}

// -----

func.func @f(%a: vector<8x16xf16>, %b: vector<16x16xf16>) {
  // expected-error @+1 {{N-dimension mismatch}}
  %0 = xegpu.dpas %a, %b : vector<8x16xf16>, vector<16x16xf16> -> vector<8x8xf32>
  return
}

// -----

func.func @f(%a: vector<8x16xf16>, %b: vector<16x16xbf16>) {
  // expected-error @+1 {{of the same element type}}
  %0 = xegpu.dpas %a, %b : vector<8x16xf16>, vector<16x16xbf16> -> vector<8x16xf32>
  return
}

// -----

func.func @f(%a: vector<8xf16>, %b: vector<15xf16>) {
  // expected-error @+1 {{a multiple of 32 bits}}
  %0 = xegpu.dpas %a, %b : vector<8xf16>, vector<15xf16> -> vector<8xf32>
  return
}

// -----

func.func @f(%a: vector<8xf16>, %b: vector<16x16xf16>) {
  // expected-error @+1 {{expects a 2-D lhs}}
  %0 = xegpu.dpas %a, %b : vector<8xf16>, vector<16x16xf16> -> vector<8x16xf32>
  return
}

// -----

func.func @f(%a: vector<8x16xf32>) {
  // expected-error @+1 {{invalid input layout}}
  %0 = xegpu.convert_layout %a <{input_layout = #xegpu.layout<lane_layout = [16, 1]>, target_layout = #xegpu.layout<lane_layout = [1, 16]>}> : vector<8x16xf32>
  return
}

// -----

func.func @f(%a: vector<8x16xf32>) {
  // expected-error @+1 {{in both layouts or in neither}}
  %0 = xegpu.convert_layout %a <{input_layout = #xegpu.layout<lane_layout = [1, 16]>, target_layout = #xegpu.layout<sg_layout = [1, 2]>}> : vector<8x16xf32>
  return
}

// -----

func.func @f(%a: memref<1024xi8>) {
  // expected-error @+1 {{in shared memory}}
  %0 = xegpu.create_mem_desc %a : memref<1024xi8> -> !xegpu.mem_desc<16x16xf32>
  return
}

// -----

func.func @f(%a: memref<64xi8, 3>) {
  // expected-error @+1 {{the same size in bits on both sides, but got 512 and 8192}}
  %0 = xegpu.create_mem_desc %a : memref<64xi8, 3> -> !xegpu.mem_desc<16x16xf32>
  return
}

// -----

func.func @f(%a: !xegpu.mem_desc<16x16xf32>) {
  // expected-error @+1 {{expects data that fits}}
  %0 = xegpu.load_matrix %a[0, 0] : !xegpu.mem_desc<16x16xf32> -> vector<32x16xf32>
  return
}

// -----

func.func @f(%a: !xegpu.mem_desc<16x16xf32>) {
  // expected-error @+1 {{expects a vector with 'subgroup_block_io'}}
  %0 = xegpu.load_matrix %a[0, 0] <{subgroup_block_io}> : !xegpu.mem_desc<16x16xf32> -> f32
  return
}
