// RUN: pyopt %s --mlir-print-op-generic | pyopt --mlir-print-local-scope | FileCheck %s
// RUN: pyopt %s --mlir-print-local-scope | FileCheck %s

// CHECK:      func.func @f(%arg0: index, %arg1: index, %arg2: i1, %arg3: memref<?x?xf32>, %arg4: tensor<8xf32>, %arg5: f32, %arg6: i32, %arg7: f8E8M0FNU) {
// CHECK-NEXT:   %0 = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%arg0)[%arg1] {note}
// CHECK-NEXT:   %1 = affine.min affine_map<()[s0] -> (s0, 3)>()[%arg1] {note}
// CHECK-NEXT:   %2:2 = affine.delinearize_index %arg0 into (%arg1, 3) {note} : index, index
// CHECK-NEXT:   %3 = affine.linearize_index disjoint [%arg0, %arg1] by (%arg1, 3) {note} : index
// CHECK-NEXT:   %4 = affine.for %arg8 = max affine_map<(d0) -> (d0, 1)>(%arg0) to %arg1 step 2 iter_args(%arg9 = %arg5) -> (f32) {
// CHECK-NEXT:     %7 = affine.load %arg3[%arg8 + symbol(%arg0), %arg8] {note} : memref<?x?xf32>
// CHECK-NEXT:     affine.store %7, %arg3[%arg8, 3] {note} : memref<?x?xf32>
// CHECK-NEXT:     affine.yield {note} %7 : f32
// CHECK-NEXT:   } {note}
// CHECK-NEXT:   %5 = affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0)>(%arg0)[%arg1] -> f32 {
// CHECK-NEXT:     affine.yield %arg5 : f32
// CHECK-NEXT:   } else {
// CHECK-NEXT:     affine.yield %arg5 : f32
// CHECK-NEXT:   } {note}
// CHECK-NEXT:   %6 = affine.parallel (%arg8, %arg9) = (max(%arg0, 0), symbol(%arg1)) to (min(%arg1, 4), 10) step (2, 1) reduce ("addf") -> (f32) {
// CHECK-NEXT:     affine.yield %arg5 : f32
// CHECK-NEXT:   } {note}
// CHECK-NEXT:   affine.parallel (%arg8) = (0) to (10) {
// CHECK-NEXT:   }
// CHECK-NEXT:   affine.parallel () = () to () {
// CHECK-NEXT:   }
// CHECK-NEXT:   return
// CHECK-NEXT: }
func.func @f(%arg0: index, %arg1: index, %arg2: i1, %arg3: memref<?x?xf32>, %arg4: tensor<8xf32>, %arg5: f32, %arg6: i32, %arg7: f8E8M0FNU) {
  %0 = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%arg0)[%arg1] {note}
  %1 = affine.min affine_map<()[s0] -> (s0, 3)>()[%arg1] {note}
  %2:2 = affine.delinearize_index %arg0 into (%arg1, 3) {note} : index, index
  %3 = affine.linearize_index disjoint [%arg0, %arg1] by (%arg1, 3) {note} : index
  %4 = affine.for %arg8 = max affine_map<(d0) -> (d0, 1)>(%arg0) to %arg1 step 2 iter_args(%arg9 = %arg5) -> (f32) {
    %7 = affine.load %arg3[%arg8 + symbol(%arg0), %arg8] {note} : memref<?x?xf32>
    affine.store %7, %arg3[%arg8, 3] {note} : memref<?x?xf32>
    affine.yield {note} %7 : f32
  } {note}
  %5 = affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0)>(%arg0)[%arg1] -> f32 {
    affine.yield %arg5 : f32
  } else {
    affine.yield %arg5 : f32
  } {note}
  %6 = affine.parallel (%arg8, %arg9) = (max(%arg0, 0), symbol(%arg1)) to (min(%arg1, 4), 10) step (2, 1) reduce ("addf") -> (f32) {
    affine.yield %arg5 : f32
  } {note}
  affine.parallel (%arg8) = (0) to (10) {
  }
  affine.parallel () = () to () {
  }
  return
}
