// RUN: pyopt %s --one-shot-bufferize="bufferize-function-boundaries allow-unknown-ops" --allow-unregistered-dialect \
// RUN:   --remarks --verify-diagnostics | FileCheck %s
// RUN: pyopt %s --one-shot-bufferize --allow-unregistered-dialect 2>&1 | FileCheck %s --check-prefix=WARNS
// WARNS: warning: 'demo.view' was not bufferized: pyopt does not know it

// What the unknown op gives may be a view, so its operand's buffer is no longer written.
// CHECK-LABEL: func @unknown
// CHECK-NEXT:    %[[TENSOR:.+]] = bufferization.to_tensor %arg0
// CHECK:         "demo.view"(%[[TENSOR]])
// CHECK:         memref.copy %arg0
func.func @unknown(%t: tensor<4xf32>, %x: f32, %i: index) -> (tensor<4xf32>, tensor<4xf32>) {
  // expected-remark @+1 {{not bufferized: pyopt does not know it}}
  %0 = "demo.view"(%t) : (tensor<4xf32>) -> tensor<4xf32>
  // expected-remark @+1 {{may still see its buffer}}
  %1 = tensor.insert %x into %t[%i] : tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: func @encoded(%arg0: tensor<4xf32, "sparse">
// expected-remark @+1 {{has an encoding}}
func.func @encoded(%t: tensor<4xf32, "sparse">) {
  return
}

// CHECK-LABEL: func private @taken_as_a_value(%arg0: tensor<4xf32>)
// expected-remark @+1 {{something other than a call refers to it}}
func.func private @taken_as_a_value(%t: tensor<4xf32>) {
  %f = func.constant @taken_as_a_value : (tensor<4xf32>) -> ()
  return
}
