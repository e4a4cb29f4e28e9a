// RUN: pyopt %s --split-input-file --xegpu-distribute --verify-numerics=strict --verify-diagnostics -o %t
// RUN: FileCheck %s < %t
// RUN: pyopt %s --split-input-file --xegpu-propagate-layout --xegpu-distribute --verify-numerics=strict --verify-diagnostics | FileCheck %s --check-prefix=GONE
// GONE-NOT: {{#xegpu.layout|convert_layout|warp_execute}}

#cols = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>
// CHECK-LABEL: @columns_stay_in_their_lane
// CHECK-NOT: gpu.shuffle
// CHECK: vector.multi_reduction <add>, {{.*}} [0] : vector<4x1xf32> to vector<1xf32>
// CHECK-NOT: gpu.shuffle
gpu.module @m {
  gpu.func @columns_stay_in_their_lane(%in: memref<4x16xf32>, %start: memref<16xf32>, %out: memref<16xf32>) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<4x16xf32> -> !xegpu.tensor_desc<4x16xf32, #cols>
    %v = xegpu.load_nd %in_block[0, 0] : !xegpu.tensor_desc<4x16xf32, #cols> -> vector<4x16xf32>
    %start_block = xegpu.create_nd_tdesc %start : memref<16xf32> -> !xegpu.tensor_desc<16xf32>
    %acc = xegpu.load_nd %start_block[0] : !xegpu.tensor_desc<16xf32> -> vector<16xf32>
    %r = vector.multi_reduction <add>, %v, %acc [0] : vector<4x16xf32> to vector<16xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<16xf32> -> !xegpu.tensor_desc<16xf32>
    xegpu.store_nd %r, %out_block[0] : vector<16xf32>, !xegpu.tensor_desc<16xf32>
    gpu.return
  }
}

// -----

