// RUN: pyopt %s --split-input-file --transform-interpreter --verify-diagnostics --verify-numerics=strict | FileCheck %s

// Unrolling leaves the rest to a loop of its own.
// CHECK-LABEL: @unrolled
// CHECK:       scf.for
// CHECK-COUNT-3: arith.muli
// CHECK:       scf.for
// CHECK:       arith.muli
!op = !transform.any_op
func.func @unrolled(%n: index) -> index {
  %c1 = arith.constant 1 : index
  %0 = scf.for %i = %c1 to %n step %c1 iter_args(%product = %c1) -> index {
    %1 = arith.muli %product, %i : index
    scf.yield %1 : index
  }
  return %0 : index
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %l = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    transform.loop.unroll %l {factor = 3} : !op
    transform.yield
  }
}

// -----

// A vector that may pass the end of its buffer is carried with its padding, and only if the loop runs.
// CHECK-LABEL: @carried
// CHECK:       vector.transfer_read
// CHECK:       scf.for {{.*}} -> (vector<4xf32>)
// CHECK-NOT:     vector.transfer
// CHECK:         scf.yield
// CHECK:       vector.transfer_write
!op = !transform.any_op
func.func @carried(%buffer: memref<3xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f32
  scf.for %i = %c0 to %n step %c1 {
    %old = vector.transfer_read %buffer[%c0], %one : memref<3xf32>, vector<4xf32>
    %sum = vector.reduction <add>, %old : vector<4xf32> into f32
    %new = vector.broadcast %sum : f32 to vector<4xf32>
    vector.transfer_write %new, %buffer[%c0] : vector<4xf32>, memref<3xf32>
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.structured.hoist_redundant_vector_transfers %f : (!op) -> !op
    transform.yield
  }
}

// -----

// Sets of patterns work together.
// CHECK-LABEL: @patterns
// CHECK-NOT:   vector.mask
// CHECK:       vector.contract {{.*}} : vector<2x3xf32>, vector<3xf32> into vector<2xf32>
!op = !transform.any_op
func.func @patterns(%a: tensor<3x2xf32>, %b: tensor<3xf32>, %mask: vector<3xi1>, %acc: vector<2xf32>) -> vector<2xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %0 = vector.transfer_read %a[%c0, %c0], %zero {permutation_map = affine_map<(i, j) -> (j, i)>} : tensor<3x2xf32>, vector<2x3xf32>
  %1 = vector.mask %mask { vector.transfer_read %b[%c0], %zero : tensor<3xf32>, vector<3xf32> } : vector<3xi1> -> vector<3xf32>
  %2 = vector.broadcast %1 : vector<3xf32> to vector<2x3xf32>
  %3 = arith.mulf %0, %2 : vector<2x3xf32>
  %4 = vector.multi_reduction <add>, %3, %acc [1] : vector<2x3xf32> to vector<2xf32>
  return %4 : vector<2xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %f {
    transform.apply_patterns.vector.lower_masked_transfers
    transform.apply_patterns.vector.reduction_to_contract
    } {apply_cse} : !op
    transform.apply_patterns to %f {
    transform.apply_patterns.vector.transfer_permutation_patterns
    } : !op
    transform.yield
  }
}

// -----

// Passes take options, and bufferization is a step.
// CHECK-LABEL: @passes(%{{.*}}: memref<4x4xf32>,
// CHECK:       scf.for
// CHECK:         linalg.matmul {{.*}} : memref<2x4xf32
!op = !transform.any_op
func.func @passes(%a: tensor<4x4xf32>, %b: tensor<4x4xf32>, %c: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<4x4xf32>, tensor<4x4xf32>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %two = transform.param.constant 2 : i64 -> !transform.any_param
    transform.apply_registered_pass "tile" with options = {"tile-sizes" = %two, "op" = "linalg.matmul"} to %f : (!op, !transform.any_param) -> !op
    transform.bufferization.one_shot_bufferize layout{IdentityLayoutMap} %root {bufferize_function_boundaries = true} : (!op) -> !op
    transform.yield
  }
}
