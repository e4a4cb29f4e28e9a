// -----// IR Dump After CSE (cse) //----- //
func.func private @negate(%arg0: memref<6xf32>) {
  affine.for %arg1 = 0 to 5 {
    %0 = affine.load %arg0[%arg1] : memref<6xf32>
    %1 = arith.negf %0 : f32
    affine.store %1, %arg0[%arg1] : memref<6xf32>
  }
  return
}

