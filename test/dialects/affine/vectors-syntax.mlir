// The text below is what mlir-opt prints. Both forms read back as the same text.
// RUN: grep -v '^//' %s > %t
// RUN: pyopt %s | diff %t -
// RUN: pyopt %s --mlir-print-op-generic | pyopt | diff %t -
module {
  func.func @f(%arg0: memref<4x8xf32>, %arg1: index) {
    affine.for %arg2 = 0 to 3 {
      %2 = affine.vector_load %arg0[%arg2 + 1, symbol(%arg1)] {note} : memref<4x8xf32>, vector<4xf32>
      affine.vector_store %2, %arg0[%arg2, 0] : memref<4x8xf32>, vector<4xf32>
    }
    %0 = vector.type_cast %arg0 : memref<4x8xf32> to memref<vector<4x8xf32>>
    %1 = vector.type_cast %0 : memref<vector<4x8xf32>> to memref<4xvector<8xf32>>
    return
  }
}

