// RUN: pyopt %s --cse --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: func.func @swapped_operands_merge_only_if_they_commute
// CHECK-NEXT:    %[[SUM:.+]] = arith.addi
// CHECK-NEXT:    %[[GAP:.+]] = arith.subi
// CHECK-NEXT:    %[[OTHER:.+]] = arith.subi
// CHECK-NEXT:    return %[[SUM]], %[[SUM]], %[[GAP]], %[[OTHER]]
func.func @swapped_operands_merge_only_if_they_commute(%x: i32, %y: i32) -> (i32, i32, i32, i32) {
  %unused = arith.muli %x, %y : i32
  %0 = arith.addi %x, %y : i32
  %1 = arith.addi %y, %x : i32
  %2 = arith.subi %x, %y : i32
  %3 = arith.subi %y, %x : i32
  return %0, %1, %2, %3 : i32, i32, i32, i32
}

// CHECK-LABEL: func.func @a_write_separates_reads
// CHECK-NEXT:    %[[BEFORE:.+]] = memref.load
// CHECK-NEXT:    memref.store
// CHECK-NEXT:    %[[AFTER:.+]] = memref.load
// CHECK-NEXT:    return %[[BEFORE]], %[[BEFORE]], %[[AFTER]]
func.func @a_write_separates_reads(%m: memref<f32>, %x: f32) -> (f32, f32, f32) {
  %0 = memref.load %m[] : memref<f32>
  %1 = memref.load %m[] : memref<f32>
  memref.store %x, %m[] : memref<f32>
  %2 = memref.load %m[] : memref<f32>
  return %0, %1, %2 : f32, f32, f32
}

// CHECK-LABEL:   func.func @allocations_stay_apart
// CHECK-COUNT-2:   memref.alloca
func.func @allocations_stay_apart(%x: f32, %y: f32) -> f32 {
  %a = memref.alloca() : memref<f32>
  %b = memref.alloca() : memref<f32>
  memref.store %x, %a[] : memref<f32>
  memref.store %y, %b[] : memref<f32>
  %r = memref.load %a[] : memref<f32>
  return %r : f32
}

// CHECK-LABEL: func.func @only_a_dominating_op_is_reused
// CHECK:         %[[SQUARE:.+]] = arith.muli
// CHECK:       ^bb1:
// CHECK-NEXT:    arith.addi %[[SQUARE]]
// CHECK:       ^bb2:
// CHECK-NEXT:    arith.addi %[[SQUARE]]
func.func @only_a_dominating_op_is_reused(%x: i32, %limit: i32) -> i32 {
  %square = arith.muli %x, %x : i32
  %small = arith.cmpi slt, %square, %limit : i32
  cf.cond_br %small, ^left, ^right
^left:
  %again = arith.muli %x, %x : i32
  %0 = arith.addi %again, %x : i32
  return %0 : i32
^right:
  %1 = arith.addi %square, %x : i32
  return %1 : i32
}

// CHECK-LABEL: func.func @regions_count
// CHECK:         %[[FIRST:.+]] = scf.for
// CHECK:         %[[THIRD:.+]] = scf.for
// CHECK:         return %[[FIRST]], %[[FIRST]], %[[THIRD]]
func.func @regions_count(%n: index) -> (index, index, index) {
  %one = arith.constant 1 : index
  %0 = scf.for %i = %one to %n step %one iter_args(%s = %n) -> index {
    %t = arith.subi %s, %i : index
    scf.yield %t : index
  }
  %1 = scf.for %j = %one to %n step %one iter_args(%s = %n) -> index {
    %t = arith.subi %s, %j : index
    scf.yield %t : index
  }
  %2 = scf.for %i = %one to %n step %one iter_args(%s = %n) -> index {
    %t = arith.subi %i, %s : index
    scf.yield %t : index
  }
  return %0, %1, %2 : index, index, index
}
