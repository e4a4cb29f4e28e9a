// RUN: pyopt %s --loop-invariant-code-motion --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: func @each_op_goes_as_far_as_it_can
// CHECK:         arith.muli
// CHECK-NEXT:    scf.for
// CHECK-NEXT:      arith.addi
// CHECK-NEXT:      affine.for
// CHECK-NEXT:        arith.xori
func.func @each_op_goes_as_far_as_it_can(%x: index, %t: tensor<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %t, %c0 : tensor<?xf32>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> index {
    %s = affine.for %j = 0 to 3 iter_args(%b = %a) -> index {
      %square = arith.muli %x, %x : index
      %sum = arith.addi %square, %i : index
      %next = arith.xori %sum, %b : index
      affine.yield %next : index
    }
    scf.yield %s : index
  }
  return %r : index
}

// CHECK-LABEL: func @a_trap_stays_in_a_loop_that_may_not_run
// CHECK:         scf.for
// CHECK-NEXT:      tensor.extract
func.func @a_trap_stays_in_a_loop_that_may_not_run(%t: tensor<?xf32>, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %t, %c0 : tensor<?xf32>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> f32 {
    // expected-remark @+1 {{not hoisted: tensor.extract could read out of bounds, and the loop may not run}}
    %first = tensor.extract %t[%c0] : tensor<?xf32>
    %next = arith.addf %a, %first : f32
    scf.yield %next : f32
  }
  return %r : f32
}

// CHECK-LABEL: func @a_loop_that_runs_gives_up_a_trap_but_no_load
// CHECK:         arith.divui
// CHECK-NEXT:    affine.for
// CHECK-NEXT:      memref.load
func.func @a_loop_that_runs_gives_up_a_trap_but_no_load(%cell: memref<i32>, %x: i32) {
  %one = arith.constant 1 : i32
  %odd = arith.ori %x, %one : i32
  affine.for %i = 0 to 4 {
    %old = memref.load %cell[] : memref<i32>
    %quotient = arith.divui %x, %odd : i32
    %new = arith.addi %old, %quotient : i32
    memref.store %new, %cell[] : memref<i32>
  }
  return
}
