// RUN: pyopt %s | FileCheck %s
// RUN: pyopt %s --mlir-print-op-generic | pyopt | FileCheck %s

// CHECK: module @outer attributes {demo.level = 1 : i64} {
module @outer attributes {demo.level = 1} {
  // CHECK-NEXT: func.func private @"two words"(i32 {demo.a}, () -> ()) -> (f32 {demo.b = 1 : i64})
  func.func private @"two words"(i32 {demo.a}, () -> ()) -> (f32 {demo.b = 1})

  // CHECK-NEXT: func.func @calls(%arg0: i32) -> ((i32) -> ((i32) -> i32)) attributes {no_inline} {
  func.func @calls(%x: i32) -> ((i32) -> ((i32) -> i32)) attributes {no_inline} {
    // CHECK-NEXT: %f = constant @maker : (i32) -> ((i32) -> i32)
    %maker = func.constant @maker : (i32) -> ((i32) -> i32)
    // CHECK-NEXT: %0 = call_indirect %f(%arg0) : (i32) -> ((i32) -> i32)
    %made = func.call_indirect %maker(%x) : (i32) -> ((i32) -> i32)
    // CHECK-NEXT: %1:2 = builtin.unrealized_conversion_cast %arg0 : i32 to i32, i1
    %a, %b = builtin.unrealized_conversion_cast %x : i32 to i32, i1
    // CHECK-NEXT: %2 = call @maker(%1#0) : (i32) -> ((i32) -> i32)
    %again = call @maker(%a) : (i32) -> ((i32) -> i32)
    // CHECK-NEXT: return %f : (i32) -> ((i32) -> i32)
    func.return %maker : (i32) -> ((i32) -> i32)
  }
  func.func nested @maker(i32) -> ((i32) -> i32)
}
