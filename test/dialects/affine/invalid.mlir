// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @f(%a: index, %b: index) {
  // expected-error @+1 {{expected 2 dimensions and 0 symbols, but found 1 and 1}}
  %0 = affine.apply affine_map<(d0, d1) -> (d0 + d1)>(%a)[%b]
  return
}

// -----

func.func @f(%a: index) {
  // expected-error @+1 {{expected a map with 1 result, but it has 2}}
  %0 = affine.apply affine_map<(d0) -> (d0, d0)>(%a)
  return
}

// -----

func.func @f(%a: index) {
  // expected-error @+1 {{at least 1 result}}
  %0 = affine.min affine_map<(d0) -> ()>(%a)
  return
}

// -----

func.func @f() {
  affine.for %j = 0 to 4 {
    // expected-error @+1 {{cannot be used as a symbol}}
    %0 = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%j]
  }
  return
}

// -----

func.func @f() {
  affine.for %j = 0 to 4 {
    // expected-error @+1 {{cannot be used as a symbol}}
    affine.for %k = 0 to %j {
    }
  }
  return
}

// -----

func.func @f(%a: index, %b: index, %m: memref<?x?xf32>) {
  scf.for %j = %a to %b step %b {
    // expected-error @+1 {{cannot be used as a dimension}}
    %0 = affine.load %m[%j, 0] : memref<?x?xf32>
  }
  return
}

// -----

func.func @f(%f: f32, %m: memref<?x?xf32>) {
  affine.for %j = 0 to 4 {
    %square = arith.muli %j, %j : index
    // expected-error @+1 {{cannot be used as a dimension}}
    affine.store %f, %m[%square, 0] : memref<?x?xf32>
  }
  return
}

// -----

func.func @f(%a: index, %m: memref<?x?xf32>) {
  // expected-error @+1 {{expected 2 subscripts}}
  %0 = affine.load %m[%a] : memref<?x?xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expected 'min' before a bound with 2 results}}
  affine.for %j = 0 to affine_map<() -> (1, 2)>() {
  }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expected a positive step}}
  affine.for %j = 0 to 4 step -1 {
  }
  return
}

// -----

func.func @f(%f: f32) {
  // expected-error @+1 {{cannot reduce values of type 'f32' with 'addi'}}
  %0 = affine.parallel (%j) = (0) to (4) reduce ("addi") -> f32 {
    affine.yield %f : f32
  }
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @+1 {{cannot reduce values of type 'i32' with 'maxs'}}
  %0 = affine.parallel (%j) = (0) to (4) reduce ("maxs") -> i32 {
    affine.yield %i : i32
  }
  return
}

// -----

func.func @f(%a: index) {
  // expected-error @+1 {{expected 2 or 3 indices for its basis, but has 1}}
  %0 = affine.delinearize_index %a into (2, 3) : index
  return
}

// -----

func.func @f(%a: index) {
  // expected-error @+1 {{expected positive sizes}}
  %0:2 = affine.delinearize_index %a into (2, 0) : index, index
  return
}
