// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{expected 1 dynamic sizes}}
  %0 = memref.realloc %m : memref<4xf32> to memref<?xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{must keep the element type}}
  %0 = memref.realloc %m : memref<4xf32> to memref<4xi32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{has 0 yielded values, but 1 results}}
  %0 = memref.alloca_scope -> i32 {
  }
  return
}

// -----

func.func @f(%m: memref<4xf32>, %c: i1) {
  // expected-error @+1 {{has 1 memrefs, but 2 conditions}}
  bufferization.dealloc (%m : memref<4xf32>) if (%c, %c)
  return
}
