// RUN: pyopt %s --mlir-print-op-generic | pyopt --mlir-print-local-scope | FileCheck %s
// RUN: pyopt %s --mlir-print-local-scope | FileCheck %s

// CHECK:      func.func @f(%arg0: i32, %arg1: f32, %arg2: f8E8M0FNU, %arg3: i1, %arg4: vector<4xi1>, %arg5: vector<4xf32>, %arg6: memref<2xi32>) {
// CHECK-NEXT:   %sum, %overflow = arith.addui_extended %arg0, %arg0 : i32, i1
// CHECK-NEXT:   %low, %high = arith.mulsi_extended %arg0, %arg0 : i32
// CHECK-NEXT:   %0 = arith.truncf %arg1 to_nearest_even fastmath<fast> : f32 to f16
// CHECK-NEXT:   %1 = arith.extf %arg1 : f32 to f64
// CHECK-NEXT:   %2 = arith.scaling_truncf %arg1, %arg2 toward_zero : f32, f8E8M0FNU to f16
// CHECK-NEXT:   %3 = arith.divsi %arg0, %arg0 exact : i32
// CHECK-NEXT:   %4 = arith.select %arg3, %arg5, %arg5 {note} : vector<4xf32>
// CHECK-NEXT:   %5 = arith.select %arg4, %arg5, %arg5 : vector<4xi1>, vector<4xf32>
// CHECK-NEXT:   %6 = arith.trunci %arg0 overflow<nsw, nuw> : i32 to i8
// CHECK-NEXT:   %7 = arith.cmpf ult, %arg5, %arg5 fastmath<nnan,ninf> : vector<4xf32>
// CHECK-NEXT:   %8 = arith.index_cast %arg6 : memref<2xi32> to memref<2xindex>
// CHECK-NEXT:   %c-1_i32 = arith.constant -1 : i32
// CHECK-NEXT:   return
// CHECK-NEXT: }
func.func @f(%i: i32, %f: f32, %s: f8E8M0FNU, %c: i1, %m: vector<4xi1>, %v: vector<4xf32>, %b: memref<2xi32>) {
  %0:2 = arith.addui_extended %i, %i : i32, i1
  %1:2 = arith.mulsi_extended %i, %i : i32
  %2 = arith.truncf %f to_nearest_even fastmath<fast> : f32 to f16
  %3 = arith.extf %f : f32 to f64
  %4 = arith.scaling_truncf %f, %s toward_zero : f32, f8E8M0FNU to f16
  %5 = arith.divsi %i, %i exact : i32
  %6 = arith.select %c, %v, %v {note} : vector<4xf32>
  %7 = arith.select %m, %v, %v : vector<4xi1>, vector<4xf32>
  %8 = arith.trunci %i overflow<nuw, nsw> : i32 to i8
  %9 = arith.cmpf ult, %v, %v fastmath<nnan, ninf> : vector<4xf32>
  %10 = arith.index_cast %b : memref<2xi32> to memref<2xindex>
  %11 = arith.constant -1 : i32
  return
}
