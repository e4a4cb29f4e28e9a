// RUN: pyopt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func @round_trips
// CHECK-NEXT:    return %arg0, %arg1
func.func @round_trips(%t: tensor<4xf32>, %m: memref<4xf32>) -> (tensor<4xf32>, memref<4xf32>) {
  %0 = bufferization.to_buffer %t : tensor<4xf32> to memref<4xf32>
  %1 = bufferization.to_tensor %0 : memref<4xf32> to tensor<4xf32>
  %2 = bufferization.to_tensor %m : memref<4xf32> to tensor<4xf32>
  %3 = bufferization.to_buffer %2 : tensor<4xf32> to memref<4xf32>
  return %1, %3 : tensor<4xf32>, memref<4xf32>
}

// CHECK-LABEL: func @written_between
// CHECK:         %[[NEW:.+]] = bufferization.to_tensor
// CHECK-NEXT:    return %[[NEW]]
func.func @written_between(%t: tensor<f32>, %x: f32) -> tensor<f32> {
  %0 = bufferization.to_buffer %t : tensor<f32> to memref<f32>
  memref.store %x, %0[] : memref<f32>
  %1 = bufferization.to_tensor %0 : memref<f32> to tensor<f32>
  return %1 : tensor<f32>
}

// CHECK-LABEL: func @constant_size
// CHECK-NEXT:    bufferization.alloc_tensor() : tensor<4xf32>
// CHECK-NEXT:    tensor.cast
func.func @constant_size() -> tensor<?xf32> {
  %c4 = arith.constant 4 : index
  %0 = bufferization.alloc_tensor(%c4) : tensor<?xf32>
  return %0 : tensor<?xf32>
}
