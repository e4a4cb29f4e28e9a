// Each step reads what the step before has written, as it does in the loops that the op stands for.
// RUN: pyopt-run %s | FileCheck %s

#same = affine_map<(i) -> (i)>

// CHECK: 4321
func.func @running_sum() -> i32 {
  %c3 = arith.constant 3 : index
  %terms = arith.constant dense<[1, 20, 300, 4000]> : tensor<4xi32>
  %all = memref.alloc() : memref<4xi32>
  bufferization.materialize_in_destination %terms in writable %all : (tensor<4xi32>, memref<4xi32>) -> ()
  %earlier = memref.subview %all[0] [3] [1] : memref<4xi32> to memref<3xi32, strided<[1]>>
  %later = memref.subview %all[1] [3] [1] : memref<4xi32> to memref<3xi32, strided<[1], offset: 1>>
  linalg.generic {indexing_maps = [#same, #same], iterator_types = ["reduction"]}
      ins(%earlier : memref<3xi32, strided<[1]>>) outs(%later : memref<3xi32, strided<[1], offset: 1>>) {
  ^bb0(%before: i32, %term: i32):
    %sum = arith.addi %before, %term : i32
    linalg.yield %sum : i32
  }
  %total = memref.load %all[%c3] : memref<4xi32>
  return %total : i32
}
