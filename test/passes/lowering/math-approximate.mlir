// RUN: pyopt %s --math-approximate --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: func @vectors
// CHECK-NOT:     {{math.(exp|log|tanh|erf)}}
// CHECK:         math.fma {{.*}} : vector<2x8xf32>
// CHECK-NOT:     {{math.(exp|log|tanh|erf)}}
// CHECK:         return
func.func @vectors(%x: vector<2x8xf32>) -> (vector<2x8xf32>, vector<2x8xf32>, vector<2x8xf32>, vector<2x8xf32>) {
  %0 = math.exp %x : vector<2x8xf32>
  %1 = math.log %x : vector<2x8xf32>
  %2 = math.tanh %x : vector<2x8xf32>
  %3 = math.erf %x : vector<2x8xf32>
  return %0, %1, %2, %3 : vector<2x8xf32>, vector<2x8xf32>, vector<2x8xf32>, vector<2x8xf32>
}

// CHECK-LABEL: func @other_types
// CHECK:         arith.extf %arg0 : f16 to f32
// CHECK:         arith.truncf {{.*}} : f32 to f16
// CHECK:         math.exp %arg1 : f64
func.func @other_types(%half: f16, %double: f64) -> (f16, f64) {
  %0 = math.exp %half : f16
  // expected-remark @+1 {{the polynomials are for f32, f16 and bf16, not for f64}}
  %1 = math.exp %double : f64
  return %0, %1 : f16, f64
}
