// A pass stays out of an unknown op, but a pipeline can lead through one.
// RUN: pyopt %s --allow-unregistered-dialect --form-dispatches --remarks --verify-diagnostics \
// RUN:   | FileCheck %s --check-prefix=KEPT
// RUN: pyopt %s --allow-unregistered-dialect -p 'acme.executable(func.func(form-dispatches))' | FileCheck %s

// KEPT:      func.func @exp
// KEPT-NEXT: linalg.exp
// CHECK:     flow.dispatch.region
// expected-remark @below {{no pass enters the unknown op 'acme.executable'}}
acme.executable @kernels {
  func.func @exp(%x: tensor<4xf32>, %init: tensor<4xf32>) -> tensor<4xf32> {
    %0 = linalg.exp ins(%x : tensor<4xf32>) outs(%init : tensor<4xf32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
}
