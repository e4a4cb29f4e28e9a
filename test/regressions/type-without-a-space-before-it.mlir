// RUN: pyopt %s --split-input-file --verify-diagnostics | FileCheck %s

// Ops that differ only in their types are read from one template. A type right after `(`, `:` or `->` must stay what
// is written, even if it equalled another type in the op that came first.

// CHECK-LABEL: @operand
// CHECK: (tensor<1xf32>, tensor<1xf32>) -> tensor<2xf32>
// CHECK: (tensor<1xf32>, tensor<2xf32>) -> tensor<3xf32>
func.func @operand(%one: tensor<1xf32>) -> tensor<3xf32> {
  %two = tensor.concat dim(0) %one, %one : (tensor<1xf32>, tensor<1xf32>) -> tensor<2xf32>
  %three = tensor.concat dim(0) %one, %two : (tensor<1xf32>, tensor<2xf32>) -> tensor<3xf32>
  %again = tensor.concat dim(0) %one, %two : (tensor<1xf32>, tensor<2xf32>) -> tensor<3xf32>
  return %three : tensor<3xf32>
}

// -----

func.func @result(%one: tensor<1xf32>, %two: tensor<2xf32>) {
  %0 = tensor.concat dim(0) %one : ( tensor<1xf32>) ->tensor<1xf32>
  // expected-error @below {{expected a result of shape}}
  %1 = tensor.concat dim(0) %two : ( tensor<2xf32>) ->tensor<1xf32>
  %2 = tensor.concat dim(0) %one : ( tensor<1xf32>) ->tensor<1xf32>
  return
}
