// RUN: pyopt %s --canonicalize --verify-numerics=strict | FileCheck %s

func.func private @square(%x: i32) -> i32 {
  %0 = arith.muli %x, %x : i32
  return %0 : i32
}

// CHECK-LABEL: @known_callee
// CHECK-NEXT:  %[[R:.+]] = call @square(%arg0)
// CHECK-NEXT:  return %[[R]]
func.func @known_callee(%x: i32) -> i32 {
  %f = constant @square : (i32) -> i32
  %0 = call_indirect %f(%x) : (i32) -> i32
  return %0 : i32
}
