// RUN: pyopt %s --split-input-file --transform-interpreter --verify-numerics=strict | FileCheck %s

// With apply_cleanup, a tile is followed through an expansion, a slice and a collapse.
// CHECK-LABEL: @past_views
// CHECK-NOT:   linalg.abs
// CHECK:       scf.for
// CHECK:         linalg.abs {{.*}} -> tensor<1x1x4xf32>
// CHECK:         linalg.exp {{.*}} -> tensor<1x1x4xf32>
!op = !transform.any_op
func.func @past_views(%x: tensor<2x3x14xf32>, %out: tensor<6x3x4xf32>) -> tensor<6x3x4xf32> {
  %0 = linalg.abs ins(%x : tensor<2x3x14xf32>) outs(%x : tensor<2x3x14xf32>) -> tensor<2x3x14xf32>
  %1 = tensor.collapse_shape %0 [[0, 1], [2]] : tensor<2x3x14xf32> into tensor<6x14xf32>
  %2 = tensor.extract_slice %1[0, 1] [6, 12] [1, 1] : tensor<6x14xf32> to tensor<6x12xf32>
  %3 = tensor.expand_shape %2 [[0], [1, 2]] output_shape [6, 3, 4] : tensor<6x12xf32> into tensor<6x3x4xf32>
  %4 = linalg.exp ins(%3 : tensor<6x3x4xf32>) outs(%out : tensor<6x3x4xf32>) -> tensor<6x3x4xf32>
  return %4 : tensor<6x3x4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    transform.structured.fuse %exp tile_sizes [1, 1] {apply_cleanup} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

// A tile with gaps before the expansion leaves the producer where it is.
// CHECK-LABEL: @gaps
// CHECK:       linalg.abs {{.*}} -> tensor<12xf32>
// CHECK:       scf.for
!op = !transform.any_op
func.func @gaps(%x: tensor<12xf32>, %out: tensor<3x4xf32>) -> tensor<3x4xf32> {
  %0 = linalg.abs ins(%x : tensor<12xf32>) outs(%x : tensor<12xf32>) -> tensor<12xf32>
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  %2 = linalg.exp ins(%1 : tensor<3x4xf32>) outs(%out : tensor<3x4xf32>) -> tensor<3x4xf32>
  return %2 : tensor<3x4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    transform.structured.fuse %exp tile_sizes [0, 2] {apply_cleanup} : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

// The loop gathers a producer's tiles for a later user, but only if they make up the whole.
// CHECK-LABEL: @gathered
// CHECK-NOT:   linalg.abs
// CHECK:       %[[LOOP:.+]]:2 = scf.forall
// CHECK:       return %[[LOOP]]#0, %[[LOOP]]#1
// CHECK-LABEL: @one_tile_short
// CHECK:       %[[WHOLE:.+]] = linalg.abs
// CHECK:       %[[LOOP:.+]] = scf.forall
// CHECK:       return %[[LOOP]], %[[WHOLE]]
!op = !transform.any_op
func.func @gathered(%x: tensor<?xf32>, %wanted: index) -> (tensor<?xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %tile = affine.max affine_map<()[s0] -> (s0, 1)>()[%wanted]
  %count = affine.apply affine_map<()[s0, s1] -> (s0 ceildiv s1)>()[%n, %tile]
  %0 = linalg.abs ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  %1 = scf.forall (%i) in (%count) shared_outs(%out = %x) -> tensor<?xf32> {
    %at = affine.apply affine_map<(d0)[s0] -> (d0 * s0)>(%i)[%tile]
    %size = affine.min affine_map<(d0)[s0, s1] -> (s0 - d0 * s1, s1)>(%i)[%n, %tile]
    %part = tensor.extract_slice %0[%at] [%size] [1] : tensor<?xf32> to tensor<?xf32>
    %root = linalg.sqrt ins(%part : tensor<?xf32>) outs(%part : tensor<?xf32>) -> tensor<?xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %root into %out[%at] [%size] [1] : tensor<?xf32> into tensor<?xf32>
    }
  }
  return %1, %0 : tensor<?xf32>, tensor<?xf32>
}
func.func @one_tile_short(%x: tensor<6xf32>) -> (tensor<6xf32>, tensor<6xf32>) {
  %0 = linalg.abs ins(%x : tensor<6xf32>) outs(%x : tensor<6xf32>) -> tensor<6xf32>
  %1 = scf.forall (%at) = (0) to (4) step (2) shared_outs(%out = %x) -> tensor<6xf32> {
    %part = tensor.extract_slice %0[%at] [2] [1] : tensor<6xf32> to tensor<2xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %out[%at] [2] [1] : tensor<2xf32> into tensor<6xf32>
    }
  }
  return %1, %0 : tensor<6xf32>, tensor<6xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %producers = transform.structured.match ops{["linalg.abs"]} in %root : (!op) -> !op
    %loops = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    transform.foreach %producers, %loops : !op, !op {
    ^bb0(%producer: !op, %loop: !op):
      transform.structured.fuse_into_containing_op %producer into %loop : (!op, !op) -> (!op, !op)
    }
    transform.yield
  }
}
