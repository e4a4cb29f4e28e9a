// RUN: pyopt %s --allow-unregistered-dialect --split-input-file --verify-diagnostics --mlir-print-debuginfo | FileCheck %s

// Aliases are numbered by depth. Those that only ops use come after the module.
// CHECK:      #loc2 = loc("arg":1:1)
// CHECK-NEXT: module {
// CHECK-NEXT:   func.func @f(%arg0: i32 loc("arg":1:1)) {
// CHECK-NEXT:     return loc(#loc4)
// CHECK-NEXT:   } loc(#loc1)
// CHECK-NEXT: } loc(#loc)
// CHECK-NEXT: #loc = loc(unknown)
// CHECK-NEXT: #loc1 = loc("f":1:1)
// CHECK-NEXT: #loc3 = loc("callee":1:1)
// CHECK-NEXT: #loc4 = loc(callsite(#loc3 at #loc2))
module {
  func.func @f(%x: i32 loc("arg":1:1)) {
    return loc(callsite("callee":1:1 at "arg":1:1))
  } loc("f":1:1)
} loc(unknown)

// -----

// CHECK{LITERAL}: a = sparse<[[0, 1], [1, 1]], 2.000000e+00> : tensor<2x2xf32>, b = sparse<1, 7> : tensor<2x2xi8>
// CHECK-SAME:     c = #acme.long<first = 1, second = [2]>
"a.b"() {a = sparse<[[0,1], [1,1]], [2.0, 2.0]> : tensor<2x2xf32>, b = sparse<[[1, 1]], [7]> : tensor<2x2xi8>,
         c = #acme.long<
           first = 1,
           second = [2]
         >} : () -> ()

// -----

// expected-error @below {{a sparse index lies outside 'tensor<2xi8>'}}
"a.b"() {a = sparse<[[2]], [1]> : tensor<2xi8>} : () -> ()

// -----

// Each of these has one spelling, however it was written.
// CHECK: a = #acme.mode<1>, b = #acme<two words>, c = "s", d = dense<"x"> : tensor<2x!acme.text>
// CHECK-SAME: e = dense<["x", "y"]> : tensor<2x!acme.text>
"a.b"() {a = #acme<mode<1>>, b = #acme<two words>, c = "s" : none, d = dense<["x","x"]> : tensor<2x!acme<text>>,
         e = dense<["x","y"]> : tensor<2x!acme.text>} : () -> ()

// -----

// expected-error @below {{with 3 elements, does not have the shape}}
"a.b"() {a = dense<["x", "y", "z"]> : tensor<2x!acme.text>} : () -> ()

// -----

// expected-error @below {{a memory space is an integer, a string}}
"a.b"() {a = memref<4xf32, 1.0>} : () -> ()

// -----

// The grammar of this op has a dictionary before the location of an argument too.
// CHECK: } {marked} loc(#[[LOC:.+]])
// CHECK-NEXT: affine.for %arg1 loc("counter") = 0 to 4
// CHECK: #[[LOC]] = loc("launch")
func.func @f(%n: index) {
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) {
    gpu.terminator
  } {marked} loc("launch")
  affine.for %at loc("counter") = 0 to 4 {
  }
  return
}
