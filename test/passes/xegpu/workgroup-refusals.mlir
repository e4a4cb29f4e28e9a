// RUN: pyopt %s --xegpu-wg-to-sg-distribute --verify-diagnostics -o %t.after
// RUN: pyopt %s -o %t.before
// RUN: diff %t.before %t.after

#halves = #xegpu.layout<sg_layout = [2], sg_data = [16]>
gpu.module @m {
  gpu.func @asks_for_its_subgroup() kernel {
    // expected-warning @+1 {{cannot distribute 'gpu.subgroup_id': unsupported op: code with an sg_layout runs once}}
    %id = gpu.subgroup_id : index
    %v = vector.broadcast %id {layout_result_0 = #halves} : index to vector<32xindex>
    gpu.return
  }

  gpu.func @asks_for_its_lane() kernel {
    // expected-warning @+1 {{cannot distribute 'gpu.lane_id': it is lane-level code}}
    %id = gpu.lane_id
    %v = vector.broadcast %id {layout_result_0 = #halves} : index to vector<32xindex>
    gpu.return
  }

  // expected-warning @+1 {{its block size is 16, but its layouts need 2 subgroups of 16 lanes}}
  gpu.func @too_few_threads() kernel attributes {known_block_size = array<i32: 16, 1, 1>} {
    %v = vector.step {layout_result_0 = #halves} : vector<32xindex>
    gpu.return
  }

  gpu.func @uneven() kernel {
    // expected-warning @+1 {{shape [24] is not divisible among the subgroups}}
    %v = vector.step {layout_result_0 = #halves} : vector<24xindex>
    gpu.return
  }

  gpu.func @atomic(%count: memref<i32>, %one: i32) kernel {
    %v = vector.step {layout_result_0 = #halves} : vector<32xindex>
    // expected-warning @+1 {{it has a side effect, which every subgroup would repeat}}
    %old = memref.atomic_rmw addi %one, %count[] : (i32, memref<i32>) -> i32
    gpu.return
  }
}
