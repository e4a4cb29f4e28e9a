// RUN: pyopt %s --cse --verify-numerics | FileCheck %s
// Ops that look alike, but whose values depend on where they stand, or that must stay apart.

#id = affine_map<(d0) -> (d0)>
#none = affine_map<(d0) -> ()>

// CHECK-LABEL: func @nested_indices
// CHECK:         linalg.index 0
// CHECK-NOT:     linalg.index
// CHECK:         linalg.generic
// CHECK:           linalg.index 0
func.func @nested_indices(%out: tensor<3xindex>, %in: tensor<5xindex>, %sum: tensor<index>) -> tensor<3xindex> {
  %0 = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%out : tensor<3xindex>) {
  ^bb0(%unused: index):
    %i = linalg.index 0 : index
    %again = linalg.index 0 : index
    %1 = linalg.generic {indexing_maps = [#id, #none], iterator_types = ["reduction"]}
        ins(%in : tensor<5xindex>) outs(%sum : tensor<index>) {
    ^bb0(%x: index, %total: index):
      %j = linalg.index 0 : index
      %2 = arith.addi %total, %j : index
      linalg.yield %2 : index
    } -> tensor<index>
    %3 = tensor.extract %1[] : tensor<index>
    %4 = arith.addi %i, %again : index
    %5 = arith.addi %3, %4 : index
    linalg.yield %5 : index
  } -> tensor<3xindex>
  return %0 : tensor<3xindex>
}

// CHECK-LABEL:   func @unfoldable_constants
// CHECK-COUNT-2:   util.unfoldable_constant
func.func @unfoldable_constants() -> (f32, f32) {
  %0 = util.unfoldable_constant 1.0 : f32
  %1 = util.unfoldable_constant 1.0 : f32
  return %0, %1 : f32, f32
}

// CHECK-LABEL:   func @masked_and_unmasked
// CHECK-COUNT-2:   vector.reduction
func.func @masked_and_unmasked(%v: vector<4xf32>) -> (f32, f32) {
  %mask = vector.constant_mask [2] : vector<4xi1>
  %0 = vector.reduction <add>, %v : vector<4xf32> into f32
  %1 = vector.mask %mask { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  return %0, %1 : f32, f32
}

// CHECK-LABEL: func private @lanes
// CHECK:         gpu.lane_id
// CHECK:         gpu.shuffle
// CHECK:         scf.if
// CHECK-NEXT:      gpu.shuffle
// CHECK:         gpu.warp_execute_on_lane_0
// CHECK-NEXT:      gpu.lane_id
func.func private @lanes(%x: f32, %offset: i32, %width: i32, %some: i1) -> (f32, index) {
  %lane = gpu.lane_id
  %0, %valid = gpu.shuffle xor %x, %offset, %width : f32
  %1 = scf.if %some -> f32 {
    %2, %also_valid = gpu.shuffle xor %x, %offset, %width : f32
    scf.yield %2 : f32
  } else {
    scf.yield %0 : f32
  }
  %3 = gpu.warp_execute_on_lane_0(%lane)[16] -> (index) {
    %first = gpu.lane_id
    gpu.yield %first : index
  }
  return %1, %3 : f32, index
}
