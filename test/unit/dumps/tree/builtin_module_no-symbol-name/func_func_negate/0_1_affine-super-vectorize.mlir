// -----// IR Dump After AffineVectorize (affine-super-vectorize) //----- //
func.func private @negate(%arg0: memref<6xf32>) {
  affine.for %arg1 = 0 to 5 step 4 {
    %0 = ub.poison : f32
    %1 = vector.transfer_read %arg0[%arg1], %0 : memref<6xf32>, vector<4xf32>
    %2 = arith.negf %1 : vector<4xf32>
    vector.transfer_write %2, %arg0[%arg1] : vector<4xf32>, memref<6xf32>
  }
  return
}

