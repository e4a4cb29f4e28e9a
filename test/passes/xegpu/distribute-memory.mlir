// RUN: pyopt %s --split-input-file --xegpu-distribute --verify-numerics=strict --verify-diagnostics -o %t
// RUN: FileCheck %s < %t
// RUN: pyopt %s --split-input-file --xegpu-propagate-layout --xegpu-distribute --verify-numerics=strict --verify-diagnostics | FileCheck %s --check-prefix=GONE
// GONE-NOT: {{#xegpu.layout|convert_layout|warp_execute}}

// CHECK-LABEL: @wide_tile_in_pieces
// CHECK: xegpu.load_nd %{{.*}}[0, 0] : !xegpu.tensor_desc<8x16xf32> -> vector<8xf32>
// CHECK: xegpu.load_nd %{{.*}}[0, 16] : !xegpu.tensor_desc<8x16xf32> -> vector<8xf32>
// CHECK-NOT: gpu.shuffle
// CHECK-COUNT-2: xegpu.store_nd {{.*}} : vector<8xf32>
gpu.module @m {
  gpu.func @wide_tile_in_pieces(%in: memref<8x32xf32>, %out: memref<8x32xf32>) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<8x32xf32> -> !xegpu.tensor_desc<8x32xf32>
    %v = xegpu.load_nd %in_block[0, 0] : !xegpu.tensor_desc<8x32xf32> -> vector<8x32xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<8x32xf32> -> !xegpu.tensor_desc<8x32xf32>
    xegpu.store_nd %v, %out_block[0, 0] : vector<8x32xf32>, !xegpu.tensor_desc<8x32xf32>
    gpu.return
  }
}

// -----

#rows = #xegpu.layout<lane_layout = [16, 1], lane_data = [1, 1]>
// CHECK-LABEL: @lanes_down_the_rows
// CHECK: xegpu.load_nd {{.*}}transpose = array<i64: 1, 0>{{.*}} !xegpu.tensor_desc<16x2xf32> -> vector<2xf32>
// CHECK-NOT: gpu.shuffle
// CHECK: xegpu.store_nd {{.*}} !xegpu.tensor_desc<32x1xf32>
gpu.module @m {
  gpu.func @lanes_down_the_rows(%in: memref<32x2xf32>, %out: memref<32x2xf32>) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<32x2xf32> -> !xegpu.tensor_desc<32x2xf32, #rows>
    %v = xegpu.load_nd %in_block[0, 0] : !xegpu.tensor_desc<32x2xf32, #rows> -> vector<32x2xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<32x2xf32> -> !xegpu.tensor_desc<32x2xf32, #rows>
    xegpu.store_nd %v, %out_block[0, 0] : vector<32x2xf32>, !xegpu.tensor_desc<32x2xf32, #rows>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @narrow_tile
// CHECK: xegpu.load_nd {{.*}} !xegpu.tensor_desc<8x4xf32> -> vector<2xf32>
// CHECK-NOT: gpu.shuffle
gpu.module @m {
  gpu.func @narrow_tile(%in: memref<8x4xf32>, %out: memref<8x4xf32>) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<8x4xf32> -> !xegpu.tensor_desc<8x4xf32>
    %v = xegpu.load_nd %in_block[0, 0] : !xegpu.tensor_desc<8x4xf32> -> vector<8x4xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<8x4xf32> -> !xegpu.tensor_desc<8x4xf32>
    xegpu.store_nd %v, %out_block[0, 0] : vector<8x4xf32>, !xegpu.tensor_desc<8x4xf32>
    gpu.return
  }
}

// -----

