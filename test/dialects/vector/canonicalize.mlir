// RUN: pyopt %s --canonicalize --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: @round_trips
// CHECK-NEXT:  return %arg0
func.func @round_trips(%a: vector<2x4xf32>) -> vector<2x4xf32> {
  %0 = vector.shape_cast %a : vector<2x4xf32> to vector<8xf32>
  %1 = vector.shape_cast %0 : vector<8xf32> to vector<2x4xf32>
  %2 = vector.transpose %1, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
  %3 = vector.transpose %2, [1, 0] : vector<4x2xf32> to vector<2x4xf32>
  %4 = vector.bitcast %3 : vector<2x4xf32> to vector<2x16xi8>
  %5 = vector.bitcast %4 : vector<2x16xi8> to vector<2x4xf32>
  %6 = vector.extract %5[1] : vector<4xf32> from vector<2x4xf32>
  %7 = vector.insert %6, %5[1] : vector<4xf32> into vector<2x4xf32>
  %8 = vector.insert_strided_slice %7, %a {offsets = [0, 0], strides = [1, 1]} : vector<2x4xf32> into vector<2x4xf32>
  return %8 : vector<2x4xf32>
}

// CHECK-LABEL: @transposes
// CHECK-NEXT:  vector.transpose %arg0, [2, 1, 0]
// CHECK-NEXT:  vector.extract %arg0[2, 0, 1]
// CHECK-NEXT:  return
func.func @transposes(%a: vector<3x3x3xf32>) -> (vector<3x3x3xf32>, f32) {
  %0 = vector.transpose %a, [1, 2, 0] : vector<3x3x3xf32> to vector<3x3x3xf32>
  %1 = vector.transpose %0, [1, 0, 2] : vector<3x3x3xf32> to vector<3x3x3xf32>
  %2 = vector.extract %0[0, 1, 2] : f32 from vector<3x3x3xf32>
  return %1, %2 : vector<3x3x3xf32>, f32
}

// CHECK-LABEL: @broadcasts
// CHECK-NEXT:  %[[SPLAT:.+]] = vector.broadcast %arg0 : f32 to vector<8xf32>
// CHECK-NEXT:  %[[ONE:.+]] = vector.extract %arg1[0, 3]
// CHECK-NEXT:  return %[[SPLAT]], %[[ONE]]
func.func @broadcasts(%s: f32, %v: vector<1x4xf32>) -> (vector<8xf32>, f32) {
  %0 = vector.broadcast %s : f32 to vector<2x4xf32>
  %1 = vector.shape_cast %0 : vector<2x4xf32> to vector<8xf32>
  %2 = vector.broadcast %v : vector<1x4xf32> to vector<3x4xf32>
  %3 = vector.broadcast %2 : vector<3x4xf32> to vector<2x3x4xf32>
  %4 = vector.extract %3[1] : vector<3x4xf32> from vector<2x3x4xf32>
  %5 = vector.extract %4[2, 3] : f32 from vector<3x4xf32>
  return %1, %5 : vector<8xf32>, f32
}

// An extract looks past inserts elsewhere, but not past one that may overlap it.
// CHECK-LABEL: @inserts
// CHECK:       %[[ROW:.+]] = vector.insert %arg0, %{{.+}} [1, 0]
// CHECK-NEXT:  %[[ANY:.+]] = vector.insert %arg0, %[[ROW]] [%{{.+}}, 0]
// CHECK-NEXT:  vector.extract %arg1[2]
// CHECK-NEXT:  vector.extract %arg2[1, 1]
// CHECK-NEXT:  vector.extract %[[ROW]][1]
// CHECK-NEXT:  vector.extract %[[ANY]][0, 0]
func.func @inserts(%s: f32, %v: vector<4xf32>, %a: vector<8x4xf32>, %i: index) -> (f32, f32, vector<4xf32>, f32) {
  %c1 = arith.constant 1 : index
  %0 = vector.insert %v, %a[0] : vector<4xf32> into vector<8x4xf32>
  %1 = vector.insert %s, %0[%c1, 0] : f32 into vector<8x4xf32>
  %2 = vector.insert %s, %1[%i, 0] : f32 into vector<8x4xf32>
  %3 = vector.extract %1[0, 2] : f32 from vector<8x4xf32>
  %4 = vector.extract %1[1, 1] : f32 from vector<8x4xf32>
  %5 = vector.extract %1[1] : vector<4xf32> from vector<8x4xf32>
  %6 = vector.extract %2[0, 0] : f32 from vector<8x4xf32>
  return %3, %4, %5, %6 : f32, f32, vector<4xf32>, f32
}

