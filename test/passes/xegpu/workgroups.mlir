// RUN: pyopt %s --xegpu-wg-to-sg-distribute --verify-numerics=strict -o %t
// RUN: FileCheck %s < %t
// RUN: not grep sg_layout %t
// RUN: pyopt %t --xegpu-distribute --verify-diagnostics --verify-numerics=strict -o %t.lanes
// RUN: %if mlir-opt %{ mlir-opt %t.lanes --gpu-lower-to-xevm-pipeline="xegpu-op-level=lane binary-format=llvm" -o %t.binary %}

!quarters = !xegpu.tensor_desc<16x32xf32, #xegpu.layout<sg_layout = [2, 2], sg_data = [8, 16]>>
!bands = !xegpu.tensor_desc<16x32xf32, #xegpu.layout<sg_layout = [4, 1], sg_data = [4, 32]>>
!rounds = !xegpu.tensor_desc<16x32xf32, #xegpu.layout<sg_layout = [4, 1], sg_data = [2, 32]>>
!strips = !xegpu.tensor_desc<16x32xf32, #xegpu.layout<sg_layout = [1, 4], sg_data = [16, 8]>>
!pairs = !xegpu.tensor_desc<16x16xf16, #xegpu.layout<sg_layout = [4, 1], sg_data = [4, 16]>>
!halves = !xegpu.tensor_desc<16x32xf16>

