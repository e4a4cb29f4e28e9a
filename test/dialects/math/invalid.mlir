// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @f(%i: i32) {
  // expected-error @+1 {{must be floating-point-like, but got 'i32'}}
  %0 = math.sqrt %i : i32
  return
}

// -----

func.func @f(%f: f32) {
  // expected-error @+1 {{must be signless-integer-like, but got 'f32'}}
  %0 = math.fpowi %f, %f : f32, f32
  return
}

// -----

func.func @f(%i: i32, %v: vector<4xf32>) {
  // expected-error @+1 {{one shape}}
  %0 = math.fpowi %v, %i : vector<4xf32>, i32
  return
}
