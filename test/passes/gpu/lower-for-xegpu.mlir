// RUN: pyopt %s --lower-for-xegpu --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: func @powers
// CHECK-NOT:     math.{{.}}powi
// CHECK:         math.powf
// CHECK-NOT:     math.{{.}}powi
func.func @powers(%x: vector<4xf32>, %n: vector<4xi32>, %h: f16) -> (vector<4xf32>, vector<4xf32>, f16, vector<4xi32>) {
  %three = arith.constant dense<3> : vector<4xi32>
  %minus_two = arith.constant -2 : i64
  %0 = math.fpowi %x, %three : vector<4xf32>, vector<4xi32>
  %1 = math.fpowi %x, %n : vector<4xf32>, vector<4xi32>
  %2 = math.fpowi %h, %minus_two : f16, i64
  %3 = math.ipowi %n, %three : vector<4xi32>
  return %0, %1, %2, %3 : vector<4xf32>, vector<4xf32>, f16, vector<4xi32>
}

// CHECK-LABEL: func @functions
// CHECK-NOT:     math.{{a...h|cbrt|sincos}}
// INPUTS: @functions 0.25
// INPUTS: @functions -1e-12
// INPUTS: @functions 1.0
// INPUTS: @functions -7.5
// INPUTS: @functions 3e38
func.func @functions(%x: f32) -> (f32, f32, f32, f32, f32, f32) {
  %0 = math.acosh %x : f32
  %1 = math.asinh %x : f32
  %2 = math.atanh %x : f32
  %3 = math.cbrt %x : f32
  %4, %5 = math.sincos %x : f32
  return %0, %1, %2, %3, %4, %5 : f32, f32, f32, f32, f32, f32
}

// CHECK-LABEL: func @comparisons
// CHECK-NOT:     math.{{is|clampf|absi}}
func.func @comparisons(%x: f32, %n: i8) -> (vector<4xi1>, vector<4xi1>, vector<4xi1>, f32, i8) {
  %special = arith.constant dense<[0x7C00, 0xFC00, 0x7E00, 1.0]> : vector<4xf16>
  %wide = vector.broadcast %x : f32 to vector<4xf32>
  %narrow = arith.truncf %wide : vector<4xf32> to vector<4xf16>
  %y = arith.addf %special, %narrow : vector<4xf16>
  %0 = math.isnan %y : vector<4xf16>
  %1 = math.isinf %y : vector<4xf16>
  %2 = math.isfinite %y : vector<4xf16>
  %low = arith.constant -0.5 : f32
  %high = arith.constant 0.25 : f32
  %3 = math.clampf %x to [%low, %high] : f32
  %4 = math.absi %n : i8
  return %0, %1, %2, %3, %4 : vector<4xi1>, vector<4xi1>, vector<4xi1>, f32, i8
}

// CHECK-LABEL: func @declined
// CHECK-NEXT:    math.ipowi
// CHECK-NEXT:    math.cbrt
// INPUTS: @declined 3,
func.func @declined(%n: i32, %x: tensor<4xf32>) -> (i32, tensor<4xf32>) {
  // expected-remark @+1 {{its exponent is not a positive constant}}
  %0 = math.ipowi %n, %n : i32
  // expected-remark @+1 {{it works on a tensor}}
  %1 = math.cbrt %x : tensor<4xf32>
  return %0, %1 : i32, tensor<4xf32>
}
