// RUN: pyopt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{symbol declaration cannot have public visibility}}
func.func @declared(i32)

// -----

// expected-note @+1 {{see existing symbol definition here}}
func.func private @twice()
// expected-error @+1 {{redefinition of symbol named 'twice'}}
func.func private @twice()

// -----

func.func @f(%x: i32) -> i64 {
  // expected-error @+1 {{has type 'i32' at position 0 of its operands, but 'i64' in the results of @f}}
  return %x : i32
}

// -----

func.func @f(%x: i32) {
  // expected-error @+1 {{has 0 operands, but 1 inputs of @f}}
  call @f() : () -> ()
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{'missing' does not reference a valid function}}
  call @missing() : () -> ()
  return
}

// -----

func.func @f(%x: i32) {
  // expected-error @+1 {{block with no terminator}}
  %y = arith.addi %x, %x : i32
}

// -----

func.func @f(%x: i32) {
  return
^unreachable:
  // expected-error @+1 {{must be the last operation in the parent block}}
  func.return
  func.return
}

// -----

func.func @f(%flag: i1) -> i32 {
  cf.cond_br %flag, ^define, ^use
^define:
  // expected-note @+1 {{operand defined here}}
  %x = arith.constant 1 : i32
  cf.br ^use
^use:
  // expected-error @+1 {{operand #0 does not dominate this use}}
  return %x : i32
}

// -----

%outside = arith.constant 1 : i32
// expected-note @+1 {{required by region isolation constraints}}
func.func @f() -> i32 {
  // expected-error @+1 {{using value defined outside the region}}
  return %outside : i32
}

// -----

func.func @f(%x: i32) {
  // expected-error @+1 {{expected 2 operands, but found 1}}
  %y = "arith.addi"(%x) : (i32) -> i32
  return
}

// -----

// expected-error @+1 {{expected non-empty function body}}
func.func private @hollow() {}
