// A tensor has one buffer, so merging and folding these casts changes nothing.
// RUN: pyopt-run %s --entry same_tensor | FileCheck %s
// RUN: pyopt-run %s --entry round_trip | FileCheck %s
// RUN: pyopt %s --cse --canonicalize --verify-numerics=strict -o /dev/null
// CHECK: result 0: i32 = 90

func.func @same_tensor(%t: tensor<i32>) -> i32 {
  %new = arith.constant 90 : i32
  %read = bufferization.to_buffer %t read_only : tensor<i32> to memref<i32>
  %written = bufferization.to_buffer %t : tensor<i32> to memref<i32>
  memref.store %new, %written[] : memref<i32>
  %x = memref.load %read[] : memref<i32>
  return %x : i32
}

func.func @round_trip(%m: memref<i32>) -> i32 {
  %new = arith.constant 90 : i32
  %t = bufferization.to_tensor %m restrict writable : memref<i32> to tensor<i32>
  %again = bufferization.to_buffer %t : tensor<i32> to memref<i32>
  memref.store %new, %again[] : memref<i32>
  %x = memref.load %m[] : memref<i32>
  return %x : i32
}
