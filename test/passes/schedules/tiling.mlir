// RUN: pyopt %s --split-input-file --transform-interpreter --verify-diagnostics --verify-numerics=strict | FileCheck %s

// A fill that is fused into the loop that starts from it writes in place.
// CHECK-LABEL: @layer
// CHECK:       %[[EMPTY:.+]] = tensor.empty
// CHECK-NEXT:  scf.forall (%{{.*}}) in (3, 2) shared_outs(%{{.*}} = %[[EMPTY]])
// CHECK:         linalg.fill
// CHECK:         linalg.matmul
// CHECK:       mapping = [#gpu.block<y>, #gpu.block<x>]
!op = !transform.any_op
func.func @layer(%a: tensor<10x6xf32>, %b: tensor<6x8xf32>) -> tensor<10x8xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<10x8xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<10x8xf32>) -> tensor<10x8xf32>
  %0 = linalg.matmul ins(%a, %b : tensor<10x6xf32>, tensor<6x8xf32>) outs(%init : tensor<10x8xf32>) -> tensor<10x8xf32>
  return %0 : tensor<10x8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %f = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %t, %grid = transform.structured.tile_using_forall %m num_threads [3, 2] (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op) -> (!op, !op)
    transform.structured.fuse_into_containing_op %f into %grid : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

// A number of threads for a dynamic size gives a dynamic tile.
// CHECK-LABEL: @threads
// CHECK:       scf.forall
// CHECK:         linalg.matmul {{.*}} -> tensor<?x4xf32>
!op = !transform.any_op
func.func @threads(%a: tensor<?x3xf32>, %b: tensor<3x4xf32>, %c: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<?x3xf32>, tensor<3x4xf32>) outs(%c : tensor<?x4xf32>) -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.structured.tile_using_forall %m num_threads [4] : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

// Sizes may be parameters.
// CHECK-LABEL: @layer
// CHECK:       scf.for
// CHECK:         scf.for
// CHECK:           linalg.fill {{.*}} -> tensor<5x2xf32>
!op = !transform.any_op
func.func @layer(%a: tensor<10x6xf32>, %b: tensor<6x8xf32>) -> tensor<10x8xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<10x8xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<10x8xf32>) -> tensor<10x8xf32>
  %0 = linalg.matmul ins(%a, %b : tensor<10x6xf32>, tensor<6x8xf32>) outs(%init : tensor<10x8xf32>) -> tensor<10x8xf32>
  return %0 : tensor<10x8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %five = transform.param.constant 5 : i64 -> !transform.param<i64>
    transform.structured.fuse %m tile_sizes [%five, 2] interchange [1, 0] : (!op, !transform.param<i64>) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

// Each step of a tile has a partial result.
// CHECK-LABEL: @by_steps
// CHECK:       scf.for {{.*}} -> (tensor<3x4xf32>)
// CHECK:       linalg.reduce {{.*}} dimensions = [1]
!op = !transform.any_op
func.func @by_steps(%x: tensor<3x?xf32>, %init: tensor<3xf32>) -> tensor<3xf32> {
  %0 = linalg.reduce { arith.maximumf } ins(%x : tensor<3x?xf32>) outs(%init : tensor<3xf32>) dimensions = [1]
  return %0 : tensor<3xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %r = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    transform.structured.tile_reduction_using_for %r by tile_sizes = [0, 4] : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}

// -----

// Each thread has one.
// CHECK-LABEL: @by_threads
// CHECK:       scf.forall {{.*}} -> (tensor<3x5xf32>)
!op = !transform.any_op
func.func @by_threads(%x: tensor<3x?xf32>, %init: tensor<3xf32>) -> tensor<3xf32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<3x?xf32>) outs(%init : tensor<3xf32>) dimensions = [1]
  return %0 : tensor<3xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %r = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    transform.structured.tile_reduction_using_forall %r by num_threads = [0, 5] tile_sizes = [0, 2] : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}

// -----

// A reduction is split without loops.
// CHECK-LABEL: @split
// CHECK:       tensor.expand_shape {{.*}} into tensor<3x3x4xf32>
// CHECK:       -> tensor<4x3xf32>
!op = !transform.any_op
func.func @split(%x: tensor<3x12xf32>, %init: tensor<3xf32>) -> tensor<3xf32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<3x12xf32>) outs(%init : tensor<3xf32>) dimensions = [1]
  return %0 : tensor<3xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %r = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    transform.structured.split_reduction %r {split_factor = 4, insert_split_dimension = 0, inner_parallel} : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}

// -----

// The inner tiles of a pack may be dynamic.
// CHECK-LABEL: @packs
// CHECK:       scf.for
// CHECK:         linalg.pack
// CHECK:       scf.for
// CHECK:         linalg.unpack
!op = !transform.any_op
func.func @packs(%x: tensor<?xf32>, %padding: f32, %tile: index) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %x, %c0 : tensor<?xf32>
  %count = arith.ceildivsi %size, %tile : index
  %empty = tensor.empty(%count, %tile) : tensor<?x?xf32>
  %0 = linalg.pack %x padding_value(%padding : f32) inner_dims_pos = [0] inner_tiles = [%tile] into %empty : tensor<?xf32> -> tensor<?x?xf32>
  %1 = linalg.unpack %0 inner_dims_pos = [0] inner_tiles = [%tile] into %x : tensor<?x?xf32> -> tensor<?xf32>
  return %1 : tensor<?xf32>
}
// INPUTS: @packs 17, 2.0, 3
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %both = transform.structured.match interface{TilingInterface} in %root : (!op) -> !op
    transform.structured.tile_using_for %both tile_sizes [4] : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

// A step that declines says why, at the step and at the op.
!op = !transform.any_op
func.func @race(%a: tensor<4x4xf32>, %b: tensor<4x4xf32>, %c: tensor<4x4xf32>) -> tensor<4x4xf32> {
  // expected-note @+1 {{loop d2 is a reduction}}
  %0 = linalg.matmul ins(%a, %b : tensor<4x4xf32>, tensor<4x4xf32>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error @+1 {{declined: loop d2 is a reduction, whose tiles would race}}
    transform.structured.tile_using_forall %m tile_sizes [0, 0, 2] : (!op) -> (!op, !op)
    transform.yield
  }
}