#pairs = #xegpu.layout<lane_layout = [16], lane_data = [2]>
// No block gives a lane two adjacent elements of a line.
// CHECK-LABEL: @no_cut_fits
// CHECK: xegpu.load_nd {{.*}} -> vector<2xi32>
// CHECK: gpu.shuffle idx
gpu.module @m {
  gpu.func @no_cut_fits(%in: memref<32xi32>, %out: memref<32xi32>) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<32xi32> -> !xegpu.tensor_desc<32xi32, #pairs>
    %v = xegpu.load_nd %in_block[0] : !xegpu.tensor_desc<32xi32, #pairs> -> vector<32xi32>
    %step = vector.step : vector<32xindex>
    %ramp = arith.index_cast %step : vector<32xindex> to vector<32xi32>
    %sum = arith.addi %v, %ramp : vector<32xi32>
    %out_block = xegpu.create_nd_tdesc %out : memref<32xi32> -> !xegpu.tensor_desc<32xi32>
    xegpu.store_nd %sum, %out_block[0] : vector<32xi32>, !xegpu.tensor_desc<32xi32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @descriptor_moves_in_a_loop
// CHECK: scf.for {{.*}} -> (!xegpu.tensor_desc<2x16xf32>, vector<2x2xf32>)
// CHECK-COUNT-2: xegpu.prefetch_nd
// CHECK: xegpu.update_nd_offset %{{.*}}, [2, 0] : !xegpu.tensor_desc<2x16xf32>
gpu.module @m {
  gpu.func @descriptor_moves_in_a_loop(%out: memref<2x32xf32>, %in: memref<8x32xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %zero = arith.constant dense<0.0> : vector<2x32xf32>
    %first = xegpu.create_nd_tdesc %in[1, 0] : memref<8x32xf32> -> !xegpu.tensor_desc<2x32xf32>
    %r:2 = scf.for %i = %c0 to %c4 step %c1 iter_args(%block = %first, %acc = %zero) -> (!xegpu.tensor_desc<2x32xf32>, vector<2x32xf32>) {
      xegpu.prefetch_nd %block : !xegpu.tensor_desc<2x32xf32>
      %v = xegpu.load_nd %block : !xegpu.tensor_desc<2x32xf32> -> vector<2x32xf32>
      %sum = arith.addf %acc, %v : vector<2x32xf32>
      %next = xegpu.update_nd_offset %block, [2, 0] : !xegpu.tensor_desc<2x32xf32>
      scf.yield %next, %sum : !xegpu.tensor_desc<2x32xf32>, vector<2x32xf32>
    }
    %out_block = xegpu.create_nd_tdesc %out : memref<2x32xf32> -> !xegpu.tensor_desc<2x32xf32>
    xegpu.store_nd %r#1, %out_block[0, 0] : vector<2x32xf32>, !xegpu.tensor_desc<2x32xf32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @literal_offset_before_a_value
// CHECK: xegpu.load_nd %{{.*}}[0, %{{.*}}]
gpu.module @m {
  gpu.func @literal_offset_before_a_value(%out: memref<2x32xf32>, %in: memref<2x64xf32>) kernel {
    %n = arith.constant 24 : index
    %block = xegpu.create_nd_tdesc %in : memref<2x64xf32> -> !xegpu.tensor_desc<2x32xf32>
    %v = xegpu.load_nd %block[0, %n] : !xegpu.tensor_desc<2x32xf32> -> vector<2x32xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<2x32xf32> -> !xegpu.tensor_desc<2x32xf32>
    xegpu.store_nd %v, %out_block[0, 0] : vector<2x32xf32>, !xegpu.tensor_desc<2x32xf32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @array_of_wide_blocks
// CHECK-COUNT-4: xegpu.load_nd {{.*}} : !xegpu.tensor_desc<2x16xf32> -> vector<2xf32>
gpu.module @m {
  gpu.func @array_of_wide_blocks(%out: memref<2x32xf32>, %in: memref<2x64xf32>) kernel {
    %block = xegpu.create_nd_tdesc %in : memref<2x64xf32> -> !xegpu.tensor_desc<2x32xf32, #xegpu.block_tdesc_attr<array_length = 2>>
    %both = xegpu.load_nd %block[0, 0] : !xegpu.tensor_desc<2x32xf32, #xegpu.block_tdesc_attr<array_length = 2>> -> vector<2x2x32xf32>
    %left = vector.extract %both[0] : vector<2x32xf32> from vector<2x2x32xf32>
    %right = vector.extract %both[1] : vector<2x32xf32> from vector<2x2x32xf32>
    %v = arith.subf %left, %right : vector<2x32xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<2x32xf32> -> !xegpu.tensor_desc<2x32xf32>
    xegpu.store_nd %v, %out_block[0, 0] : vector<2x32xf32>, !xegpu.tensor_desc<2x32xf32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @transposing_load
// CHECK: xegpu.load_nd {{.*}}transpose = array<i64: 1, 0>{{.*}} -> vector<8xf32>
// CHECK-NOT: gpu.shuffle
gpu.module @m {
  gpu.func @transposing_load(%out: memref<8x16xf32>, %in: memref<16x8xf32>) kernel {
    %block = xegpu.create_nd_tdesc %in : memref<16x8xf32> -> !xegpu.tensor_desc<16x8xf32>
    %v = xegpu.load_nd %block[0, 0] <{transpose = array<i64: 1, 0>}> : !xegpu.tensor_desc<16x8xf32> -> vector<8x16xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<8x16xf32> -> !xegpu.tensor_desc<8x16xf32>
    xegpu.store_nd %v, %out_block[0, 0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @dpas_is_unrolled
// CHECK: xegpu.load_nd {{.*}}packed
// CHECK-COUNT-8: xegpu.dpas {{.*}} : vector<8xf16>, vector<16xf16>, vector<8xf32> -> vector<8xf32>
// CHECK-NOT: xegpu.dpas
gpu.module @m {
  gpu.func @dpas_is_unrolled(%lhs: memref<16x32xf16>, %rhs: memref<32x32xf16>, %acc: memref<16x32xf32>, %out: memref<16x32xf32>) kernel {
    %lhs_block = xegpu.create_nd_tdesc %lhs : memref<16x32xf16> -> !xegpu.tensor_desc<16x32xf16>
    %a = xegpu.load_nd %lhs_block[0, 0] : !xegpu.tensor_desc<16x32xf16> -> vector<16x32xf16>
    %rhs_block = xegpu.create_nd_tdesc %rhs : memref<32x32xf16> -> !xegpu.tensor_desc<32x32xf16>
    %b = xegpu.load_nd %rhs_block[0, 0] : !xegpu.tensor_desc<32x32xf16> -> vector<32x32xf16>
    %acc_block = xegpu.create_nd_tdesc %acc : memref<16x32xf32> -> !xegpu.tensor_desc<16x32xf32>
    %c = xegpu.load_nd %acc_block[0, 0] : !xegpu.tensor_desc<16x32xf32> -> vector<16x32xf32>
    %d = xegpu.dpas %a, %b, %c : vector<16x32xf16>, vector<32x32xf16>, vector<16x32xf32> -> vector<16x32xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<16x32xf32> -> !xegpu.tensor_desc<16x32xf32>
    xegpu.store_nd %d, %out_block[0, 0] : vector<16x32xf32>, !xegpu.tensor_desc<16x32xf32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @dpas_with_a_short_last_step
// CHECK: xegpu.dpas {{.*}} : vector<16xi8>, vector<32xi8> -> vector<8xi32>
// CHECK: xegpu.dpas {{.*}} : vector<6xi8>, vector<32xi8> -> vector<3xi32>
gpu.module @m {
  gpu.func @dpas_with_a_short_last_step(%lhs: memref<11x32xi8>, %rhs: memref<32x16xi8>, %out: memref<11x16xi32>) kernel {
    %lhs_block = xegpu.create_nd_tdesc %lhs : memref<11x32xi8> -> !xegpu.tensor_desc<11x32xi8>
    %a = xegpu.load_nd %lhs_block[0, 0] : !xegpu.tensor_desc<11x32xi8> -> vector<11x32xi8>
    %rhs_block = xegpu.create_nd_tdesc %rhs : memref<32x16xi8> -> !xegpu.tensor_desc<32x16xi8>
    %b = xegpu.load_nd %rhs_block[0, 0] : !xegpu.tensor_desc<32x16xi8> -> vector<32x16xi8>
    %d = xegpu.dpas %a, %b : vector<11x32xi8>, vector<32x16xi8> -> vector<11x16xi32>
    %out_block = xegpu.create_nd_tdesc %out : memref<11x16xi32> -> !xegpu.tensor_desc<11x16xi32>
    xegpu.store_nd %d, %out_block[0, 0] : vector<11x16xi32>, !xegpu.tensor_desc<11x16xi32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @dpas_of_32_bit_elements
// CHECK: xegpu.dpas {{.*}} : vector<4xf32>, vector<8xf32> -> vector<8xf32>
gpu.module @m {
  gpu.func @dpas_of_32_bit_elements(%lhs: memref<8x16xf32>, %rhs: memref<16x16xf32>, %out: memref<8x16xf32>) kernel {
    %lhs_block = xegpu.create_nd_tdesc %lhs : memref<8x16xf32> -> !xegpu.tensor_desc<8x16xf32>
    %a = xegpu.load_nd %lhs_block[0, 0] : !xegpu.tensor_desc<8x16xf32> -> vector<8x16xf32>
    %rhs_block = xegpu.create_nd_tdesc %rhs : memref<16x16xf32> -> !xegpu.tensor_desc<16x16xf32>
    %b = xegpu.load_nd %rhs_block[0, 0] : !xegpu.tensor_desc<16x16xf32> -> vector<16x16xf32>
    %d = xegpu.dpas %a, %b : vector<8x16xf32>, vector<16x16xf32> -> vector<8x16xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<8x16xf32> -> !xegpu.tensor_desc<8x16xf32>
    xegpu.store_nd %d, %out_block[0, 0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @gather_in_two_dimensions
// CHECK: xegpu.prefetch {{.*}} : memref<64xf32>, vector<2xindex>
// CHECK: xegpu.load {{.*}} : memref<64xf32>, vector<2xindex>, vector<2xi1> -> vector<2xf32>
gpu.module @m {
  gpu.func @gather_in_two_dimensions(%out: memref<2x16xf32>, %in: memref<64xf32>) kernel {
    %step = vector.step : vector<16xindex>
    %columns = vector.broadcast %step : vector<16xindex> to vector<2x16xindex>
    %starts = arith.constant dense<[[40], [3]]> : vector<2x1xindex>
    %wide = vector.broadcast %starts : vector<2x1xindex> to vector<2x16xindex>
    %offsets = arith.addi %wide, %columns : vector<2x16xindex>
    %mask = vector.constant_mask [2, 11] : vector<2x16xi1>
    xegpu.prefetch %in[%offsets] : memref<64xf32>, vector<2x16xindex>
    %v = xegpu.load %in[%offsets], %mask : memref<64xf32>, vector<2x16xindex>, vector<2x16xi1> -> vector<2x16xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<2x16xf32> -> !xegpu.tensor_desc<2x16xf32>
    xegpu.store_nd %v, %out_block[0, 0] : vector<2x16xf32>, !xegpu.tensor_desc<2x16xf32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @two_chunks_for_each_lane
// CHECK-COUNT-2: xegpu.load {{.*}}chunk_size = 2{{.*}} vector<1xindex>, vector<1xi1> -> vector<2xf16>
// CHECK-COUNT-2: xegpu.store {{.*}}chunk_size = 2
gpu.module @m {
  gpu.func @two_chunks_for_each_lane(%in: memref<64xf16>, %out: memref<64xf16>) kernel {
    %step = vector.step : vector<32xindex>
    %offsets = arith.addi %step, %step : vector<32xindex>
    %mask = vector.constant_mask [27] : vector<32xi1>
    %v = xegpu.load %in[%step], %mask <{chunk_size = 2}> : memref<64xf16>, vector<32xindex>, vector<32xi1> -> vector<32x2xf16>
    xegpu.store %v, %out[%offsets], %mask <{chunk_size = 2}> : vector<32x2xf16>, memref<64xf16>, vector<32xindex>, vector<32xi1>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @scalar_code_stays
// CHECK: memref.load
// CHECK: memref.store
// CHECK-NEXT: xegpu.fence
// CHECK-NEXT: gpu.barrier
gpu.module @m {
  gpu.func @scalar_code_stays(%out: memref<16xf32>, %cell: memref<f32>) kernel {
    %old = memref.load %cell[] : memref<f32>
    %new = arith.addf %old, %old : f32
    memref.store %new, %cell[] : memref<f32>
    xegpu.fence memory_kind = global, fence_scope = workgroup
    gpu.barrier
    %v = vector.broadcast %new : f32 to vector<16xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<16xf32> -> !xegpu.tensor_desc<16xf32>
    xegpu.store_nd %v, %out_block[0] : vector<16xf32>, !xegpu.tensor_desc<16xf32>
    gpu.return
  }
}

// -----

// tf32 has 19 bits but takes a word, so a step is 8 deep. Words are not packed.
// CHECK-LABEL: @dpas_of_tf32
//   CHECK-NOT: packed
//       CHECK: xegpu.dpas {{.*}} : vector<4xtf32>, vector<8xtf32> -> vector<8xf32>
#pairs = #xegpu.layout<lane_layout = [1, 16], lane_data = [2, 1]>
gpu.module @m {
  gpu.func @dpas_of_tf32(%lhs: memref<8x8xtf32>, %rhs: memref<8x16xtf32>, %out: memref<8x16xf32>) kernel {
    %lhs_block = xegpu.create_nd_tdesc %lhs : memref<8x8xtf32> -> !xegpu.tensor_desc<8x8xtf32>
    %a = xegpu.load_nd %lhs_block[0, 0] : !xegpu.tensor_desc<8x8xtf32> -> vector<8x8xtf32>
    %rhs_block = xegpu.create_nd_tdesc %rhs : memref<8x16xtf32> -> !xegpu.tensor_desc<8x16xtf32, #pairs>
    %b = xegpu.load_nd %rhs_block[0, 0] : !xegpu.tensor_desc<8x16xtf32, #pairs> -> vector<8x16xtf32>
    %c = xegpu.dpas %a, %b : vector<8x8xtf32>, vector<8x16xtf32> -> vector<8x16xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<8x16xf32> -> !xegpu.tensor_desc<8x16xf32>
    xegpu.store_nd %c, %out_block[0, 0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
    gpu.return
  }
}

// -----

// Of several writes to one place, the same one stays at both levels.
// CHECK-LABEL: @scatter_with_repeated_offsets
//       CHECK: xegpu.store {{.*}} : vector<2xi64>
gpu.module @m {
  gpu.func @scatter_with_repeated_offsets(%out: memref<5xi64>) kernel {
    %steps = vector.step : vector<32xindex>
    %five = arith.constant dense<5> : vector<32xindex>
    %offsets = arith.remui %steps, %five : vector<32xindex>
    %v = arith.index_cast %steps : vector<32xindex> to vector<32xi64>
    %all = arith.constant dense<true> : vector<32xi1>
    xegpu.store %v, %out[%offsets], %all : vector<32xi64>, memref<5xi64>, vector<32xindex>, vector<32xi1>
    gpu.return
  }
}

// -----

// Two subgroups swap their tiles through memory.
// CHECK-LABEL: @two_subgroups_meet_at_a_barrier
//       CHECK: xegpu.store_nd {{.*}} : vector<4xf32>
//  CHECK-NEXT: xegpu.fence
//  CHECK-NEXT: gpu.barrier
//  CHECK-NEXT: xegpu.load_nd {{.*}} -> vector<4xf32>
gpu.module @m {
  gpu.func @two_subgroups_meet_at_a_barrier(%data: memref<8x8xf32>, %scratch: memref<8x8xf32>) kernel
      attributes {intel_reqd_sub_group_size = 8 : i32} {
    %c4 = arith.constant 4 : index
    %subgroup = gpu.subgroup_id : index
    %mine = arith.muli %subgroup, %c4 : index
    %other = arith.subi %c4, %mine : index
    %data_block = xegpu.create_nd_tdesc %data : memref<8x8xf32> -> !xegpu.tensor_desc<4x8xf32>
    %scratch_block = xegpu.create_nd_tdesc %scratch : memref<8x8xf32> -> !xegpu.tensor_desc<4x8xf32>
    %sent = xegpu.load_nd %data_block[%mine, 0] : !xegpu.tensor_desc<4x8xf32> -> vector<4x8xf32>
    xegpu.store_nd %sent, %scratch_block[%mine, 0] : vector<4x8xf32>, !xegpu.tensor_desc<4x8xf32>
    xegpu.fence memory_kind = global, fence_scope = workgroup
    gpu.barrier
    %received = xegpu.load_nd %scratch_block[%other, 0] : !xegpu.tensor_desc<4x8xf32> -> vector<4x8xf32>
    xegpu.store_nd %received, %data_block[%mine, 0] : vector<4x8xf32>, !xegpu.tensor_desc<4x8xf32>
    gpu.return
  }
}
