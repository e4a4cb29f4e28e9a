// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{expected 1 dynamic sizes}}
  %0 = memref.alloc() : memref<?xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expected 1 symbol operands}}
  %0 = memref.alloc() : memref<2xf32, strided<[?]>>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{power of 2, but is 3}}
  %0 = memref.alloc() {alignment = 3} : memref<2xf32>
  return
}

// -----

// expected-error @+1 {{must be inside a function}}
%0 = memref.alloca() : memref<2xf32>

// -----

func.func @f(%m: memref<4x6xf32>, %i: index) {
  // expected-error @+1 {{expected 2 indices}}
  %0 = memref.load %m[%i] : memref<4x6xf32>
  return
}

// -----

func.func @f(%m: memref<f32>, %x: f32) {
  // expected-error @+1 {{expects an integer type}}
  %0 = memref.atomic_rmw addi %x, %m[] : (f32, memref<f32>) -> f32
  return
}

// -----

func.func @f(%m: memref<f32>, %i: index) {
  // expected-error @+1 {{at least one dimension}}
  %0 = memref.dim %m, %i : memref<f32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>, %n: memref<4x5xf32>) {
  // expected-error @+1 {{requires the same shape}}
  memref.copy %m, %n : memref<4x6xf32> to memref<4x5xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @+1 {{cast incompatible}}
  %0 = memref.cast %m : memref<4x6xf32> to memref<4x6xf32, strided<[7, 1]>>
  return
}

// -----

func.func @f(%m: memref<*xf32>) {
  // expected-error @+1 {{cast incompatible}}
  %0 = memref.cast %m : memref<*xf32> to memref<*xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @+1 {{only the memory space}}
  %0 = memref.memory_space_cast %m : memref<4x6xf32> to memref<?x6xf32, 1>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @+1 {{power of 2}}
  %0 = memref.assume_alignment %m, 12 : memref<4x6xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @+1 {{has other offset}}
  %0 = memref.subview %m[1, 0] [2, 6] [1, 1] : memref<4x6xf32> to memref<2x6xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @+1 {{has other strides}}
  %0 = memref.subview %m[0, 0] [2, 3] [1, 1] : memref<4x6xf32> to memref<2x3xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @+1 {{has other sizes}}
  %0 = memref.subview %m[0, 0] [2, 6] [1, 1] : memref<4x6xf32> to memref<6xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @+1 {{out-of-bounds}}
  %0 = memref.subview %m[0, 0] [5, 6] [1, 1] : memref<4x6xf32> to memref<5x6xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @+1 {{one memory space}}
  %0 = memref.subview %m[0, 0] [4, 6] [1, 1] : memref<4x6xf32> to memref<4x6xf32, 1>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @+1 {{has the sizes [3], but its result type has [4]}}
  %0 = memref.reinterpret_cast %m to offset: [0], sizes: [3], strides: [1] : memref<4x6xf32> to memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>, %n: index) {
  // expected-error @+1 {{has the offsets [?]}}
  %0 = memref.reinterpret_cast %m to offset: [%n], sizes: [4], strides: [1] : memref<4x6xf32> to memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>, %s: memref<2xindex>) {
  // expected-error @+1 {{shape operand of length 1}}
  %0 = memref.reshape %m(%s) : (memref<4x6xf32>, memref<2xindex>) -> memref<?xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32, strided<[8, 1]>>) {
  // expected-error @+1 {{dimension 0 has stride 8, not 6}}
  %0 = memref.collapse_shape %m [[0, 1]] : memref<4x6xf32, strided<[8, 1]>> into memref<24xf32, strided<[1]>>
  return
}

// -----

func.func @f(%m: memref<6xf32, strided<[2]>>) {
  // expected-error @+1 {{expected the result type 'memref<2x3xf32, strided<[6, 2]>>'}}
  %0 = memref.expand_shape %m [[0, 1]] output_shape [2, 3] : memref<6xf32, strided<[2]>> into memref<2x3xf32>
  return
}

// -----

func.func @f(%m: memref<6xf32>) {
  // expected-error @+1 {{has output_shape [3, 2]}}
  %0 = memref.expand_shape %m [[0, 1]] output_shape [3, 2] : memref<6xf32> into memref<2x3xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @+1 {{expected the result type}}
  %0 = memref.transpose %m (i, j) -> (j, i) : memref<4x6xf32> to memref<6x4xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @+1 {{expected a permutation}}
  %0 = memref.transpose %m (i, j) -> (i, i) : memref<4x6xf32> to memref<4x6xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %i: index) {
  // expected-error @+1 {{1-D memref of i8}}
  %0 = memref.view %m[%i][] : memref<8xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{has 2 results, but 4}}
  %0:2 = memref.extract_strided_metadata %m : memref<4xf32> -> memref<f32>, index
  return
}

// -----

// expected-error @+1 {{static shape}}
memref.global @g : memref<?xf32>

// -----

// expected-error @+1 {{expected to be of type 'tensor<2xf32>'}}
"memref.global"() <{sym_name = "g", type = memref<2xf32>, initial_value = dense<1.0> : tensor<3xf32>}> : () -> ()

// -----

func.func @f() {
  // expected-error @+1 {{does not reference a valid global}}
  %0 = memref.get_global @missing : memref<2xf32>
  return
}
