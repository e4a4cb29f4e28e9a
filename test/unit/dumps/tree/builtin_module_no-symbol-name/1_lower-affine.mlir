// -----// IR Dump After LowerAffinePass (lower-affine) //----- //
module {
  func.func private @negate(%arg0: memref<6xf32>) {
    %c0 = arith.constant 0 : index
    %c5 = arith.constant 5 : index
    %c4 = arith.constant 4 : index
    scf.for %arg1 = %c0 to %c5 step %c4 {
      %0 = ub.poison : f32
      %1 = vector.transfer_read %arg0[%arg1], %0 : memref<6xf32>, vector<4xf32>
      %2 = arith.negf %1 : vector<4xf32>
      vector.transfer_write %2, %arg0[%arg1] : vector<4xf32>, memref<6xf32>
    }
    return
  }
  func.func @main(%arg0: memref<6xf32>) -> tensor<2xf32> {
    %cst = arith.constant dense_resource<weights> : tensor<2xf32>
    call @negate(%arg0) : (memref<6xf32>) -> ()
    return %cst : tensor<2xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      weights: "0x040000000000803F00000040"
    }
  }
#-}