#grid = #xegpu.layout<lane_layout = [2, 8], lane_data = [1, 1]>
// CHECK-LABEL: @columns_of_a_grid_take_one_step
// CHECK: gpu.shuffle xor %{{.*}}, %c8_i32, %c16_i32
// CHECK: gpu.shuffle xor %{{.*}}, %c8_i32, %c16_i32
// CHECK-NOT: gpu.shuffle xor
gpu.module @m {
  gpu.func @columns_of_a_grid_take_one_step(%in: memref<4x16xi32>, %out: memref<16xi32>) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<4x16xi32> -> !xegpu.tensor_desc<4x16xi32, #grid>
    %v = xegpu.load_nd %in_block[0, 0] : !xegpu.tensor_desc<4x16xi32, #grid> -> vector<4x16xi32>
    %acc = arith.constant dense<7> : vector<16xi32>
    %r = vector.multi_reduction <xor>, %v, %acc [0] : vector<4x16xi32> to vector<16xi32>
    %out_block = xegpu.create_nd_tdesc %out : memref<16xi32> -> !xegpu.tensor_desc<16xi32>
    xegpu.store_nd %r, %out_block[0] : vector<16xi32>, !xegpu.tensor_desc<16xi32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @eight_lanes
// CHECK: vector.reduction <mul>, %{{.*}} : vector<2xf32> into f32
// CHECK-COUNT-3: gpu.shuffle xor {{.*}}, %c8_i32 : f32
// CHECK-NOT: gpu.shuffle
gpu.module @m {
  gpu.func @eight_lanes(%in: memref<16xf32>, %out: memref<f32>) kernel attributes {intel_reqd_sub_group_size = 8 : i32} {
    %in_block = xegpu.create_nd_tdesc %in : memref<16xf32> -> !xegpu.tensor_desc<16xf32>
    %v = xegpu.load_nd %in_block[0] : !xegpu.tensor_desc<16xf32> -> vector<16xf32>
    %acc = arith.constant -2.0 : f32
    %r = vector.reduction <mul>, %v, %acc : vector<16xf32> into f32
    memref.store %r, %out[] : memref<f32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @indices_over_32_lanes
// CHECK-COUNT-5: gpu.shuffle xor {{.*}}, %c32_i32 : i64
gpu.module @m {
  gpu.func @indices_over_32_lanes(%out: memref<index>) kernel attributes {intel_reqd_sub_group_size = 32 : i32} {
    %v = vector.step : vector<64xindex>
    %r = vector.reduction <add>, %v : vector<64xindex> into index
    memref.store %r, %out[] : memref<index>
    gpu.return
  }
}

// -----

#cols = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>
// Every lane holds the one row, so summing over it must not count it sixteen times.
// CHECK-LABEL: @replicated_dimension
// CHECK-NOT: gpu.shuffle
gpu.module @m {
  gpu.func @replicated_dimension(%out: memref<16xi32>) kernel {
    %v = arith.constant {layout_result_0 = #cols} dense<[[1], [2]]> : vector<2x1xi32>
    %acc = arith.constant 5 : i32
    %r = vector.multi_reduction <add>, %v, %acc [0, 1] : vector<2x1xi32> to i32
    %all = vector.broadcast %r : i32 to vector<16xi32>
    %out_block = xegpu.create_nd_tdesc %out : memref<16xi32> -> !xegpu.tensor_desc<16xi32>
    xegpu.store_nd %all, %out_block[0] : vector<16xi32>, !xegpu.tensor_desc<16xi32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @loop_carries_row_maxima
// CHECK: scf.for {{.*}} -> (vector<2xf32>, vector<2xf32>)
// CHECK: gpu.shuffle xor
gpu.module @m {
  gpu.func @loop_carries_row_maxima(%in: memref<2x16xf32>, %out: memref<2x16xf32>) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<2x16xf32> -> !xegpu.tensor_desc<2x16xf32>
    %v = xegpu.load_nd %in_block[0, 0] : !xegpu.tensor_desc<2x16xf32> -> vector<2x16xf32>
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %low = arith.constant dense<-1.0> : vector<2xf32>
    %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %low, %unused = %low) -> (vector<2xf32>, vector<2xf32>) {
      %max = vector.multi_reduction <maxnumf>, %v, %a [1] : vector<2x16xf32> to vector<2xf32>
      %more = vector.fma %max, %max, %a : vector<2xf32>
      scf.yield %more, %more : vector<2xf32>, vector<2xf32>
    }
    %column = vector.shape_cast %r#0 : vector<2xf32> to vector<2x1xf32>
    %wide = vector.broadcast %column : vector<2x1xf32> to vector<2x16xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<2x16xf32> -> !xegpu.tensor_desc<2x16xf32>
    xegpu.store_nd %wide, %out_block[0, 0] : vector<2x16xf32>, !xegpu.tensor_desc<2x16xf32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @branch
// CHECK: scf.if {{.*}} -> (vector<2x1xf32>)
gpu.module @m {
  gpu.func @branch(%in: memref<2x16xf32>, %out: memref<2x16xf32>, %flag: i1) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<2x16xf32> -> !xegpu.tensor_desc<2x16xf32>
    %v = xegpu.load_nd %in_block[0, 0] : !xegpu.tensor_desc<2x16xf32> -> vector<2x16xf32>
    %r = scf.if %flag -> vector<2x16xf32> {
      %e = math.exp %v : vector<2x16xf32>
      scf.yield %e : vector<2x16xf32>
    } else {
      scf.yield %v : vector<2x16xf32>
    }
    %out_block = xegpu.create_nd_tdesc %out : memref<2x16xf32> -> !xegpu.tensor_desc<2x16xf32>
    xegpu.store_nd %r, %out_block[0, 0] : vector<2x16xf32>, !xegpu.tensor_desc<2x16xf32>
    gpu.return
  }
}

// -----

#cols = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>
#rows = #xegpu.layout<lane_layout = [16, 1], lane_data = [1, 1]>
#line = #xegpu.layout<lane_layout = [16], lane_data = [1]>
// CHECK-LABEL: @unit_dimensions_come_and_go
// CHECK-NOT: gpu.shuffle
gpu.module @m {
  gpu.func @unit_dimensions_come_and_go(%in: memref<1x16xf32>, %out: memref<16x1xf32>) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<1x16xf32> -> !xegpu.tensor_desc<1x16xf32, #cols>
    %v = xegpu.load_nd %in_block[0, 0] : !xegpu.tensor_desc<1x16xf32, #cols> -> vector<1x16xf32>
    %flat = vector.shape_cast %v {layout_result_0 = #line} : vector<1x16xf32> to vector<16xf32>
    %row = vector.shape_cast %flat {layout_result_0 = #cols} : vector<16xf32> to vector<1x16xf32>
    %column = vector.shape_cast %row {layout_result_0 = #rows} : vector<1x16xf32> to vector<16x1xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<16x1xf32> -> !xegpu.tensor_desc<16x1xf32>
    xegpu.store_nd %column, %out_block[0, 0] : vector<16x1xf32>, !xegpu.tensor_desc<16x1xf32>
    gpu.return
  }
}

// -----

#grid = #xegpu.layout<lane_layout = [2, 8], lane_data = [1, 1]>
// CHECK-LABEL: @transpose_stays_in_the_lane
// CHECK-NOT: gpu.shuffle
// CHECK: vector.transpose {{.*}} : vector<2x2xf32> to vector<2x2xf32>
gpu.module @m {
  gpu.func @transpose_stays_in_the_lane(%in: memref<4x16xf32>, %out: memref<16xf32>) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<4x16xf32> -> !xegpu.tensor_desc<4x16xf32, #grid>
    %v = xegpu.load_nd %in_block[0, 0] : !xegpu.tensor_desc<4x16xf32, #grid> -> vector<4x16xf32>
    %t = vector.transpose %v, [1, 0] : vector<4x16xf32> to vector<16x4xf32>
    %acc = arith.constant dense<0.0> : vector<16xf32>
    %r = vector.multi_reduction <minimumf>, %t, %acc [1] : vector<16x4xf32> to vector<16xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<16xf32> -> !xegpu.tensor_desc<16xf32>
    xegpu.store_nd %r, %out_block[0] : vector<16xf32>, !xegpu.tensor_desc<16xf32>
    gpu.return
  }
}

// -----

#cols = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>
// CHECK-LABEL: @bitcast_needs_whole_words
// CHECK: gpu.shuffle idx
// CHECK: vector.bitcast {{.*}} : vector<1x2xi16> to vector<1x1xi32>
gpu.module @m {
  gpu.func @bitcast_needs_whole_words(%in: memref<1x32xi16>, %out: memref<1x16xi32>) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<1x32xi16> -> !xegpu.tensor_desc<1x32xi16, #cols>
    %v = xegpu.load_nd %in_block[0, 0] : !xegpu.tensor_desc<1x32xi16, #cols> -> vector<1x32xi16>
    %words = vector.bitcast %v : vector<1x32xi16> to vector<1x16xi32>
    %out_block = xegpu.create_nd_tdesc %out : memref<1x16xi32> -> !xegpu.tensor_desc<1x16xi32>
    xegpu.store_nd %words, %out_block[0, 0] : vector<1x16xi32>, !xegpu.tensor_desc<1x16xi32>
    gpu.return
  }
}

// -----

#pairs = #xegpu.layout<lane_layout = [16], lane_data = [2]>
// CHECK-LABEL: @element_at_a_computed_position
// CHECK: arith.remui
// CHECK: gpu.shuffle idx
// CHECK: arith.select
gpu.module @m {
  gpu.func @element_at_a_computed_position(%in: memref<32xf32>, %out: memref<32xf32>, %n: index) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<32xf32> -> !xegpu.tensor_desc<32xf32, #pairs>
    %v = xegpu.load_nd %in_block[0] : !xegpu.tensor_desc<32xf32, #pairs> -> vector<32xf32>
    %c32 = arith.constant 32 : index
    %at = arith.remui %n, %c32 : index
    %x = vector.extract %v[%at] : f32 from vector<32xf32>
    %r = vector.insert %x, %v[31] : f32 into vector<32xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<32xf32> -> !xegpu.tensor_desc<32xf32>
    xegpu.store_nd %r, %out_block[0] : vector<32xf32>, !xegpu.tensor_desc<32xf32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @aligned_slices
// CHECK: vector.extract_strided_slice {{.*}}offsets = [1, 1], sizes = [2, 1]
// CHECK: vector.insert_strided_slice {{.*}}offsets = [2, 0]
// CHECK-NOT: gpu.shuffle
gpu.module @m {
  gpu.func @aligned_slices(%in: memref<4x32xf32>, %out: memref<4x32xf32>) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<4x32xf32> -> !xegpu.tensor_desc<4x32xf32>
    %v = xegpu.load_nd %in_block[0, 0] : !xegpu.tensor_desc<4x32xf32> -> vector<4x32xf32>
    %part = vector.extract_strided_slice %v {offsets = [1, 16], sizes = [2, 16], strides = [1, 1]} : vector<4x32xf32> to vector<2x16xf32>
    %r = vector.insert_strided_slice %part, %v {offsets = [2, 0], strides = [1, 1]} : vector<2x16xf32> into vector<4x32xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<4x32xf32> -> !xegpu.tensor_desc<4x32xf32>
    xegpu.store_nd %r, %out_block[0, 0] : vector<4x32xf32>, !xegpu.tensor_desc<4x32xf32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @unaligned_slices
// CHECK: gpu.shuffle idx
// CHECK: arith.select
gpu.module @m {
  gpu.func @unaligned_slices(%in: memref<32xf32>, %out: memref<32xf32>) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<32xf32> -> !xegpu.tensor_desc<32xf32>
    %v = xegpu.load_nd %in_block[0] : !xegpu.tensor_desc<32xf32> -> vector<32xf32>
    %part = vector.extract_strided_slice %v {offsets = [3], sizes = [16], strides = [1]} : vector<32xf32> to vector<16xf32>
    %r = vector.insert_strided_slice %part, %v {offsets = [9], strides = [1]} : vector<16xf32> into vector<32xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<32xf32> -> !xegpu.tensor_desc<32xf32>
    xegpu.store_nd %r, %out_block[0] : vector<32xf32>, !xegpu.tensor_desc<32xf32>
    gpu.return
  }
}

// -----

#cols = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>
#line = #xegpu.layout<lane_layout = [16], lane_data = [1]>
// CHECK-LABEL: @equivalent_layouts_need_nothing
// CHECK: %[[V:.*]] = xegpu.load_nd
// CHECK-NOT: vector.
// CHECK: xegpu.store_nd %[[V]]
gpu.module @m {
  gpu.func @equivalent_layouts_need_nothing(%in: memref<16xf32>, %out: memref<16xf32>) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<16xf32> -> !xegpu.tensor_desc<16xf32, #line>
    %v = xegpu.load_nd %in_block[0] : !xegpu.tensor_desc<16xf32, #line> -> vector<16xf32>
    %r = xegpu.convert_layout %v <{input_layout = #line, target_layout = #xegpu.slice<#cols, dims = [0]>}> : vector<16xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<16xf32> -> !xegpu.tensor_desc<16xf32>
    xegpu.store_nd %r, %out_block[0] : vector<16xf32>, !xegpu.tensor_desc<16xf32>
    gpu.return
  }
}

// -----

#cols = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>
#line = #xegpu.layout<lane_layout = [16], lane_data = [1]>
// CHECK-LABEL: @each_lane_has_what_it_needs
// CHECK: %[[LANE:.*]] = gpu.lane_id
// CHECK-NOT: gpu.shuffle
// CHECK: vector.extract %{{.*}}[%[[LANE]]] : f32 from vector<16xf32>
gpu.module @m {
  gpu.func @each_lane_has_what_it_needs(%out: memref<16xf32>, %x: f32) kernel {
    %all = vector.broadcast %x {layout_result_0 = #xegpu.slice<#cols, dims = [1]>} : f32 to vector<16xf32>
    %r = xegpu.convert_layout %all <{input_layout = #xegpu.slice<#cols, dims = [1]>, target_layout = #line}> : vector<16xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<16xf32> -> !xegpu.tensor_desc<16xf32>
    xegpu.store_nd %r, %out_block[0] : vector<16xf32>, !xegpu.tensor_desc<16xf32>
    gpu.return
  }
}

// -----

#cols = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>
#grid = #xegpu.layout<lane_layout = [2, 8], lane_data = [1, 1]>
// CHECK-LABEL: @conversion_between_lanes
// CHECK: gpu.shuffle idx
// CHECK: arith.select
gpu.module @m {
  gpu.func @conversion_between_lanes(%in: memref<2x16xf32>, %out: memref<2x16xf32>) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<2x16xf32> -> !xegpu.tensor_desc<2x16xf32, #cols>
    %v = xegpu.load_nd %in_block[0, 0] : !xegpu.tensor_desc<2x16xf32, #cols> -> vector<2x16xf32>
    %r = xegpu.convert_layout %v <{input_layout = #cols, target_layout = #grid}> : vector<2x16xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<2x16xf32> -> !xegpu.tensor_desc<2x16xf32, #grid>
    xegpu.store_nd %r, %out_block[0, 0] : vector<2x16xf32>, !xegpu.tensor_desc<2x16xf32, #grid>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @table_and_mask
// CHECK: gpu.lane_id
// CHECK: arith.cmpi slt
// CHECK-NOT: gpu.shuffle
gpu.module @m {
  gpu.func @table_and_mask(%out: memref<16xi32>, %count: index) kernel {
    %table = arith.constant dense<[3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3]> : vector<16xi32>
    %mask = vector.create_mask %count : vector<16xi1>
    %zero = arith.constant dense<0> : vector<16xi32>
    %r = arith.select %mask, %table, %zero : vector<16xi1>, vector<16xi32>
    %out_block = xegpu.create_nd_tdesc %out : memref<16xi32> -> !xegpu.tensor_desc<16xi32>
    xegpu.store_nd %r, %out_block[0] : vector<16xi32>, !xegpu.tensor_desc<16xi32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @vector_argument_and_blocks
// CHECK-SAME: vector<16xf32>
// CHECK: vector.extract
// CHECK: cf.cond_br
gpu.module @m {
  gpu.func @vector_argument_and_blocks(%out: memref<16xf32>, %v: vector<16xf32>, %flag: i1) kernel {
    %twice = arith.addf %v, %v : vector<16xf32>
    cf.cond_br %flag, ^write, ^done
    ^write:
    %out_block = xegpu.create_nd_tdesc %out : memref<16xf32> -> !xegpu.tensor_desc<16xf32>
    xegpu.store_nd %twice, %out_block[0] : vector<16xf32>, !xegpu.tensor_desc<16xf32>
    cf.br ^done
    ^done:
    gpu.return
  }
}

// -----

// Shuffles and arith take signless integers only.
// CHECK-LABEL: @unsigned_elements
//       CHECK: gpu.shuffle xor {{.*}} : i16
//       CHECK: arith.maxui
//       CHECK: gpu.shuffle idx {{.*}} : i16
gpu.module @m {
  gpu.func @unsigned_elements(%in: memref<2x32xui16>, %out: memref<2xui16>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %block = xegpu.create_nd_tdesc %in : memref<2x32xui16> -> !xegpu.tensor_desc<2x32xui16>
    %v = xegpu.load_nd %block[0, 0] : !xegpu.tensor_desc<2x32xui16> -> vector<2x32xui16>
    %floor = memref.load %out[%c0] : memref<2xui16>
    %peak = vector.multi_reduction <maxui>, %v, %floor [0, 1] : vector<2x32xui16> to ui16
    memref.store %peak, %out[%c0] : memref<2xui16>
    %one = vector.extract %v[1, 21] : ui16 from vector<2x32xui16>
    memref.store %one, %out[%c1] : memref<2xui16>
    gpu.return
  }
}
