// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{it is undefined}}
  %0 = ml_program.global_load @g : tensor<i32>
  return
}

// -----

ml_program.global private @g(dense<1> : tensor<i32>) : tensor<i32>
func.func @f() {
  // expected-error @+1 {{but it has type 'tensor<i32>'}}
  %0 = ml_program.global_load @g : tensor<f32>
  return
}

// -----

ml_program.global private @g(dense<1> : tensor<i32>) : tensor<i32>
func.func @f(%x: tensor<i32>) {
  // expected-error @+1 {{which is not mutable}}
  ml_program.global_store @g = %x : tensor<i32>
  return
}

// -----

ml_program.global private mutable @g(dense<1> : tensor<i32>) : tensor<i32>
func.func @f() {
  // expected-error @+1 {{but it is mutable}}
  %0 = ml_program.global_load_const @g : tensor<i32>
  return
}

// -----

// expected-error @+1 {{must have an initial value}}
ml_program.global private @g : tensor<i32>
