// RUN: pyopt %s --canonicalize --verify-numerics=strict | FileCheck %s

// An i32 is not exact as an f32, so the last comparison stays.
// CHECK-LABEL: @converted
// CHECK:       arith.cmpi sge, %arg0, %c3_i8
// CHECK:       arith.cmpi ule, %arg0, %c2_i8
// CHECK:       arith.cmpf
// CHECK:       return %{{.+}}, %{{.+}}, %true, %false,
func.func @converted(%x: i8, %wide: i32) -> (i1, i1, i1, i1, i1) {
  %half = arith.constant 2.5 : f32
  %far = arith.constant 300.0 : f32
  %signed = arith.sitofp %x : i8 to f32
  %unsigned = arith.uitofp %x : i8 to f32
  %rounded = arith.sitofp %wide : i32 to f32
  %a = arith.cmpf oge, %signed, %half : f32
  %b = arith.cmpf ule, %unsigned, %half : f32
  %c = arith.cmpf olt, %unsigned, %far : f32
  %d = arith.cmpf oeq, %signed, %half : f32
  %e = arith.cmpf oge, %rounded, %half : f32
  return %a, %b, %c, %d, %e : i1, i1, i1, i1, i1
}

// CHECK-LABEL: @times_zero
// CHECK:       %[[KEPT:.+]] = arith.mulf %arg0, %cst fastmath<nsz>
// CHECK-NEXT:  return %cst, %[[KEPT]]
func.func @times_zero(%x: f32) -> (f32, f32) {
  %zero = arith.constant 0.0 : f32
  %a = arith.mulf %x, %zero fastmath<nnan, nsz> : f32
  %b = arith.mulf %x, %zero fastmath<nsz> : f32
  return %a, %b : f32, f32
}

// CHECK-LABEL: @poison
// CHECK-NEXT:  return %arg1
func.func @poison(%c: i1, %x: i32) -> i32 {
  %poison = ub.poison : i32
  %sum = arith.addi %x, %poison : i32
  %product = arith.muli %sum, %x : i32
  %r = arith.select %c, %product, %x : i32
  return %r : i32
}
