// RUN: pyopt %s --canonicalize --cse --verify-numerics=strict | FileCheck %s

// A launch is compiled apart, so it keeps its constants. Barriers and reductions over lanes are never merged.
// CHECK-LABEL:   @launch
// CHECK:         gpu.launch
// CHECK-NEXT:    arith.constant 2.0
// CHECK-COUNT-2: gpu.barrier
// CHECK-COUNT-2: gpu.subgroup_reduce
func.func @launch(%x: memref<16xf32>) {
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c16, %sy = %c1, %sz = %c1) {
    %two = arith.constant 2.0 : f32
    gpu.barrier
    gpu.barrier
    %a = gpu.subgroup_reduce add %two : (f32) -> f32
    %b = gpu.subgroup_reduce add %two : (f32) -> f32
    %sum = arith.addf %a, %b : f32
    memref.store %sum, %x[%tx] : memref<16xf32>
    gpu.terminator
  }
  return
}

// The cast does nothing, but its layout says which elements each lane gets.
// CHECK-LABEL: @yielded_layout
// CHECK:       vector.shape_cast {{.*}}layout_result_0
func.func @yielded_layout(%out: memref<16x2xindex>) {
  %c0 = arith.constant 0 : index
  %lane = gpu.lane_id
  %mine = gpu.warp_execute_on_lane_0(%lane)[16] -> (vector<2xindex>) {
    %all = vector.step : vector<32xindex>
    %dealt = vector.shape_cast %all {layout_result_0 = #xegpu.layout<lane_layout = [16]>}
      : vector<32xindex> to vector<32xindex>
    gpu.yield %dealt : vector<32xindex>
  }
  vector.store %mine, %out[%lane, %c0] : memref<16x2xindex>, vector<2xindex>
  return
}
