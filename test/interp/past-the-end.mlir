// What MLIR allows past the end of a value does not stop a run.
// RUN: pyopt-run %s | FileCheck %s

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %rows = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %m = memref.alloca() : memref<2x3xi32>
  vector.store %rows, %m[%c0, %c0] : memref<2x3xi32>, vector<2x3xi32>

  // CHECK: ( 5, 6, ?, ? )
  %tail = vector.load %m[%c1, %c1] : memref<2x3xi32>, vector<4xi32>
  vector.print %tail : vector<4xi32>

  // A store spoils what lies after the row.
  // CHECK: ( ( 1, 2, 7 ), ( ?, 5, 7 ) )
  %pair = arith.constant dense<[7, 8]> : vector<2xi32>
  vector.store %pair, %m[%c0, %c2] : memref<2x3xi32>, vector<2xi32>
  vector.store %pair, %m[%c1, %c2] : memref<2x3xi32>, vector<2xi32>
  %all = vector.load %m[%c0, %c0] : memref<2x3xi32>, vector<2x3xi32>
  vector.print %all : vector<2x3xi32>

  // An unpack drops a tile that it does not need.
  // CHECK: ( 1, 2, 3 )
  %tiles = arith.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi32>
  %some = tensor.cast %tiles : tensor<3x2xi32> to tensor<?x2xi32>
  %empty = tensor.empty() : tensor<3xi32>
  %plain = linalg.unpack %some inner_dims_pos = [0] inner_tiles = [2] into %empty : tensor<?x2xi32> -> tensor<3xi32>
  %zero = arith.constant 0 : i32
  %three = vector.transfer_read %plain[%c0], %zero : tensor<3xi32>, vector<3xi32>
  vector.print %three : vector<3xi32>
  return
}
