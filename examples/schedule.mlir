// The maximum of each row, and a schedule that pads its last tile with the wrong value.
func.func @row_maximum(%x: tensor<3x7xf32>, %init: tensor<3xf32>) -> tensor<3xf32> {
  %0 = linalg.reduce { arith.maximumf } ins(%x : tensor<3x7xf32>) outs(%init : tensor<3xf32>) dimensions = [1]
  return %0 : tensor<3xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %maximum = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %maximum tile_sizes [0, 4] : (!op) -> (!op, !op)
    transform.structured.pad %tile {padding_values = [0.0 : f32, 0.0 : f32], padding_dimensions = [1]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}
