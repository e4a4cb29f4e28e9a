// RUN: not pyopt %s --transform-interpreter --verify-numerics 2>&1 | FileCheck %s
// RUN: pyopt %s --transform-interpreter --mlir-print-ir-after-all -o /dev/null 2>&1 | FileCheck %s --check-prefix=STAGES
// STAGES: IR Dump After TileUsingForOp (transform.structured.tile_using_for)
// STAGES: IR Dump After PadOp (transform.structured.pad)

// A maximum that is padded with 0 is blamed on the step that pads.
!op = !transform.any_op
func.func @maximum(%x: tensor<3x7xf32>, %init: tensor<3xf32>) -> tensor<3xf32> {
  %0 = linalg.reduce { arith.maximumf } ins(%x : tensor<3x7xf32>) outs(%init : tensor<3xf32>) dimensions = [1]
  return %0 : tensor<3xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %r = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    %t, %loop = transform.structured.tile_using_for %r tile_sizes [0, 4] : (!op) -> (!op, !op)
    // CHECK: wrong-schedule.mlir:17:5: error: pass 'transform.structured.pad' changes what @maximum computes
    transform.structured.pad %t {padding_values = [0.0 : f32, 0.0 : f32], padding_dimensions = [1]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}
