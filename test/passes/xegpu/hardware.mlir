// RUN: pyopt %s --xegpu-distribute --remarks --verify-diagnostics --verify-numerics=strict -o %t
// RUN: FileCheck %s < %t
// RUN: %if mlir-opt %{ mlir-opt %t --gpu-lower-to-xevm-pipeline="xegpu-op-level=lane binary-format=llvm" -o %t.binary %}

!tall = !xegpu.tensor_desc<16x16xf32>
!stepped = !xegpu.tensor_desc<8x16xf16, #xegpu.layout<inst_data = [4, 16]>>
!doubles = !xegpu.tensor_desc<2x16xf64>
!odd = !xegpu.tensor_desc<1x3xf32>
!halves = !xegpu.tensor_desc<16x16xf16>
!shared = !xegpu.tensor_desc<32xf32, #xegpu.block_tdesc_attr<memory_space = slm>>
#pairs = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 2]>
#columns = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>

gpu.module @m [#xevm.target<chip = "pvc">] {
  // CHECK-LABEL: @stores_are_shorter_than_loads
  // CHECK-SAME: intel_reqd_sub_group_size = 16
  // CHECK: xegpu.load_nd {{.*}}<16x16xf32> -> vector<16xf32>
  // CHECK: xegpu.store_nd {{.*}}[1, 0] {{.*}}<8x16xf32>
  // CHECK: xegpu.store_nd {{.*}}[9, 0] {{.*}}<8x16xf32>
  gpu.func @stores_are_shorter_than_loads(%m: memref<16x16xf32>) kernel {
    %block = xegpu.create_nd_tdesc %m : memref<16x16xf32> -> !tall
    %v = xegpu.load_nd %block[0, 0] : !tall -> vector<16x16xf32>
    xegpu.store_nd %v, %block[1, 0] : vector<16x16xf32>, !tall
    gpu.return
  }

  // CHECK-LABEL: @inst_data
  // CHECK-COUNT-2: xegpu.load_nd {{.*}}<4x16xf16>
  // CHECK-COUNT-2: xegpu.store_nd {{.*}}<4x16xf16>
  gpu.func @inst_data(%m: memref<8x32xf16>) kernel {
    %block = xegpu.create_nd_tdesc %m : memref<8x32xf16> -> !stepped
    %v = xegpu.load_nd %block[0, 0] : !stepped -> vector<8x16xf16>
    xegpu.store_nd %v, %block[0, 16] : vector<8x16xf16>, !stepped
    gpu.return
  }

  // A mask stands in for the boundary check.
  // CHECK-LABEL: @no_block_of_64_bits
  // CHECK-COUNT-2: xegpu.load {{.*}} : i64, index, i1 -> f64
  // CHECK-COUNT-2: xegpu.store {{.*}} : f64, i64, index, i1
  gpu.func @no_block_of_64_bits(%m: memref<2x16xf64>) kernel {
    %block = xegpu.create_nd_tdesc %m : memref<2x16xf64> -> !doubles
    // expected-remark @+1 {{so it becomes gathers}}
    %v = xegpu.load_nd %block[1, -3] : !doubles -> vector<2x16xf64>
    // expected-remark @+1 {{so it becomes scatters}}
    xegpu.store_nd %v, %block[0, 1] : vector<2x16xf64>, !doubles
    gpu.return
  }

  // CHECK-LABEL: @fewer_elements_than_lanes
  // CHECK-COUNT-3: xegpu.load {{.*}} -> f32
  // CHECK-COUNT-3: xegpu.store {{.*}} : f32
  gpu.func @fewer_elements_than_lanes(%m: memref<2x16xf32>) kernel {
    %block = xegpu.create_nd_tdesc %m : memref<2x16xf32> -> !odd
    // expected-remark @+1 {{so it becomes gathers}}
    %v = xegpu.load_nd %block[0, 0] : !odd -> vector<1x3xf32>
    // expected-remark @+1 {{so it becomes scatters}}
    xegpu.store_nd %v, %block[0, 1] : vector<1x3xf32>, !odd
    gpu.return
  }

  // CHECK-LABEL: @no_block_in_shared_memory
  // CHECK-COUNT-2: xegpu.store {{.*}} : f32, memref<32xf32, 3>
  gpu.func @no_block_in_shared_memory(%m: memref<32xf32, 3>) kernel {
    %block = xegpu.create_nd_tdesc %m : memref<32xf32, 3> -> !shared
    %v = arith.constant dense<1.5> : vector<32xf32>
    // expected-remark @+1 {{so it becomes scatters}}
    xegpu.store_nd %v, %block[0] : vector<32xf32>, !shared
    gpu.return
  }

  // CHECK-LABEL: @transposed_halves
  // CHECK: xegpu.load_nd {{.*}}transpose{{.*}}<16x8xi32> -> vector<8xi32>
  // CHECK-NOT: gpu.shuffle
  gpu.func @transposed_halves(%m: memref<16x32xf16>) kernel {
    %block = xegpu.create_nd_tdesc %m : memref<16x32xf16> -> !halves
    // expected-remark @+1 {{2 elements are read as one}}
    %v = xegpu.load_nd %block[0, 16] <{transpose = array<i64: 1, 0>}> : !halves -> vector<16x16xf16>
    xegpu.store_nd %v, %block[0, 0] : vector<16x16xf16>, !halves
    gpu.return
  }

  // CHECK-LABEL: @two_transposed_rows_in_a_lane
  // CHECK: xegpu.load_nd {{.*}}transpose{{.*}}<32x8xf32> -> vector<16xf32>
  gpu.func @two_transposed_rows_in_a_lane(%in: memref<32x16xf32>, %out: memref<8x32xf32>) kernel {
    %from = xegpu.create_nd_tdesc %in : memref<32x16xf32> -> !xegpu.tensor_desc<32x8xf32>
    %v = xegpu.load_nd %from[0, 0] <{layout = #pairs, transpose = array<i64: 1, 0>}>
      : !xegpu.tensor_desc<32x8xf32> -> vector<8x32xf32>
    %to = xegpu.create_nd_tdesc %out : memref<8x32xf32> -> !xegpu.tensor_desc<8x32xf32, #columns>
    xegpu.store_nd %v, %to[0, 0] : vector<8x32xf32>, !xegpu.tensor_desc<8x32xf32, #columns>
    gpu.return
  }

  // CHECK-LABEL: @reduction_inside_a_lane
  // CHECK-NOT: multi_reduction
  // CHECK: vector.reduction <add>, %{{.*}} : vector<16xf32> into f32
  // CHECK-NOT: gpu.shuffle
  gpu.func @reduction_inside_a_lane(%m: memref<16x16xf32>) kernel {
    %block = xegpu.create_nd_tdesc %m : memref<16x16xf32> -> !tall
    %v = xegpu.load_nd %block[0, 0] : !tall -> vector<16x16xf32>
    %start = arith.constant dense<1.0> : vector<16xf32>
    %sums = vector.multi_reduction <add>, %v, %start [0] : vector<16x16xf32> to vector<16xf32>
    %rows = vector.broadcast %sums : vector<16xf32> to vector<16x16xf32>
    xegpu.store_nd %rows, %block[0, 0] : vector<16x16xf32>, !tall
    gpu.return
  }

  // Four shuffles for each row, although the broadcast would rather have its lanes along the rows.
  // CHECK-LABEL: @row_norm
  // CHECK-COUNT-64: gpu.shuffle
  // CHECK-NOT: gpu.shuffle
  gpu.func @row_norm(%m: memref<16x16xf32>) kernel {
    %block = xegpu.create_nd_tdesc %m : memref<16x16xf32> -> !tall
    %v = xegpu.load_nd %block[0, 0] <{layout = #columns}> : !tall -> vector<16x16xf32>
    %start = arith.constant dense<1.0> : vector<16xf32>
    %peaks = vector.multi_reduction <maximumf>, %v, %start [1] : vector<16x16xf32> to vector<16xf32>
    %across = vector.broadcast %peaks : vector<16xf32> to vector<16x16xf32>
    %down = vector.transpose %across, [1, 0] : vector<16x16xf32> to vector<16x16xf32>
    %scaled = arith.divf %v, %down : vector<16x16xf32>
    xegpu.store_nd %scaled, %block[0, 0] : vector<16x16xf32>, !tall
    gpu.return
  }

  // CHECK-LABEL: @subgroup_from_thread_id
  // CHECK: gpu.thread_id x
  // CHECK: gpu.shuffle idx
  // CHECK: xegpu.load_nd {{.*}} -> vector<16xf32>
  gpu.func @subgroup_from_thread_id(%m: memref<32x16xf32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %row = gpu.thread_id x
    %block = xegpu.create_nd_tdesc %m : memref<32x16xf32> -> !tall
    %v = xegpu.load_nd %block[%row, 0] : !tall -> vector<16x16xf32>
    %twice = arith.addf %v, %v : vector<16x16xf32>
    xegpu.store_nd %twice, %block[%row, 0] : vector<16x16xf32>, !tall
    gpu.return
  }

  // CHECK-LABEL: @carried_descriptor
  // CHECK: scf.for {{.*}} -> (vector<2xi64>)
  // CHECK-NOT: xegpu.update_nd_offset
  gpu.func @carried_descriptor(%m: memref<32x16xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %first = xegpu.create_nd_tdesc %m[0, 0] : memref<32x16xf32> -> !tall
    scf.for %i = %c0 to %c2 step %c1 iter_args(%block = %first) -> !tall {
      %v = xegpu.load_nd %block : !tall -> vector<16x16xf32>
      %twice = arith.addf %v, %v : vector<16x16xf32>
      xegpu.store_nd %twice, %block : vector<16x16xf32>, !tall
      %next = xegpu.update_nd_offset %block, [16, 0] : !tall
      scf.yield %next : !tall
    }
    gpu.return
  }

  // CHECK-LABEL: @carried_single_element
  // CHECK: scf.for {{.*}} -> (f32)
  gpu.func @carried_single_element(%m: memref<1x16xf32>, %steps: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %block = xegpu.create_nd_tdesc %m : memref<1x16xf32> -> !xegpu.tensor_desc<1x16xf32>
    %v = xegpu.load_nd %block[0, 0] : !xegpu.tensor_desc<1x16xf32> -> vector<1x16xf32>
    %total = scf.for %i = %c0 to %steps step %c1 iter_args(%sum = %v) -> vector<1x16xf32> {
      %next = arith.addf %sum, %v : vector<1x16xf32>
      scf.yield %next : vector<1x16xf32>
    }
    xegpu.store_nd %total, %block[0, 0] : vector<1x16xf32>, !xegpu.tensor_desc<1x16xf32>
    gpu.return
  }

  // CHECK-LABEL: @broken_limits
  // CHECK-COUNT-3: xegpu.load_nd {{.*}} -> vector<16xf16>
  gpu.func @broken_limits(%short: memref<16x16xf16>, %uneven: memref<16x34xf16>, %wide: memref<16x64xf16>) kernel {
    // expected-warning @+1 {{rows of at least 64 bytes, but these have 32}}
    %first = xegpu.create_nd_tdesc %short : memref<16x16xf16> -> !halves
    %a = xegpu.load_nd %first[0, 0] : !halves -> vector<16x16xf16>
    // expected-warning @+1 {{a pitch that is a multiple of 8 bytes, but it is 68}}
    %second = xegpu.create_nd_tdesc %uneven : memref<16x34xf16> -> !halves
    // expected-warning @+1 {{a column offset that is a multiple of 4 bytes, but it is 2}}
    %b = xegpu.load_nd %second[0, 1] : !halves -> vector<16x16xf16>
    %view = memref.subview %wide[0, 4] [16, 32] [1, 1] : memref<16x64xf16> to memref<16x32xf16, strided<[64, 1], offset: 4>>
    // expected-warning @+1 {{a base aligned to 64 bytes, but it is 8 bytes into its buffer}}
    %third = xegpu.create_nd_tdesc %view : memref<16x32xf16, strided<[64, 1], offset: 4>> -> !halves
    %sum = arith.addf %a, %b : vector<16x16xf16>
    %c = xegpu.load_nd %third[0, 0] : !halves -> vector<16x16xf16>
    %total = arith.addf %sum, %c : vector<16x16xf16>
    xegpu.store_nd %total, %first[0, 0] : vector<16x16xf16>, !halves
    gpu.return
  }
}