// CHECK-LABEL: @slices
// CHECK-NEXT:  %[[PART:.+]] = vector.extract_strided_slice %arg0 {offsets = [3, 2], sizes = [2, 3], strides = [1, 1]}
// CHECK-NEXT:  return %[[PART]]
func.func @slices(%a: vector<8x8xf32>) -> vector<2x3xf32> {
  %0 = vector.extract_strided_slice %a {offsets = [1, 2], sizes = [6, 3], strides = [1, 1]} : vector<8x8xf32> to vector<6x3xf32>
  %1 = vector.extract_strided_slice %0 {offsets = [2], sizes = [2], strides = [1]} : vector<6x3xf32> to vector<2x3xf32>
  %2 = vector.insert_strided_slice %1, %a {offsets = [4, 4], strides = [1, 1]} : vector<2x3xf32> into vector<8x8xf32>
  %3 = vector.extract_strided_slice %2 {offsets = [4, 4], sizes = [2, 3], strides = [1, 1]} : vector<8x8xf32> to vector<2x3xf32>
  return %3 : vector<2x3xf32>
}

// CHECK-LABEL: @constants
// CHECK-NEXT:  arith.constant dense<[9, 4]> : vector<2xi32>
// CHECK-NEXT:  return
func.func @constants() -> vector<2xi32> {
  %c9 = arith.constant 9 : i32
  %table = arith.constant dense<[1, 2, 3, 4]> : vector<4xi32>
  %0 = vector.shape_cast %table : vector<4xi32> to vector<2x2xi32>
  %1 = vector.extract %0[1] : vector<2xi32> from vector<2x2xi32>
  %2 = vector.insert %c9, %1[0] : i32 into vector<2xi32>
  return %2 : vector<2xi32>
}

// CHECK-LABEL: @elements
// CHECK-NEXT:  %[[SAME:.+]] = vector.broadcast %arg1
// CHECK-NEXT:  return %arg0, %[[SAME]]
func.func @elements(%v: vector<2xf32>, %s: f32) -> (vector<2xf32>, vector<2xf32>) {
  %0:2 = vector.to_elements %v : vector<2xf32>
  %1 = vector.from_elements %0#0, %0#1 : vector<2xf32>
  %2 = vector.from_elements %0#0, %s : vector<2xf32>
  %3 = vector.extract %2[1] : f32 from vector<2xf32>
  %4 = vector.from_elements %3, %s : vector<2xf32>
  return %1, %4 : vector<2xf32>, vector<2xf32>
}

// CHECK-LABEL: @masks
// CHECK-DAG:   arith.constant dense<false> : vector<4x4xi1>
// CHECK-DAG:   arith.constant dense<true> : vector<4xi1>
// CHECK-DAG:   vector.constant_mask [2, 4] : vector<4x4xi1>
func.func @masks() -> (vector<4x4xi1>, vector<4x4xi1>, vector<4xi1>) {
  %below = arith.constant -1 : index
  %c2 = arith.constant 2 : index
  %above = arith.constant 9 : index
  %0 = vector.create_mask %c2, %below : vector<4x4xi1>
  %1 = vector.create_mask %c2, %above : vector<4x4xi1>
  %2 = vector.create_mask %above : vector<4xi1>
  return %0, %1, %2 : vector<4x4xi1>, vector<4x4xi1>, vector<4xi1>
}

