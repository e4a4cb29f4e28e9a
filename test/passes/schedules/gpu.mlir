// RUN: pyopt %s --split-input-file --transform-interpreter --verify-diagnostics --verify-numerics=strict | FileCheck %s

// From tensors to threads. Spare threads do nothing.
// CHECK-LABEL: @from_tensors
// CHECK:       gpu.launch blocks({{.*}}) in (%{{.*}} = %c3{{.*}}) threads({{.*}}) in (%{{.*}} = %c8
// CHECK-NOT:     scf.forall
// CHECK:         scf.if
// CHECK:           linalg.exp
// CHECK:         gpu.barrier
!op = !transform.any_op
func.func @from_tensors(%x: tensor<12x4xf32>, %out: tensor<12x4xf32>) -> tensor<12x4xf32> {
  %0 = linalg.exp ins(%x : tensor<12x4xf32>) outs(%out : tensor<12x4xf32>) -> tensor<12x4xf32>
  return %0 : tensor<12x4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %tile, %blocks = transform.structured.tile_using_forall %exp tile_sizes [4] (mapping = [#gpu.block<x>]) : (!op) -> (!op, !op)
    %row, %threads = transform.structured.tile_using_forall %tile tile_sizes [1] (mapping = [#gpu.thread<x>]) : (!op) -> (!op, !op)
    %tensors = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %buffers = transform.bufferization.one_shot_bufferize %tensors : (!op) -> !op
    %launch = transform.gpu.map_forall_to_blocks %buffers generate_gpu_launch : (!op) -> !op
    transform.gpu.map_nested_forall_to_threads %launch block_dims = [8, 1, 1] : (!op) -> !op
    transform.yield
  }
}

// -----

// With fewer blocks than steps, each takes several.
// CHECK-LABEL: @small_grid
// CHECK:       gpu.launch blocks(%[[X:[^,]+]], {{.*}}) in (%{{.*}} = %c2
// CHECK:         scf.for %{{.*}} = %[[X]] to
!op = !transform.any_op
func.func @small_grid(%out: memref<7xindex>) {
  scf.forall (%i) in (7) {
    memref.store %i, %out[%i] : memref<7xindex>
  } {mapping = [#gpu.block<x>]}
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.gpu.map_forall_to_blocks %f generate_gpu_launch grid_dims = [2, 1, 1] : (!op) -> !op
    transform.yield
  }
}

// -----

// A launch of one block gets as many as the loop has steps.
// CHECK-LABEL: @widened
// CHECK:       gpu.launch blocks(%[[X:[^,]+]], %[[Y:[^,]+]], {{.*}}) in (%{{.*}} = %c7{{.*}}, %{{.*}} = %c9
// CHECK:         memref.store %[[X]], %{{.*}}[%[[X]], %[[Y]]]
!op = !transform.any_op
func.func @widened(%out: memref<7x9xindex>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.forall (%i, %j) in (7, 9) {
      memref.store %i, %out[%i, %j] : memref<7x9xindex>
    } {mapping = [#gpu.block<x>, #gpu.block<y>]}
    gpu.terminator
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %launch = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    transform.gpu.map_forall_to_blocks %launch : (!op) -> !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @counted_once(%out: memref<4xindex>, %count: memref<index>) {
  %c1 = arith.constant 1 : index
  // expected-note @below {{writes or allocates outside its #gpu.thread loops}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %old = memref.load %count[] : memref<index>
    %new = arith.addi %old, %c1 : index
    memref.store %new, %count[] : memref<index>
    scf.forall (%i) in (4) {
      memref.store %i, %out[%i] : memref<4xindex>
    } {mapping = [#gpu.thread<x>]}
    gpu.terminator
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %launch = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    // expected-error @below {{which every thread would repeat}}
    transform.gpu.map_nested_forall_to_threads %launch block_dims = [4, 1, 1] : (!op) -> !op
    transform.yield
  }
}
