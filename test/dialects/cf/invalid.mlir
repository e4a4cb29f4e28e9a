// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{has 0 operands for successor #0, but 1 block arguments}}
  cf.br ^next
^next(%x: i32):
  return
}

// -----

func.func @f(%c: i1) {
  // expected-error @+1 {{expected 2 branch weights}}
  cf.cond_br %c weights([1]), ^next, ^next
^next:
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @+1 {{has 2 case values, but 1 case destinations}}
  "cf.switch"(%i)[^next, ^next] <{case_operand_segments = array<i32: 0>, case_values = dense<[1, 2]> : vector<2xi32>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (i32) -> ()
^next:
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @+1 {{but case values of type 'i8'}}
  "cf.switch"(%i)[^next, ^next] <{case_operand_segments = array<i32: 0>, case_values = dense<1> : vector<1xi8>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (i32) -> ()
^next:
  return
}
