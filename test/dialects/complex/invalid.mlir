// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{expected a real and an imaginary part}}
  %0 = complex.constant [1.0] : complex<f64>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expected parts of type 'f32'}}
  %0 = complex.constant [1.0, 2.0] : complex<f32>
  return
}

// -----

func.func @f(%z: complex<i32>) {
  // expected-error @+1 {{floating-point elements}}
  %0 = complex.add %z, %z : complex<i32>
  return
}

// -----

func.func @f(%z: complex<f32>) {
  // expected-error @+1 {{cannot cast 64 bits to 32}}
  %0 = complex.bitcast %z : complex<f32> to i32
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{must cast to or from a complex type}}
  %0 = complex.bitcast %x : f32 to i32
  return
}
