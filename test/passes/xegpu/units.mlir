// RUN: pyopt %s --xegpu-subgroup-distribute --allow-unregistered-dialect --verify-diagnostics | FileCheck %s

gpu.module @m {
  func.func private @log()

  // CHECK-LABEL: @calls
  // CHECK-NEXT: vector.step : vector<32xindex>
  gpu.func @calls() kernel {
    %v = vector.step : vector<32xindex>
    // expected-warning @+1 {{cannot distribute 'func.call': unsupported op}}
    func.call @log() : () -> ()
    gpu.return
  }

  gpu.func @unknown() kernel {
    // expected-warning @+1 {{cannot distribute 'other.op': unsupported op}}
    "other.op"() : () -> ()
    gpu.return
  }

  // A refusal does not stop the units after it.
  // CHECK: gpu.func @descriptor_argument(%{{.*}}: !xegpu.tensor_desc<2x32xf32>)
  // CHECK: xegpu.load_nd {{.*}} : !xegpu.tensor_desc<2x32xf32> -> vector<4xf32>
  gpu.func @descriptor_argument(%block: !xegpu.tensor_desc<2x32xf32, #xegpu.layout<lane_layout = [1, 16]>>) {
    %v = xegpu.load_nd %block : !xegpu.tensor_desc<2x32xf32, #xegpu.layout<lane_layout = [1, 16]>> -> vector<2x32xf32>
    gpu.return
  }

  // CHECK-LABEL: @already_lane_level
  // CHECK: vector.step {layout_result_0 = #xegpu.layout<lane_layout = [16]>} : vector<16xindex>
  gpu.func @already_lane_level() kernel {
    %lane = gpu.lane_id
    %v = vector.step {layout_result_0 = #xegpu.layout<lane_layout = [16]>} : vector<16xindex>
    gpu.return
  }
}

gpu.module @target [#xevm.target<chip = "pvc">] {
  // CHECK-LABEL: @named_once
  // CHECK-COUNT-2: math.erf {{.*}} : vector<2xf32>
  gpu.func @named_once(%x: f32) kernel {
    %v = vector.broadcast %x : f32 to vector<32xf32>
    // expected-warning @+1 {{XeVM cannot lower 'math.erf'}}
    %once = math.erf %v : vector<32xf32>
    %twice = math.erf %once : vector<32xf32>
    gpu.return
  }
}

// CHECK-LABEL: @two_regions
// CHECK-NEXT: gpu.warp_execute_on_lane_0
// CHECK: }
// CHECK-NEXT: %[[ONES:.*]] = arith.constant dense<1> : vector<2xi32>
// CHECK-NEXT: return %[[ONES]]
func.func @two_regions(%lane: index) -> vector<2xi32> {
  gpu.warp_execute_on_lane_0(%lane)[16] {
    // expected-warning @+1 {{unsupported op}}
    "other.op"() : () -> ()
  }
  %r = gpu.warp_execute_on_lane_0(%lane)[16] -> (vector<2xi32>) {
    %ones = arith.constant dense<1> : vector<32xi32>
    gpu.yield %ones : vector<32xi32>
  }
  return %r : vector<2xi32>
}
