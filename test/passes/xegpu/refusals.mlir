// RUN: pyopt %s --split-input-file --xegpu-distribute --verify-diagnostics -o %t.after
// RUN: pyopt %s --split-input-file -o %t.before
// RUN: diff %t.before %t.after

#columns = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>
gpu.module @m {
  gpu.func @reshape(%in: memref<8x32xf32>, %out: memref<16x16xf32>) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<8x32xf32> -> !xegpu.tensor_desc<8x32xf32>
    %v = xegpu.load_nd %in_block[0, 0] <{layout = #columns}> : !xegpu.tensor_desc<8x32xf32> -> vector<8x32xf32>
    // expected-warning @+1 {{cannot distribute 'vector.shape_cast': only unit dimensions}}
    %r = vector.shape_cast %v {layout_result_0 = #columns} : vector<8x32xf32> to vector<16x16xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<16x16xf32> -> !xegpu.tensor_desc<16x16xf32>
    xegpu.store_nd %r, %out_block[0, 0] : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32>
    gpu.return
  }
}

// -----

#cols = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>
#pairs = #xegpu.layout<lane_layout = [16], lane_data = [2]>
gpu.module @m {
  gpu.func @unrelated_layouts(%in: memref<32xf32>) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<32xf32> -> !xegpu.tensor_desc<32xf32, #pairs>
    %v = xegpu.load_nd %in_block[0] : !xegpu.tensor_desc<32xf32, #pairs> -> vector<32xf32>
    // expected-warning @+1 {{is not a slice of}}
    %r = vector.shape_cast %v {layout_result_0 = #cols} : vector<32xf32> to vector<1x32xf32>
    gpu.return
  }
}

// -----

#cols = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>
gpu.module @m {
  gpu.func @half_a_row() kernel {
    // expected-warning @+1 {{cannot distribute 'arith.constant': shape [8, 8] is not divisible}}
    %v = arith.constant {layout_result_0 = #cols} dense<1.0> : vector<8x8xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @short_store(%v: vector<8xf32>, %out: memref<8xf32>) kernel {
    %out_block = xegpu.create_nd_tdesc %out : memref<8xf32> -> !xegpu.tensor_desc<8xf32>
    // expected-warning @+1 {{cannot distribute 'xegpu.store_nd': shape [8] is not divisible}}
    xegpu.store_nd %v, %out_block[0] : vector<8xf32>, !xegpu.tensor_desc<8xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @shallow_dpas(%a: vector<8x8xf16>, %b: vector<8x16xf16>) kernel {
    // expected-warning @+1 {{8x16x8 is not divisible into steps of 8x16x16}}
    %r = xegpu.dpas %a, %b : vector<8x8xf16>, vector<8x16xf16> -> vector<8x16xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @too_few_lanes() kernel {
    // expected-warning @+1 {{the lane count of #xegpu.layout<lane_layout = [8]> is 8, but the subgroup has 16 lanes}}
    %v = vector.step {layout_result_0 = #xegpu.layout<lane_layout = [8]>} : vector<16xindex>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @dpas_on_32_lanes(%a: vector<8x16xf16>, %b: vector<16x16xf16>) kernel attributes {intel_reqd_sub_group_size = 32 : i32} {
    // expected-warning @+1 {{it needs a lane count of 16}}
    %r = xegpu.dpas %a, %b : vector<8x16xf16>, vector<16x16xf16> -> vector<8x16xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @odd_warp() kernel {
    %lane = gpu.lane_id
    // expected-warning @+1 {{the lane count is 4}}
    gpu.warp_execute_on_lane_0(%lane)[4] {
    }
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @no_lanes() kernel {
    // expected-warning @+1 {{must be positive}}
    %v = vector.step {layout_result_0 = #xegpu.layout<lane_layout = [0]>} : vector<16xindex>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @order_repeats() kernel {
    // expected-warning @+1 {{its order is not a permutation}}
    %v = vector.constant_mask [1, 1] {layout_result_0 = #xegpu.layout<lane_layout = [2, 8], order = [0, 0]>} : vector<2x8xi1>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @workgroup_layout() kernel {
    // expected-warning @+1 {{invalid layout #xegpu.layout<sg_layout = [2], lane_layout = [16]>: it has an sg_layout}}
    %v = vector.step {layout_result_0 = #xegpu.layout<sg_layout = [2], lane_layout = [16]>} : vector<32xindex>
    gpu.return
  }
}

// -----

#cols = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>
gpu.module @m {
  gpu.func @layout_of_higher_rank() kernel {
    // expected-warning @+1 {{it has rank 2, but the vector has rank 1}}
    %v = vector.step {layout_result_0 = #cols} : vector<16xindex>
    gpu.return
  }
}

// -----

#cols = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>
gpu.module @m {
  gpu.func @layout_gives_another_result_type(%in: memref<16x16xf32>) kernel {
    %lane = gpu.lane_id
    // expected-warning @+1 {{does not turn vector<16x16xf32> into the result type vector<1x16xf32>}}
    %r = gpu.warp_execute_on_lane_0(%lane)[16] -> (vector<1x16xf32>) {
      %in_block = xegpu.create_nd_tdesc %in : memref<16x16xf32> -> !xegpu.tensor_desc<16x16xf32, #cols>
      %v = xegpu.load_nd %in_block[0, 0] : !xegpu.tensor_desc<16x16xf32, #cols> -> vector<16x16xf32>
      gpu.yield %v : vector<16x16xf32>
    }
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @scan(%in: memref<4x16xf32>, %start: vector<16xf32>) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<4x16xf32> -> !xegpu.tensor_desc<4x16xf32>
    %v = xegpu.load_nd %in_block[0, 0] : !xegpu.tensor_desc<4x16xf32> -> vector<4x16xf32>
    // expected-warning @+1 {{cannot distribute 'vector.scan': unsupported op}}
    %r:2 = vector.scan <add>, %v, %start {inclusive = true, reduction_dim = 0} : vector<4x16xf32>, vector<16xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @tile_and_lane(%in: memref<16x16xf16>) kernel {
    // expected-warning @+1 {{it is lane-level code, but 'xegpu.load_nd' in this kernel works on a whole tile}}
    %lane = gpu.lane_id
    %block = xegpu.create_nd_tdesc %in : memref<16x16xf16> -> !xegpu.tensor_desc<16x16xf16>
    %v = xegpu.load_nd %block[%lane, 0] : !xegpu.tensor_desc<16x16xf16> -> vector<16x16xf16>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @atomic(%count: memref<i32>, %one: i32) kernel {
    // expected-warning @+1 {{unsupported op: it has a side effect, which every lane would repeat}}
    %old = memref.atomic_rmw addi %one, %count[] : (i32, memref<i32>) -> i32
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @private_buffer() private(%scratch: memref<16xf32>) kernel {
    // expected-warning @+1 {{unsupported op: each lane would have its own}}
    %block = xegpu.create_nd_tdesc %scratch : memref<16xf32> -> !xegpu.tensor_desc<16xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @lane_level_op_in_a_region() kernel {
    %lane = gpu.lane_id
    gpu.warp_execute_on_lane_0(%lane)[16] {
      // expected-warning @+1 {{unsupported op: it is lane-level code}}
      %x = gpu.thread_id x
    }
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @buffer_differs_by_lane(%a: memref<f32>, %b: memref<f32>, %n: index) kernel {
    %lane = gpu.lane_id
    %low = arith.cmpi ult, %lane, %n : index
    %chosen = arith.select %low, %a, %b : memref<f32>
    gpu.warp_execute_on_lane_0(%lane)[16] {
      // expected-warning @+1 {{from outside that may differ between lanes}}
      %x = memref.load %chosen[] : memref<f32>
    }
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @too_large_to_unroll(%v: vector<1048576xf32>) kernel {
    // expected-warning @+1 {{it would be unrolled 65536 times}}
    %r = arith.negf %v : vector<1048576xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-warning @+1 {{its block size, 1, is not a multiple of the lane count, 16}}
  gpu.func @known_to_have_one_thread() kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    %v = vector.step : vector<16xindex>
    gpu.return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    // expected-warning @+1 {{its block size, 8, is not a multiple of the lane count, 16}}
    gpu.func @launched_on_half_a_subgroup() kernel {
      %v = vector.step : vector<16xindex>
      gpu.return
    }
  }
  func.func @host() {
    %c2 = arith.constant 2 : index
    gpu.launch_func @m::@launched_on_half_a_subgroup blocks in (%c2, %c2, %c2) threads in (%c2, %c2, %c2)
    return
  }
}

// -----

#cols = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>
gpu.module @m {
  gpu.func @store_under_a_layout_that_does_not_fit(%out: memref<8x8xf32>) kernel {
    %v = arith.constant dense<1.0> : vector<8x8xf32>
    %block = xegpu.create_nd_tdesc %out : memref<8x8xf32> -> !xegpu.tensor_desc<8x8xf32>
    // expected-warning @+1 {{cannot distribute 'xegpu.store_nd': shape [8, 8] is not divisible}}
    xegpu.store_nd %v, %block[0, 0] <{layout = #cols}> : vector<8x8xf32>, !xegpu.tensor_desc<8x8xf32>
    gpu.return
  }
}

// -----

// Of several faults, the first is reported, whatever their kinds.
gpu.module @m {
  gpu.func @short_store_then_atomic(%v: vector<8xf32>, %d: !xegpu.tensor_desc<8xf32>, %count: memref<i32>, %one: i32) kernel {
    // expected-warning @+1 {{not divisible}}
    xegpu.store_nd %v, %d[0] : vector<8xf32>, !xegpu.tensor_desc<8xf32>
    %old = memref.atomic_rmw addi %one, %count[] : (i32, memref<i32>) -> i32
    gpu.return
  }

  gpu.func @atomic_then_too_few_lanes(%count: memref<i32>, %one: i32) kernel {
    // expected-warning @+1 {{unsupported op}}
    %old = memref.atomic_rmw addi %one, %count[] : (i32, memref<i32>) -> i32
    %v = vector.step {layout_result_0 = #xegpu.layout<lane_layout = [8]>} : vector<16xindex>
    gpu.return
  }
}

// -----

// Scalar code is the same for any number of lanes, so there is nothing to warn of.
gpu.module @m {
  gpu.func @one_scalar_thread(%out: memref<f32>, %x: f32) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    memref.store %x, %out[] : memref<f32>
    gpu.return
  }
}
