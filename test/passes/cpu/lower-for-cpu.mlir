// RUN: pyopt %s --lower-for-cpu --verify-numerics=strict | FileCheck %s

memref.global "private" constant @table : memref<4x1xf32> = dense<[[1.0], [2.0], [3.0], [4.0]]>

// The loads stand where the read stood, before the store.
// CHECK-LABEL:   func @outer_product
// CHECK-COUNT-2:   memref.load
// CHECK:           vector.transfer_read {{.*}} {in_bounds = [true]} : memref<{{.*}}>, vector<4xf32>
// CHECK:           memref.store
// CHECK-COUNT-2:   vector.fma
func.func @outer_product(%a: memref<2xf32>, %acc: vector<2x4xf32>) -> vector<2x4xf32> {
  %i = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %b = memref.get_global @table : memref<4x1xf32>
  %column = vector.transfer_read %a[%i], %zero : memref<2xf32>, vector<2xf32>
  %tall = vector.transfer_read %b[%i, %i], %zero : memref<4x1xf32>, vector<4x1xf32>
  %row = vector.shape_cast %tall : vector<4x1xf32> to vector<4xf32>
  memref.store %zero, %a[%i] : memref<2xf32>
  %0 = vector.outerproduct %column, %row, %acc : vector<2xf32>, vector<4xf32>
  return %0 : vector<2x4xf32>
}

// CHECK-LABEL: func @tree
// CHECK:         arith.maxsi {{.*}} : vector<6xi32>
// CHECK:         arith.maxsi {{.*}} : vector<3xi32>
// CHECK:         vector.reduction <maxsi>
func.func @tree(%x: vector<12xi32>, %start: i32) -> i32 {
  %0 = vector.multi_reduction <maxsi>, %x, %start [0] : vector<12xi32> to i32
  return %0 : i32
}

// CHECK-LABEL: func @copies
// CHECK:         linalg.generic
// CHECK:         memref.copy
func.func @copies(%a: memref<4x4xf32>, %b: memref<2x2xf32>, %c: memref<2x2xf32>) {
  %part = memref.subview %a[1, 1] [2, 2] [1, 1] : memref<4x4xf32> to memref<2x2xf32, strided<[4, 1], offset: 5>>
  memref.copy %part, %b : memref<2x2xf32, strided<[4, 1], offset: 5>> to memref<2x2xf32>
  memref.copy %b, %c : memref<2x2xf32> to memref<2x2xf32>
  return
}

// CHECK-LABEL:   func @powers
// CHECK-COUNT-3:   arith.mulf
// CHECK-COUNT-2:   math.fpowi {{.*}} : f32, i32
func.func @powers(%x: vector<2xf32>, %n: vector<2xi32>) -> (vector<2xf32>, vector<2xf32>) {
  %five = arith.constant dense<5> : vector<2xi32>
  %0 = math.fpowi %x, %five : vector<2xf32>, vector<2xi32>
  %1 = math.fpowi %x, %n : vector<2xf32>, vector<2xi32>
  return %0, %1 : vector<2xf32>, vector<2xf32>
}

// CHECK-LABEL: func @two_dynamic_pieces
// CHECK-NOT:     memref.expand_shape
// CHECK:         memref.reinterpret_cast %arg0
// INPUTS: @two_dynamic_pieces 12x5, 3, 4
func.func @two_dynamic_pieces(%x: memref<?x5xf32>, %batch: index, %length: index) -> f32 {
  %c2 = arith.constant 2 : index
  %0 = memref.expand_shape %x [[0, 1], [2]] output_shape [%batch, %length, 5] : memref<?x5xf32> into memref<?x?x5xf32>
  %1 = memref.load %0[%c2, %c2, %c2] : memref<?x?x5xf32>
  return %1 : f32
}
