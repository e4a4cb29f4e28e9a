// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @f(%a: index, %b: index, %f: f32) {
  // expected-error @+1 {{has 0 yielded values, but 1 results}}
  %0 = scf.for %k = %a to %b step %b iter_args(%x = %f) -> f32 {
  }
  return
}

// -----

func.func @f(%a: index, %b: index, %f: f32) {
  // expected-error @+1 {{has 1 carried values, but 2 result types}}
  %0:2 = scf.for %k = %a to %b step %b iter_args(%x = %f) -> (f32, f32) {
  }
  return
}

// -----

func.func @f(%c: i1, %f: f32) {
  // expected-error @+1 {{must have an else block}}
  %0 = scf.if %c -> f32 {
    scf.yield %f : f32
  }
  return
}

// -----

func.func @f(%c: i1, %i: i32, %f: f32) {
  // expected-error @+1 {{has type 'i32' at position 0 of its yielded values}}
  %0 = scf.if %c -> f32 {
    scf.yield %f : f32
  } else {
    scf.yield %i : i32
  }
  return
}

// -----

func.func @f(%c: i1) {
  // expected-error @+1 {{values in its condition}}
  %0 = scf.while : () -> f32 {
    scf.condition(%c)
  } do {
^body(%x: f32):
    scf.yield
  }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expected at least 1 block}}
  scf.execute_region {}
  return
}

// -----

func.func @f(%a: index) {
  // expected-error @+1 {{expected distinct case values}}
  scf.index_switch %a
  case 1 { scf.yield }
  case 1 { scf.yield }
  default { scf.yield }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{has 2 counters, but 1 upper bounds}}
  scf.forall (%j, %k) in (4) {
  }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{has 1 counters, but 2 mapping entries}}
  scf.forall (%j) in (4) {
  } {mapping = [#gpu.thread<x>, #gpu.thread<y>]}
  return
}

// -----

func.func @f(%t: tensor<8xf32>) {
  %0 = scf.forall (%j) in (4) shared_outs(%o = %t) -> tensor<8xf32> {
    // expected-error @+1 {{may only write into the loop's shared_outs}}
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %t into %t[0] [8] [1] : tensor<8xf32> into tensor<8xf32>
    }
  }
  return
}

// -----

func.func @f() {
  scf.forall (%j) in (4) {
    // expected-error @+1 {{expected only parallel updates}}
    scf.forall.in_parallel {
      %0 = arith.constant 0 : i32
    }
  }
  return
}

// -----

func.func @f(%a: index, %b: index) {
  %zero = arith.constant 0 : index
  // expected-error @+1 {{expected positive steps, but one is 0}}
  scf.parallel (%j) = (%a) to (%b) step (%zero) {
  }
  return
}

// -----

func.func @f(%a: index, %b: index, %f: f32) {
  // expected-error @+1 {{has 0 reduced values, but 1 results}}
  %0 = scf.parallel (%j) = (%a) to (%b) step (%b) init (%f) -> f32 {
  }
  return
}

// -----

func.func @f(%a: index, %b: index, %i: i32, %f: f32) {
  %0 = scf.parallel (%j) = (%a) to (%b) step (%b) init (%f) -> f32 {
    // expected-error @+1 {{of its returned values}}
    scf.reduce(%f : f32) {
    ^combine(%x: f32, %y: f32):
      scf.reduce.return %i : i32
    }
  }
  return
}
