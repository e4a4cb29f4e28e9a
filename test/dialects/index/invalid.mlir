// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @f(%a: i32) {
  // expected-error @+1 {{must cast to or from 'index'}}
  %0 = index.casts %a : i32 to i64
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{must be index}}
  %0 = "index.add"(%a, %a) : (i32, i32) -> index
  return
}

// -----

func.func @f(%a: index) {
  // expected-error @+1 {{expected one of eq}}
  %0 = index.cmp "less"(%a, %a)
  return
}
