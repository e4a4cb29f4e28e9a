// -----// IR Dump After CSE (cse) //----- //
func.func @main(%arg0: memref<6xf32>) -> tensor<2xf32> {
  %cst = arith.constant dense_resource<weights> : tensor<2xf32>
  call @negate(%arg0) : (memref<6xf32>) -> ()
  return %cst : tensor<2xf32>
}