// CHECK-LABEL: @moved_masks
// CHECK:       %[[N:.+]] = arith.subi %arg0, %c1
// CHECK-NEXT:  vector.create_mask %[[N]], %arg1 : vector<2x4xi1>
// CHECK-NEXT:  return
// INPUTS: @moved_masks 2, 3
func.func @moved_masks(%n: index, %m: index) -> vector<2x4xi1> {
  %0 = vector.create_mask %m, %n : vector<4x3xi1>
  %1 = vector.transpose %0, [1, 0] : vector<4x3xi1> to vector<3x4xi1>
  %2 = vector.extract_strided_slice %1 {offsets = [1], sizes = [2], strides = [1]} : vector<3x4xi1> to vector<2x4xi1>
  return %2 : vector<2x4xi1>
}

// CHECK-LABEL: @shuffles
// CHECK-NEXT:  %[[I:.+]] = vector.interleave %arg0, %arg1
// CHECK-NEXT:  %[[E:.+]] = vector.extract %arg1[0]
// CHECK-NEXT:  return %[[I]], %arg1, %[[E]]
func.func @shuffles(%a: vector<2xi32>, %b: vector<2xi32>) -> (vector<4xi32>, vector<2xi32>, i32) {
  %0 = vector.shuffle %a, %b [0, 2, 1, 3] : vector<2xi32>, vector<2xi32>
  %1 = vector.shuffle %a, %b [2, 3] : vector<2xi32>, vector<2xi32>
  %2 = vector.shuffle %a, %b [1, 2, 1] : vector<2xi32>, vector<2xi32>
  %3 = vector.extract %2[1] : i32 from vector<3xi32>
  return %0, %1, %3 : vector<4xi32>, vector<2xi32>, i32
}

// CHECK-LABEL: @inserts_of_every_element
// CHECK-NEXT:  vector.from_elements %arg2, %arg1
// CHECK-NEXT:  return
func.func @inserts_of_every_element(%v: vector<2xi32>, %a: i32, %b: i32) -> vector<2xi32> {
  %0 = vector.insert %a, %v[1] : i32 into vector<2xi32>
  %1 = vector.insert %b, %0[0] : i32 into vector<2xi32>
  return %1 : vector<2xi32>
}

// The accumulator counts even if no dimension is reduced.
// CHECK-LABEL: @reductions_of_one_element
// CHECK-NEXT:  arith.muli
// CHECK-NEXT:  vector.extract %arg2[0]
// CHECK-NEXT:  return
func.func @reductions_of_one_element(%a: vector<2xi32>, %acc: vector<2xi32>, %b: vector<1xi32>) -> (vector<2xi32>, i32) {
  %0 = vector.multi_reduction <mul>, %a, %acc [] : vector<2xi32> to vector<2xi32>
  %1 = vector.reduction <add>, %b : vector<1xi32> into i32
  return %0, %1 : vector<2xi32>, i32
}

// CHECK-LABEL: @listed_elements
// CHECK-NEXT:  %[[ROW:.+]] = vector.extract %arg0[1] : vector<2xi32>
// CHECK-NEXT:  %[[LIST:.+]] = vector.from_elements %arg1, %arg2, %arg1, %arg2
// CHECK-NEXT:  return %[[ROW]], %[[LIST]]
func.func @listed_elements(%v: vector<3x2xi32>, %a: i32, %b: i32) -> (vector<2xi32>, vector<2x2xi32>) {
  %0:6 = vector.to_elements %v : vector<3x2xi32>
  %1 = vector.from_elements %0#2, %0#3 : vector<2xi32>
  %2 = vector.from_elements %a, %a, %b, %b : vector<2x2xi32>
  %3 = vector.transpose %2, [1, 0] : vector<2x2xi32> to vector<2x2xi32>
  return %1, %3 : vector<2xi32>, vector<2x2xi32>
}
