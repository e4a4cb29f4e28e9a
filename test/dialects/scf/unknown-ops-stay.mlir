// RUN: pyopt %s --canonicalize --allow-unregistered-dialect --remarks --verify-diagnostics | FileCheck %s

// CHECK:      scf.if %false
// CHECK-NEXT:   "mine.effect"
func.func @f() {
  %false = arith.constant false
  // expected-remark @+1 {{holds the unknown op 'mine.effect'}}
  scf.if %false {
    "mine.effect"() : () -> ()
  }
  return
}
