// Under the flag, the generic form of an op that was once unknown may lack what its declaration asks for.
// RUN: pyopt %s --allow-unregistered-dialect --split-input-file --canonicalize | FileCheck %s
// RUN: pyopt %s --split-input-file --verify-diagnostics

// CHECK: = "index.cmp"(%arg0, %arg0) : (index, index) -> i1
func.func @no_predicate(%n: index) -> i1 {
  // expected-error @+1 {{pred}}
  %0 = "index.cmp"(%n, %n) : (index, index) -> i1
  return %0 : i1
}

// -----

// CHECK: "flow.dispatch"() {entry_point = @nowhere} : () -> ()
func.func @older_attribute() {
  // expected-error @+1 {{flow.dispatch}}
  "flow.dispatch"() {entry_point = @nowhere} : () -> ()
  return
}

// -----

// One that verifies has its meaning.
// CHECK: = index.add %arg0, %arg1
func.func @valid(%a: index, %b: index) -> index {
  %0 = "index.add"(%a, %b) : (index, index) -> index
  return %0 : index
}
