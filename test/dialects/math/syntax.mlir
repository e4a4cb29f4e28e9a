// RUN: pyopt %s --mlir-print-op-generic | pyopt --mlir-print-local-scope | FileCheck %s
// RUN: pyopt %s --mlir-print-local-scope | FileCheck %s

// CHECK:      func.func @f(%arg0: i32, %arg1: f32) {
// CHECK-NEXT:   %sin, %cos = math.sincos %arg1 : f32
// CHECK-NEXT:   %0 = math.isnan %arg1 {fastmath = #arith.fastmath<afn>} : f32
// CHECK-NEXT:   %1 = math.clampf %arg1 to [%arg1, %arg1] fastmath<fast> : f32
// CHECK-NEXT:   %2 = math.fpowi %arg1, %arg0 : f32, i32
// CHECK-NEXT:   %3 = math.fma %arg1, %arg1, %arg1 : f32
// CHECK-NEXT:   %4 = math.ctlz %arg0 : i32
// CHECK-NEXT:   return
// CHECK-NEXT: }
func.func @f(%i: i32, %f: f32) {
  %0:2 = math.sincos %f : f32
  %1 = math.isnan %f {fastmath = #arith.fastmath<afn>} : f32
  %2 = math.clampf %f to [%f, %f] fastmath<fast> : f32
  %3 = math.fpowi %f, %i : f32, i32
  %4 = math.fma %f, %f, %f : f32
  %5 = math.ctlz %i : i32
  return
}
