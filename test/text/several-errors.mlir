// The verifier gives the first fault of each isolated op, as mlir-opt does.
// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @first(%a: i32) -> i64 {
  // expected-error @+1 {{expected 2 operands}}
  %0 = "arith.addi"(%a) : (i32) -> i32
  return %a : i32
}
module {
  func.func @nested(%a: i32) {
    // expected-error @+1 {{does not dominate}}
    %0 = arith.addi %1, %1 : i32
    // expected-note @+1 {{defined here}}
    %1 = arith.addi %a, %a : i32
    return
  }
  func.func @valid() {
    return
  }
  // expected-error @+1 {{public}}
  func.func @declared()
}
func.func @last(%m: memref<4xf32>, %i: index) {
  scf.for %j = %i to %i step %i {
    // expected-error @+1 {{'affine.load' op}}
    %0 = affine.load %m[%j] : memref<4xf32>
  }
  return
}

// -----
// A fault among the functions comes before any inside them.
func.func @unreported(%a: i32) -> i64 {
  return %a : i32
}
// expected-error @+1 {{expected 2 operands}}
%0 = "arith.addi"() : () -> i32

// -----
module {
  // expected-error @+1 {{does not reference a valid function}}
  func.call @missing() : () -> ()
}
module {
  // expected-error @+1 {{does not reference a valid function}}
  func.call @missing() : () -> ()
}
