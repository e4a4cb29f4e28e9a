// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{requires the same element type}}
  %0 = affine.vector_load %m[0] : memref<4xf32>, vector<2xi32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{expected 1 subscripts}}
  %0 = affine.vector_load %m[0, 0] : memref<4xf32>, vector<2xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{must keep the sizes}}
  %0 = vector.type_cast %m : memref<4xf32> to memref<vector<2x2xf32>>
  return
}
