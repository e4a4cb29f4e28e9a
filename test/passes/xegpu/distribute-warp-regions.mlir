// RUN: pyopt %s --split-input-file --xegpu-distribute --verify-numerics=strict --verify-diagnostics -o %t
// RUN: FileCheck %s < %t
// RUN: pyopt %s --split-input-file --xegpu-propagate-layout --xegpu-distribute --verify-numerics=strict --verify-diagnostics | FileCheck %s --check-prefix=GONE
// GONE-NOT: {{#xegpu.layout|convert_layout|warp_execute}}

// Without a layout, a lane gives and gets one contiguous block.
// CHECK-LABEL: @arguments_and_results_in_blocks
// CHECK: arith.addf {{.*}} : vector<2xf32>
// CHECK-NOT: gpu.shuffle
gpu.module @m {
  gpu.func @arguments_and_results_in_blocks(%data: memref<16x2xf32>) kernel {
    %c0 = arith.constant 0 : index
    %lane = gpu.lane_id
    %mine = vector.load %data[%lane, %c0] : memref<16x2xf32>, vector<2xf32>
    %r = gpu.warp_execute_on_lane_0(%lane)[16] args(%mine : vector<2xf32>) -> (vector<2xf32>) {
    ^bb0(%all: vector<32xf32>):
      %step = vector.step : vector<32xindex>
      %whole = arith.index_cast %step : vector<32xindex> to vector<32xi32>
      %ramp = arith.sitofp %whole : vector<32xi32> to vector<32xf32>
      %sum = arith.addf %all, %ramp : vector<32xf32>
      gpu.yield %sum : vector<32xf32>
    }
    vector.store %r, %data[%lane, %c0] : memref<16x2xf32>, vector<2xf32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @loaded_round_robin_and_yielded_in_blocks
// CHECK: gpu.shuffle idx
gpu.module @m {
  gpu.func @loaded_round_robin_and_yielded_in_blocks(%in: memref<32xf32>, %out: memref<16x2xf32>, %copy: memref<16x32xf32>) kernel {
    %c0 = arith.constant 0 : index
    %lane = gpu.lane_id
    %r:2 = gpu.warp_execute_on_lane_0(%lane)[16] -> (vector<2xf32>, vector<32xf32>) {
      %in_block = xegpu.create_nd_tdesc %in : memref<32xf32> -> !xegpu.tensor_desc<32xf32>
      %v = xegpu.load_nd %in_block[0] : !xegpu.tensor_desc<32xf32> -> vector<32xf32>
      gpu.yield %v, %v : vector<32xf32>, vector<32xf32>
    }
    vector.store %r#0, %out[%lane, %c0] : memref<16x2xf32>, vector<2xf32>
    vector.store %r#1, %copy[%lane, %c0] : memref<16x32xf32>, vector<32xf32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @the_region_sees_lane_0
// CHECK: gpu.shuffle idx %{{.*}}, %c0_i32, %c16_i32 : f32
gpu.module @m {
  gpu.func @the_region_sees_lane_0(%out: memref<16xf32>, %data: memref<16xf32>) kernel {
    %lane = gpu.lane_id
    %mine = memref.load %data[%lane] : memref<16xf32>
    gpu.warp_execute_on_lane_0(%lane)[16] {
      %v = vector.broadcast %mine : f32 to vector<16xf32>
      %out_block = xegpu.create_nd_tdesc %out : memref<16xf32> -> !xegpu.tensor_desc<16xf32>
      xegpu.store_nd %v, %out_block[0] : vector<16xf32>, !xegpu.tensor_desc<16xf32>
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @size_and_descriptor_from_outside
// CHECK-SAME: intel_reqd_sub_group_size = 32 : i32
// CHECK: xegpu.create_nd_tdesc {{.*}} -> !xegpu.tensor_desc<32xf32>
// CHECK-COUNT-5: gpu.shuffle xor
gpu.module @m {
  gpu.func @size_and_descriptor_from_outside(%in: memref<32xf32>, %out: memref<32xf32>) kernel {
    %lane = gpu.lane_id
    %block = xegpu.create_nd_tdesc %in : memref<32xf32> -> !xegpu.tensor_desc<32xf32, #xegpu.layout<lane_layout = [32]>>
    %r = gpu.warp_execute_on_lane_0(%lane)[32] -> (f32) {
      %v = xegpu.load_nd %block[0] : !xegpu.tensor_desc<32xf32, #xegpu.layout<lane_layout = [32]>> -> vector<32xf32>
      %max = vector.reduction <maximumf>, %v : vector<32xf32> into f32
      gpu.yield %max : f32
    }
    memref.store %r, %out[%lane] : memref<32xf32>
    gpu.return
  }
}

// -----

// The descriptor that the loop carries is the same in all lanes. The row number is not, after the first round.
// CHECK-LABEL: @values_that_a_loop_carries
//       CHECK: scf.for {{.*}} iter_args(%[[BLOCK:.*]] = %{{.*}}, %[[ROW:.*]] = %{{.*}})
//       CHECK: arith.index_cast %[[ROW]]
//       CHECK: gpu.shuffle idx
//       CHECK: xegpu.load_nd %[[BLOCK]]
gpu.module @m {
  gpu.func @values_that_a_loop_carries(%in: memref<48xf32>, %out: memref<4x16xf32>) kernel {
    %lane = gpu.lane_id
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %first = xegpu.create_nd_tdesc %in[0] : memref<48xf32> -> !xegpu.tensor_desc<16xf32>
    %end:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%block = %first, %row = %c0) -> (!xegpu.tensor_desc<16xf32>, index) {
      gpu.warp_execute_on_lane_0(%lane)[16] {
        %v = xegpu.load_nd %block : !xegpu.tensor_desc<16xf32> -> vector<16xf32>
        %wide = vector.shape_cast %v : vector<16xf32> to vector<1x16xf32>
        %to = xegpu.create_nd_tdesc %out : memref<4x16xf32> -> !xegpu.tensor_desc<1x16xf32>
        xegpu.store_nd %wide, %to[%row, 0] : vector<1x16xf32>, !xegpu.tensor_desc<1x16xf32>
      }
      %next = xegpu.update_nd_offset %block, [16] : !xegpu.tensor_desc<16xf32>
      %further = arith.addi %row, %c1 : index
      %own = arith.addi %further, %lane : index
      scf.yield %next, %own : !xegpu.tensor_desc<16xf32>, index
    }
    gpu.return
  }
}

// -----

// The descriptor's layout gives a lane a column of the block in memory, which the load makes a row.
// CHECK-LABEL: @transposing_load_is_yielded
//   CHECK-NOT: gpu.shuffle
//       CHECK: xegpu.load_nd {{.*}} -> vector<4xf32>
//   CHECK-NOT: gpu.shuffle
//       CHECK: gpu.return
#cols = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>
gpu.module @m {
  gpu.func @transposing_load_is_yielded(%in: memref<4x16xf32>, %out: memref<16x4xf32>) kernel {
    %lane = gpu.lane_id
    %c0 = arith.constant 0 : index
    %row = gpu.warp_execute_on_lane_0(%lane)[16] -> (vector<1x4xf32>) {
      %block = xegpu.create_nd_tdesc %in : memref<4x16xf32> -> !xegpu.tensor_desc<4x16xf32, #cols>
      %v = xegpu.load_nd %block[0, 0] <{transpose = array<i64: 1, 0>}> : !xegpu.tensor_desc<4x16xf32, #cols> -> vector<16x4xf32>
      gpu.yield %v : vector<16x4xf32>
    }
    vector.store %row, %out[%lane, %c0] : memref<16x4xf32>, vector<1x4xf32>
    gpu.return
  }
}
