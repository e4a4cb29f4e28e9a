// RUN: pyopt %s --canonicalize --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: func @constant_sizes
// CHECK:         %[[BUFFER:.+]] = memref.alloc() : memref<4xf32>
// CHECK-NEXT:    memref.copy %arg0, %[[BUFFER]] : memref<4xf32> to memref<4xf32>
// CHECK-NEXT:    %[[X:.+]] = memref.load %[[BUFFER]][%c0] : memref<4xf32>
// CHECK-NEXT:    memref.dealloc %[[BUFFER]] : memref<4xf32>
// CHECK-NEXT:    return %[[X]], %c4, %c1
func.func @constant_sizes(%m: memref<4xf32>) -> (f32, index, index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %0 = memref.alloc(%c4) : memref<?xf32>
  memref.copy %m, %0 : memref<4xf32> to memref<?xf32>
  memref.copy %0, %0 : memref<?xf32> to memref<?xf32>
  %x = memref.load %0[%c0] : memref<?xf32>
  %size = memref.dim %0, %c0 : memref<?xf32>
  %rank = memref.rank %0 : memref<?xf32>
  memref.dealloc %0 : memref<?xf32>
  return %x, %size, %rank : f32, index, index
}

// CHECK-LABEL: func @never_read
// CHECK-NEXT:    return
func.func @never_read(%x: f32) -> f32 {
  %0 = memref.alloc() : memref<f32>
  memref.store %x, %0[] : memref<f32>
  memref.dealloc %0 : memref<f32>
  return %x : f32
}

// The dimension that is left out stays the same one, though both now have size 1.
// CHECK-LABEL: func @static_subview
// CHECK-NEXT:    memref.subview %arg0[1, 1] [1, 1] [1, 1] : memref<4x6xf32> to memref<1xf32, strided<[1], offset: 7>>
// CHECK-NEXT:    memref.copy %subview, %arg1
func.func @static_subview(%m: memref<4x6xf32>, %out: memref<1xf32>) {
  %c1 = arith.constant 1 : index
  %whole = memref.subview %m[0, 0] [4, 6] [1, 1] : memref<4x6xf32> to memref<4x6xf32, strided<[6, 1]>>
  %0 = memref.cast %whole : memref<4x6xf32, strided<[6, 1]>> to memref<?x?xf32, strided<[?, 1]>>
  %1 = memref.subview %0[%c1, %c1] [1, %c1] [1, 1] : memref<?x?xf32, strided<[?, 1]>> to memref<?xf32, strided<[1], offset: ?>>
  memref.copy %1, %out : memref<?xf32, strided<[1], offset: ?>> to memref<1xf32>
  return
}

// CHECK-LABEL: func @views_that_cancel
// CHECK-NEXT:    memref.copy %arg0, %arg1
// CHECK-NEXT:    return
func.func @views_that_cancel(%m: memref<24xf32>, %out: memref<24xf32>) {
  %0 = memref.expand_shape %m [[0, 1]] output_shape [4, 6] : memref<24xf32> into memref<4x6xf32>
  %1 = memref.expand_shape %0 [[0], [1, 2]] output_shape [4, 2, 3] : memref<4x6xf32> into memref<4x2x3xf32>
  %2 = memref.transpose %1 (i, j, k) -> (k, i, j) : memref<4x2x3xf32> to memref<3x4x2xf32, strided<[1, 6, 3]>>
  %3 = memref.transpose %2 (k, i, j) -> (i, j, k) : memref<3x4x2xf32, strided<[1, 6, 3]>> to memref<4x2x3xf32>
  %4 = memref.collapse_shape %3 [[0, 1, 2]] : memref<4x2x3xf32> into memref<24xf32>
  memref.copy %4, %out : memref<24xf32> to memref<24xf32>
  return
}

// CHECK-LABEL: func @static_metadata
// CHECK-NOT:     memref.
// CHECK:         return %c0, %c6, %c1
func.func @static_metadata(%m: memref<?x6xf32>) -> (index, index, index) {
  %0:6 = memref.extract_strided_metadata %m : memref<?x6xf32> -> memref<f32>, index, index, index, index, index
  return %0#1, %0#4, %0#5 : index, index, index
}
