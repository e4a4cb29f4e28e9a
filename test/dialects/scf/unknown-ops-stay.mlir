// RUN: pyopt %s --canonicalize --allow-unregistered-dialect --remarks --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @opaque
// CHECK:       scf.if %false
// CHECK-NEXT:    mine.effect
func.func @opaque() {
  %false = arith.constant false
  // expected-remark @+1 {{the unknown op 'mine.effect' would have to be moved or erased}}
  scf.if %false {
    mine.effect
  }
  return
}

// In generic form it still runs exactly when it did.
// CHECK-LABEL: @generic
// CHECK-NEXT:  "mine.taken"
// CHECK-NEXT:  return
func.func @generic() {
  %false = arith.constant false
  scf.if %false {
    "mine.skipped"() : () -> ()
  } else {
    "mine.taken"() : () -> ()
  }
  return
}
