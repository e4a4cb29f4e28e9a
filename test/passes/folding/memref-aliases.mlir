// RUN: pyopt %s --fold-memref-alias-ops --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: func @subviews
// CHECK:         %[[VIEW:.+]] = memref.subview %arg0[3, 5] [1, 2] [2, 6]
// CHECK:         memref.load %arg0[%c3, %c11]
// CHECK:         linalg.fill {{.*}} outs(%[[VIEW]] :
func.func @subviews(%m: memref<8x16xf32>, %x: f32) -> f32 {
  %c1 = arith.constant 1 : index
  %0 = memref.subview %m[1, 2] [3, 4] [2, 3] : memref<8x16xf32> to memref<3x4xf32, strided<[32, 3], offset: 18>>
  %1 = memref.subview %0[1, 1] [1, 2] [1, 2] : memref<3x4xf32, strided<[32, 3], offset: 18>> to memref<2xf32, strided<[6], offset: 53>>
  %old = memref.load %1[%c1] : memref<2xf32, strided<[6], offset: 53>>
  linalg.fill ins(%x : f32) outs(%1 : memref<2xf32, strided<[6], offset: 53>>)
  return %old : f32
}

// CHECK-LABEL: func @reshapes
// CHECK-NOT:     shape %
// CHECK:         affine.linearize_index
// CHECK-NEXT:    vector.transfer_read %arg0
// CHECK:         affine.delinearize_index
// CHECK-NEXT:    vector.store %{{.+}}, %arg1
func.func @reshapes(%flat: memref<24xf32>, %rows: memref<3x8xf32>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %from = memref.expand_shape %flat [[0, 1]] output_shape [6, 4] : memref<24xf32> into memref<6x4xf32>
  %to = memref.collapse_shape %rows [[0, 1]] : memref<3x8xf32> into memref<24xf32>
  affine.for %i = 0 to 6 {
    %v = vector.transfer_read %from[%i, %c0], %pad : memref<6x4xf32>, vector<4xf32>
    %at = affine.apply affine_map<(i) -> (20 - 4 * i)>(%i)
    vector.store %v, %to[%at] : memref<24xf32>, vector<4xf32>
  }
  return
}

// CHECK-LABEL: func @vectors_that_must_keep_their_view
func.func @vectors_that_must_keep_their_view(%m: memref<3x8xf32>) -> (vector<4xf32>, vector<4xf32>) {
  %c0 = arith.constant 0 : index
  %c6 = arith.constant 6 : index
  %pad = arith.constant 0.0 : f32
  %flat = memref.collapse_shape %m [[0, 1]] : memref<3x8xf32> into memref<24xf32>
  // expected-remark @+1 {{the vector may run from one row of the buffer into the next}}
  %0 = vector.load %flat[%c6] : memref<24xf32>, vector<4xf32>
  %even = memref.subview %m[0, 0] [1, 4] [1, 2] : memref<3x8xf32> to memref<4xf32, strided<[2]>>
  // expected-remark @+1 {{the slice has a stride along the vector}}
  %1 = vector.transfer_read %even[%c0], %pad : memref<4xf32, strided<[2]>>, vector<4xf32>
  return %0, %1 : vector<4xf32>, vector<4xf32>
}
