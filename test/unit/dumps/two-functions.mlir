func.func private @negate(%row: memref<6xf32>) {
  affine.for %i = 0 to 5 {
    %x = affine.load %row[%i] : memref<6xf32>
    %y = arith.negf %x : f32
    affine.store %y, %row[%i] : memref<6xf32>
  }
  return
}
func.func @main(%row: memref<6xf32>) -> tensor<2xf32> {
  %unused = arith.constant 0 : index
  %weights = arith.constant dense_resource<weights> : tensor<2xf32>
  call @negate(%row) : (memref<6xf32>) -> ()
  return %weights : tensor<2xf32>
}

{-#
  dialect_resources: {
    builtin: {
      weights: "0x040000000000803F00000040"
    }
  }
#-}
