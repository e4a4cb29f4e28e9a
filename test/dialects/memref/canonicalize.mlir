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

// CHECK-LABEL: @reshapes_of_casts
// CHECK-NEXT:  %[[FINE:.+]] = memref.expand_shape %arg0 {{.*}} output_shape [2, 2, 3] : memref<4x3xf32> into memref<2x2x3xf32>
// CHECK-NEXT:  memref.cast %[[FINE]]
// CHECK-NEXT:  %[[FLAT:.+]] = memref.collapse_shape %arg0 {{.*}} : memref<4x3xf32> into memref<12xf32>
// CHECK-NEXT:  memref.cast %[[FLAT]]
// CHECK-NEXT:  return
// INPUTS: @reshapes_of_casts 4x3, 2
func.func @reshapes_of_casts(%m: memref<4x3xf32>, %n: index) -> (memref<?x2x3xf32>, memref<?xf32>) {
  %0 = memref.cast %m : memref<4x3xf32> to memref<?x3xf32>
  %1 = memref.expand_shape %0 [[0, 1], [2]] output_shape [%n, 2, 3] : memref<?x3xf32> into memref<?x2x3xf32>
  %2 = memref.collapse_shape %0 [[0, 1]] : memref<?x3xf32> into memref<?xf32>
  return %1, %2 : memref<?x2x3xf32>, memref<?xf32>
}

// CHECK-LABEL: @opposite_reshapes
// CHECK-NEXT:  memref.expand_shape %arg0 {{.*}} output_shape [4, %arg2] : memref<?xf32> into memref<4x?xf32>
// CHECK-NEXT:  memref.cast %arg1
// CHECK-NEXT:  return
// INPUTS: @opposite_reshapes 12, 3, 3
func.func @opposite_reshapes(%m: memref<?xf32>, %row: memref<?xf32, strided<[1]>>, %n: index) -> (memref<4x?xf32>, memref<?xf32>) {
  %0 = memref.expand_shape %m [[0, 1, 2]] output_shape [2, 2, %n] : memref<?xf32> into memref<2x2x?xf32>
  %1 = memref.collapse_shape %0 [[0, 1], [2]] : memref<2x2x?xf32> into memref<4x?xf32>
  %2 = memref.expand_shape %row [[0, 1]] output_shape [1, %n] : memref<?xf32, strided<[1]>> into memref<1x?xf32>
  %3 = memref.collapse_shape %2 [[0, 1]] : memref<1x?xf32> into memref<?xf32>
  return %1, %3 : memref<4x?xf32>, memref<?xf32>
}

// CHECK-LABEL: @reinterpreted_metadata
// CHECK:       %[[TURNED:.+]] = memref.reinterpret_cast %arg0
// CHECK-NEXT:  return %arg0, %[[TURNED]]
// INPUTS: @reinterpreted_metadata 3x3
func.func @reinterpreted_metadata(%m: memref<?x3xf32>) -> (memref<?x3xf32>, memref<?x3xf32, strided<[1, 3]>>) {
  %0 = memref.cast %m : memref<?x3xf32> to memref<?x?xf32>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %0 : memref<?x?xf32> -> memref<f32>, index, index, index, index, index
  %1 = memref.reinterpret_cast %base to offset: [0], sizes: [%sizes#0, 3], strides: [3, 1] : memref<f32> to memref<?x3xf32>
  %2 = memref.reinterpret_cast %base to offset: [0], sizes: [%sizes#0, 3], strides: [1, 3] : memref<f32> to memref<?x3xf32, strided<[1, 3]>>
  return %1, %2 : memref<?x3xf32>, memref<?x3xf32, strided<[1, 3]>>
}

// CHECK-LABEL: @view_of_all_bytes
// CHECK-NEXT:  return %arg0
func.func @view_of_all_bytes(%m: memref<8xi8>) -> memref<8xi8> {
  %c0 = arith.constant 0 : index
  %0 = memref.cast %m : memref<8xi8> to memref<?xi8>
  %1 = memref.view %0[%c0][] : memref<?xi8> to memref<8xi8>
  return %1 : memref<8xi8>
}

// CHECK-LABEL: @size_of_a_reshape
// CHECK:       memref.store
// CHECK-NEXT:  %[[SIZE:.+]] = memref.load %arg1
// CHECK-NEXT:  memref.store
// CHECK-NEXT:  return %[[SIZE]]
func.func @size_of_a_reshape(%m: memref<2x3xf32>, %sizes: memref<1xindex>) -> index {
  %c0 = arith.constant 0 : index
  %c6 = arith.constant 6 : index
  memref.store %c6, %sizes[%c0] : memref<1xindex>
  %0 = memref.reshape %m(%sizes) : (memref<2x3xf32>, memref<1xindex>) -> memref<?xf32>
  memref.store %c0, %sizes[%c0] : memref<1xindex>
  %1 = memref.dim %0, %c0 : memref<?xf32>
  return %1 : index
}
