// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @f(%f: f32) {
  // expected-error @+1 {{must be signless-integer-like, but got 'f32'}}
  %0 = arith.addi %f, %f : f32
  return
}

// -----

func.func @f(%i: i32, %l: i64) {
  // expected-error @+1 {{must have type 'i32' to match 'lhs'}}
  %0 = "arith.subi"(%i, %l) : (i32, i64) -> i32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{must be signless, but is 'si8'}}
  %0 = arith.constant 1 : si8
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{must be an integer, a float or an elements attribute}}
  %0 = arith.constant "text" : i32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{must be a splat}}
  %0 = arith.constant dense<[0, 1]> : vector<[2]xi32>
  return
}

// -----

func.func @f(%l: i64) {
  // expected-error @+1 {{'i32' must be wider than operand type 'i64'}}
  %0 = arith.extsi %l : i64 to i32
  return
}

// -----

func.func @f(%h: f16) {
  // expected-error @+1 {{'bf16' must be narrower than operand type 'f16'}}
  %0 = arith.truncf %h : f16 to bf16
  return
}

// -----

func.func @f(%t: tensor<8xf32>) {
  // expected-error @+1 {{must keep the shape}}
  %0 = arith.extf %t : tensor<8xf32> to tensor<?xf64>
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @+1 {{scalar results}}
  %0 = arith.sitofp %i : i32 to vector<4xf32>
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @+1 {{must keep the shape}}
  %0 = arith.bitcast %i : i32 to memref<f32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>) {
  // expected-error @+1 {{another kind of type}}
  %0 = arith.bitcast %m : memref<?x?xf32> to i32
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @+1 {{must cast between index and an integer}}
  %0 = arith.index_cast %i : i32 to i64
  return
}

// -----

func.func @f(%f: f32) {
  // expected-error @+1 {{must keep the width}}
  %0 = arith.bitcast %f : f32 to i64
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @+1 {{attribute 'predicate' must be}}
  %0 = "arith.cmpi"(%i, %i) <{predicate = 10}> : (i32, i32) -> i1
  return
}

// -----

func.func @f(%t: tensor<8xf32>) {
  %mask = ub.poison : tensor<?xi1>
  // expected-error @+1 {{expected the condition to be}}
  %0 = arith.select %mask, %t, %t : tensor<?xi1>, tensor<8xf32>
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @+1 {{'overflow' must have type 'i1'}}
  %0:2 = arith.addui_extended %i, %i : i32, vector<4xi1>
  return
}
