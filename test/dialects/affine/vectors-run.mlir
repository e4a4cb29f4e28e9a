// Writes through vectors, and through a view of vector elements, reach the same memory.
// RUN: pyopt-run %s --input 1 | FileCheck %s
// RUN: not pyopt-run %s --input 3 2>&1 | FileCheck %s --check-prefix=OUTSIDE
// CHECK:   = {{\[\[}}2, 3, 3, 4], [2, 3, 3, 4]]
// OUTSIDE: error: affine.vector_load: index 4 is out of bounds for dimension 1, of size 4

memref.global @table : memref<2x4xi32> = dense<[[1, 2, 3, 4], [5, 6, 7, 8]]>

func.func @f(%at: index) -> memref<2x4xi32> {
  %table = memref.get_global @table : memref<2x4xi32>
  %pair = affine.vector_load %table[0, symbol(%at)] : memref<2x4xi32>, vector<2xi32>
  affine.vector_store %pair, %table[0, 0] : memref<2x4xi32>, vector<2xi32>
  %whole = vector.type_cast %table : memref<2x4xi32> to memref<vector<2x4xi32>>
  %rows = vector.type_cast %whole : memref<vector<2x4xi32>> to memref<2xvector<4xi32>>
  %row = affine.load %rows[0] : memref<2xvector<4xi32>>
  affine.store %row, %rows[1] : memref<2xvector<4xi32>>
  return %table : memref<2x4xi32>
}
