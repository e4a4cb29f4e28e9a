// Lane-level code: each lane reads its column of a block, and a butterfly of shuffles sums the top row.
gpu.module @kernels {
  gpu.func @row_sum(%x: memref<2x8xi32>, %sums: memref<8xi32>) kernel
      attributes {intel_reqd_sub_group_size = 8 : i32} {
    %c1 = arith.constant 1 : i32
    %c8 = arith.constant 8 : i32
    %c0 = arith.constant 0 : i32
    %c3 = arith.constant 3 : i32
    %block = xegpu.create_nd_tdesc %x : memref<2x8xi32> -> !xegpu.tensor_desc<2x8xi32>
    %column = xegpu.load_nd %block[0, 0] : !xegpu.tensor_desc<2x8xi32> -> vector<2xi32>
    %top = vector.extract %column[0] : i32 from vector<2xi32>
    %sum = scf.for %round = %c0 to %c3 step %c1 iter_args(%partial = %top) -> i32 : i32 {
      %distance = arith.shli %c1, %round : i32
      %other, %valid = gpu.shuffle xor %partial, %distance, %c8 : i32
      %more = arith.addi %partial, %other : i32
      scf.yield %more : i32
    }
    %lane = gpu.lane_id
    memref.store %sum, %sums[%lane] : memref<8xi32>
    gpu.return
  }
}
