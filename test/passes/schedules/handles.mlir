// RUN: pyopt %s --split-input-file --transform-interpreter --verify-diagnostics --verify-numerics=strict | FileCheck %s

// A handle follows an op that a pattern replaces.
// CHECK-LABEL: @follows
// CHECK:       tensor.extract_slice {{.*}} [2] [1] {seen}
!op = !transform.any_op
func.func @follows(%x: tensor<4xf32>) -> tensor<?xf32> {
  %c2 = arith.constant 2 : index
  %0 = tensor.extract_slice %x[0] [%c2] [1] : tensor<4xf32> to tensor<?xf32>
  return %0 : tensor<?xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %s = transform.structured.match ops{["tensor.extract_slice"]} in %root : (!op) -> !op
    transform.apply_patterns to %root {
    transform.apply_patterns.canonicalization
    } : !op
    transform.annotate %s "seen" : !op
    transform.yield
  }
}

// -----

// Handles lead from op to op.
// CHECK-LABEL: @layer
// CHECK:       linalg.fill {first}
// CHECK:       linalg.matmul {second}
!op = !transform.any_op
func.func @layer(%a: tensor<10x6xf32>, %b: tensor<6x8xf32>) -> tensor<10x8xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<10x8xf32>
  // expected-remark @+1 {{the init}}
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<10x8xf32>) -> tensor<10x8xf32>
  %0 = linalg.matmul ins(%a, %b : tensor<10x6xf32>, tensor<6x8xf32>) outs(%init : tensor<10x8xf32>) -> tensor<10x8xf32>
  return %0 : tensor<10x8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %fill = transform.get_producer_of_operand %m[2] : (!op) -> !op
    %users = transform.get_consumers_of_result %fill[0] : (!op) -> !op
    %both = transform.merge_handles deduplicate %fill, %users, %m : !op
    %first, %second = transform.split_handle %both : (!op) -> (!op, !transform.op<"linalg.matmul">)
    %any = transform.cast %second : !transform.op<"linalg.matmul"> to !op
    %init = transform.get_operand %any[except(0, 1)] : (!op) -> !transform.any_value
    transform.debug.emit_remark_at %init, "the init" : !transform.any_value
    transform.annotate %first "first" : !op
    transform.foreach %any : !op {
    ^bb0(%one: !op):
    transform.annotate %one "second" : !op
    }
    transform.yield
  }
}

// -----

// A suppressed failure skips its step.
// CHECK-LABEL: @goes_on
// CHECK:       linalg.generic
!op = !transform.any_op
func.func @goes_on(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>, %c: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<2x2xf32>, tensor<2x2xf32>) outs(%c : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    transform.sequence %root : !op failures(suppress) {
    ^bb0(%inner: !op):
    %f = transform.structured.match ops{["func.func"]} in %inner : (!op) -> !op
    transform.get_parent_op %f {op_name = "scf.for"} : (!op) -> !op
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.structured.generalize %m : (!op) -> !op
    }
    transform.yield
  }
}

// -----

// Using up an op uses up the handles to what is inside it.
!op = !transform.any_op
func.func @inside(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>, %c: tensor<2x2xf32>) -> tensor<2x2xf32> {
  // expected-note @+1 {{it stood for this op}}
  %0 = linalg.matmul ins(%a, %b : tensor<2x2xf32>, tensor<2x2xf32>) outs(%c : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-note @+1 {{has used it up}}
    transform.apply_registered_pass "cse" to %f : (!op) -> !op
    // expected-error @+1 {{uses a handle that an earlier step has used up}}
    transform.structured.generalize %m : (!op) -> !op
    transform.yield
  }
}
