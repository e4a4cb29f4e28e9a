// DEFINE: %{load} = --transform-preload-library=transform-library-paths=%S/Inputs/library.mlir
// RUN: pyopt %s %{load} --transform-interpreter=entry-point=start | FileCheck %s
// CHECK:      IR printer: made
// CHECK-NEXT: linalg.generic
// CHECK:      func.func @payload

// RUN: not pyopt %s %{load} --transform-interpreter 2>&1 | FileCheck %s --check-prefix=ENTRY
// ENTRY: error: there is no transform.named_sequence @__transform_main
// RUN: not pyopt %s %{load} --transform-interpreter=entry-point=forever 2>&1 | FileCheck %s --check-prefix=CYCLE
// CYCLE: library.mlir:14:5: error: sequences include each other more than 50 deep
// RUN: not pyopt %s --transform-preload-library=transform-library-paths=%t.none 2>&1 | FileCheck %s --check-prefix=FILE
// FILE: error: cannot read the library
// RUN: not pyopt %S/Inputs/unknown.mlir --transform-interpreter 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not pyopt %S/Inputs/unknown.mlir --allow-unregistered-dialect --transform-interpreter 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: unknown.mlir:4:5: error: {{.*}}'transform.my.step'

func.func @payload(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>, %c: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<2x2xf32>, tensor<2x2xf32>) outs(%c : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}
