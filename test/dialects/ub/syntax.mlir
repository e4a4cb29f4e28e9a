// RUN: pyopt %s --mlir-print-op-generic | pyopt --mlir-print-local-scope | FileCheck %s
// RUN: pyopt %s --mlir-print-local-scope | FileCheck %s

// CHECK:      func.func @f() {
// CHECK-NEXT:   %0 = ub.poison : f32
// CHECK-NEXT:   %1 = ub.poison {note} : vector<4xi8>
// CHECK-NEXT:   ub.unreachable
// CHECK-NEXT: }
func.func @f() {
  %0 = ub.poison : f32
  %1 = ub.poison {note} <#ub.poison> : vector<4xi8>
  ub.unreachable
}