gpu.module @m [#xevm.target<chip = "pvc">] {
  // Each subgroup stores just what it has loaded, so none has to wait.
  // CHECK-LABEL: @in_place
  // CHECK-SAME: known_block_size = array<i32: 64, 1, 1>
  // CHECK: gpu.subgroup_id
  // CHECK-COUNT-2: xegpu.load_nd {{.*}} -> vector<2x32xf32>
  // CHECK: arith.addf {{.*}} : vector<4x32xf32>
  // CHECK-NOT: gpu.barrier
  // CHECK: xegpu.store_nd {{.*}} : vector<2x32xf32>
  // CHECK: xegpu.store_nd {{.*}} : vector<2x32xf32>
  gpu.func @in_place(%m: memref<16x32xf32>) kernel {
    %block = xegpu.create_nd_tdesc %m : memref<16x32xf32> -> !rounds
    %v = xegpu.load_nd %block[0, 0] : !rounds -> vector<16x32xf32>
    %twice = arith.addf %v, %v : vector<16x32xf32>
    xegpu.store_nd %twice, %block[0, 0] : vector<16x32xf32>, !rounds
    gpu.return
  }

  // CHECK-LABEL: @overwrites_what_another_loads
  // CHECK: xegpu.load_nd
  // CHECK: gpu.barrier
  // CHECK: xegpu.store_nd
  gpu.func @overwrites_what_another_loads(%m: memref<16x32xf32>) kernel {
    %block = xegpu.create_nd_tdesc %m : memref<16x32xf32> -> !bands
    %v = xegpu.load_nd %block[0, 0] : !bands -> vector<16x32xf32>
    xegpu.store_nd %v, %block[1, 0] : vector<16x32xf32>, !bands
    gpu.return
  }

  // CHECK-LABEL: @two_layouts
  // CHECK-SAME: workgroup(%[[SHARED:.*]] : memref<512xf32, 3>)
  // CHECK: xegpu.store %{{.*}}, %[[SHARED]]{{.*}} : vector<8x16xf32>
  // CHECK: gpu.barrier
  // CHECK: xegpu.load %[[SHARED]]{{.*}} -> vector<4x32xf32>
  // CHECK: gpu.barrier
  gpu.func @two_layouts(%in: memref<16x32xf32>, %out: memref<16x32xf32>) kernel {
    %from = xegpu.create_nd_tdesc %in : memref<16x32xf32> -> !quarters
    %v = xegpu.load_nd %from[0, 0] : !quarters -> vector<16x32xf32>
    %to = xegpu.create_nd_tdesc %out : memref<16x32xf32> -> !bands
    xegpu.store_nd %v, %to[0, 0] : vector<16x32xf32>, !bands
    gpu.return
  }

  // Only the partial sums go through shared memory, and one of the two subgroups that have a total stores it.
  // CHECK-LABEL: @reduction_across_subgroups
  // CHECK-SAME: workgroup(%{{.*}} : memref<64xf32, 3>)
  // CHECK: vector.multi_reduction <add>{{.*}} vector<8x16xf32> to vector<16xf32>
  // CHECK-COUNT-2: gpu.barrier
  // CHECK: vector.multi_reduction <add>{{.*}} vector<16x2xf32> to vector<16xf32>
  // CHECK: scf.if
  // CHECK: xegpu.store_nd
  gpu.func @reduction_across_subgroups(%in: memref<16x32xf32>, %out: memref<32xf32>) kernel {
    %from = xegpu.create_nd_tdesc %in : memref<16x32xf32> -> !quarters
    %v = xegpu.load_nd %from[0, 0] : !quarters -> vector<16x32xf32>
    %start = arith.constant dense<1.0> : vector<32xf32>
    %sums = vector.multi_reduction <add>, %v, %start [0] : vector<16x32xf32> to vector<32xf32>
    %to = xegpu.create_nd_tdesc %out : memref<32xf32> -> !xegpu.tensor_desc<32xf32>
    xegpu.store_nd %sums, %to[0] : vector<32xf32>, !xegpu.tensor_desc<32xf32>
    gpu.return
  }

  // CHECK-LABEL: @product
  // CHECK: xegpu.dpas {{.*}} : vector<8x32xf16>, vector<32x16xf16>, vector<8x16xf32> -> vector<8x16xf32>
  gpu.func @product(%a: memref<16x32xf16>, %b: memref<32x32xf16>, %c: memref<16x32xf32>) kernel {
    %a_block = xegpu.create_nd_tdesc %a : memref<16x32xf16> -> !halves
    %b_block = xegpu.create_nd_tdesc %b : memref<32x32xf16> -> !xegpu.tensor_desc<32x32xf16>
    %c_block = xegpu.create_nd_tdesc %c : memref<16x32xf32> -> !quarters
    %lhs = xegpu.load_nd %a_block[0, 0] : !halves -> vector<16x32xf16>
    %rhs = xegpu.load_nd %b_block[0, 0] : !xegpu.tensor_desc<32x32xf16> -> vector<32x32xf16>
    %acc = xegpu.load_nd %c_block[0, 0] : !quarters -> vector<16x32xf32>
    %sum = xegpu.dpas %lhs, %rhs, %acc : vector<16x32xf16>, vector<32x32xf16>, vector<16x32xf32> -> vector<16x32xf32>
    xegpu.store_nd %sum, %c_block[0, 0] : vector<16x32xf32>, !quarters
    gpu.return
  }

  // CHECK-LABEL: @product_with_fewer_columns_than_lanes
  // CHECK: xegpu.dpas {{.*}} -> vector<16x32xf32>
  // CHECK-COUNT-2: gpu.barrier
  gpu.func @product_with_fewer_columns_than_lanes(%c: memref<16x32xf32>) kernel {
    %lhs = arith.constant dense<2.0> : vector<16x16xf16>
    %rhs = arith.constant dense<3.0> : vector<16x32xf16>
    %sum = xegpu.dpas %lhs, %rhs : vector<16x16xf16>, vector<16x32xf16> -> vector<16x32xf32>
    %c_block = xegpu.create_nd_tdesc %c : memref<16x32xf32> -> !strips
    xegpu.store_nd %sum, %c_block[0, 0] : vector<16x32xf32>, !strips
    gpu.return
  }

  // CHECK-LABEL: @packed_rows_in_several_subgroups
  // CHECK: xegpu.load_nd {{.*}} -> vector<4x16xf16>
  // CHECK: vector.transpose {{.*}} to vector<2x16x2xf16>
  gpu.func @packed_rows_in_several_subgroups(%b: memref<16x32xf16>, %c: memref<16x32xf32>) kernel {
    %b_block = xegpu.create_nd_tdesc %b : memref<16x32xf16> -> !pairs
    %rhs = xegpu.load_nd %b_block[0, 0] <{packed}> : !pairs -> vector<8x16x2xf16>
    %lhs = arith.constant dense<2.0> : vector<16x16xf16>
    %sum = xegpu.dpas %lhs, %rhs : vector<16x16xf16>, vector<8x16x2xf16> -> vector<16x16xf32>
    %c_block = xegpu.create_nd_tdesc %c : memref<16x32xf32> -> !xegpu.tensor_desc<16x16xf32>
    xegpu.store_nd %sum, %c_block[0, 0] : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32>
    gpu.return
  }

  // CHECK-LABEL: @matrix_in_shared_memory
  // CHECK: xegpu.store_matrix {{.*}} : vector<8x16xf32>
  // CHECK: gpu.barrier
  // CHECK: xegpu.load_matrix {{.*}} -> vector<4x32xf32>
  // CHECK-NOT: memref.dealloc
  gpu.func @matrix_in_shared_memory(%in: memref<16x32xf32>, %out: memref<16x32xf32>) kernel {
    %bytes = memref.alloc() : memref<2048xi8, 3>
    %matrix = xegpu.create_mem_desc %bytes : memref<2048xi8, 3> -> !xegpu.mem_desc<16x32xf32>
    %from = xegpu.create_nd_tdesc %in : memref<16x32xf32> -> !quarters
    %v = xegpu.load_nd %from[0, 0] : !quarters -> vector<16x32xf32>
    xegpu.store_matrix %v, %matrix[0, 0] : vector<16x32xf32>, !xegpu.mem_desc<16x32xf32>
    %w = xegpu.load_matrix %matrix[0, 0] : !xegpu.mem_desc<16x32xf32> -> vector<16x32xf32>
    %to = xegpu.create_nd_tdesc %out : memref<16x32xf32> -> !bands
    xegpu.store_nd %w, %to[0, 0] : vector<16x32xf32>, !bands
    memref.dealloc %bytes : memref<2048xi8, 3>
    gpu.return
  }

  // CHECK-LABEL: @a_scalar_store_happens_once
  // CHECK: gpu.barrier
  // CHECK: scf.if
  // CHECK-NEXT: memref.store
  gpu.func @a_scalar_store_happens_once(%m: memref<16x32xf32>, %count: memref<i32>) kernel {
    %block = xegpu.create_nd_tdesc %m : memref<16x32xf32> -> !bands
    %old = memref.load %count[] : memref<i32>
    %new = arith.addi %old, %old : i32
    memref.store %new, %count[] : memref<i32>
    gpu.return
  }
}
