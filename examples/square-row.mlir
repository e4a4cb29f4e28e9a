// Squares the first nine elements of a row, and must leave the other three alone.
func.func @square(%row: memref<12xf32>) {
  affine.for %i = 0 to 9 {
    %x = affine.load %row[%i] : memref<12xf32>
    %y = affine.load %row[%i] : memref<12xf32>
    %product = arith.mulf %x, %y : f32
    affine.store %product, %row[%i] : memref<12xf32>
  }
  return
}
