// RUN: pyopt %s --canonicalize=test-convergence --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: @unit_sizes
// CHECK:       affine.delinearize_index %arg0 into (1, 4) : index, index
func.func @unit_sizes(%i: index) -> (index, index, index) {
  %r:3 = affine.delinearize_index %i into (1, 1, 4) : index, index, index
  return %r#0, %r#1, %r#2 : index, index, index
}

// CHECK-LABEL: @rejoined
// CHECK-NEXT:  %[[PARTS:.+]]:2 = affine.delinearize_index %arg0 into (6, 5)
// CHECK-NEXT:  affine.linearize_index [%arg1, %[[PARTS]]#0] by (6)
func.func @rejoined(%i: index, %j: index) -> index {
  %p:3 = affine.delinearize_index %i into (2, 3, 5) : index, index, index
  %zero = arith.constant 0 : index
  %r = affine.linearize_index [%j, %p#0, %p#1, %zero] by (2, 3, 1) : index
  return %r : index
}

// CHECK-LABEL: @split_again
// CHECK:       %[[LOW:.+]] = arith.remui
// CHECK:       %[[PARTS:.+]]:2 = affine.delinearize_index %[[LOW]] into (2, 3)
// CHECK-NEXT:  return %{{.+}}, %[[PARTS]]#0, %[[PARTS]]#1
func.func @split_again(%i: index, %j: index) -> (index, index, index) {
  %six = arith.constant 6 : index
  %low = arith.remui %j, %six : index
  %linear = affine.linearize_index disjoint [%i, %low] by (6) : index
  %r:3 = affine.delinearize_index %linear into (2, 3) : index, index, index
  return %r#0, %r#1, %r#2 : index, index, index
}

// CHECK-LABEL: @summed
// CHECK:       %[[OTHER:.+]] = affine.apply
// CHECK-NEXT:  return %arg0, %[[OTHER]]
func.func @summed(%i: index) -> (index, index) {
  %p:2 = affine.delinearize_index %i into (4) : index, index
  %same = affine.apply affine_map<()[a, b] -> (a * 4 + b)>()[%p#0, %p#1]
  %other = affine.apply affine_map<()[a, b] -> (a * 5 + b)>()[%p#0, %p#1]
  return %same, %other : index, index
}

// CHECK-LABEL: @idle_loop
// CHECK-NEXT:  return %arg1, %arg0
func.func @idle_loop(%x: f32, %y: f32) -> (f32, f32) {
  %r:2 = affine.for %i = 0 to 4 iter_args(%a = %x, %b = %x) -> (f32, f32) {
    affine.yield %y, %b : f32, f32
  }
  return %r#0, %r#1 : f32, f32
}

// Where an index breaks the promise `disjoint`, the result is undefined, and so may change.
// CHECK-LABEL: @promised
// CHECK-NEXT:  return %arg0, %arg1
func.func @promised(%i: index, %j: index) -> (index, index) {
  %linear = affine.linearize_index disjoint [%i, %j] by (4) : index
  %r:2 = affine.delinearize_index %linear into (4) : index, index
  return %r#0, %r#1 : index, index
}
