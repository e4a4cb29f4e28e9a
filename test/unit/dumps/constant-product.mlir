func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %weights = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %scale = math.exp %weights : tensor<4xf32>
  %y = arith.mulf %x, %scale : tensor<4xf32>
  return %y : tensor<4xf32>
}
