// RUN: pyopt %s --canonicalize=test-convergence --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: @in_a_row
// CHECK:       %[[BOTH:.+]]:2 = scf.if %arg0
// CHECK-NEXT:    %[[SQUARE:.+]] = arith.muli
// CHECK-NEXT:    %[[SUM:.+]] = arith.addi %[[SQUARE]], %arg1
// CHECK-NEXT:    scf.yield %[[SQUARE]], %[[SUM]]
// CHECK-NEXT:  else
// CHECK:         memref.store
// CHECK-NOT:   scf.if
// CHECK:       return %[[BOTH]]#0, %[[BOTH]]#1
func.func @in_a_row(%c: i1, %x: i32, %out: memref<i32>) -> (i32, i32) {
  %true = arith.constant true
  %not = arith.xori %c, %true : i1
  %a = scf.if %c -> i32 {
    %square = arith.muli %x, %x : i32
    scf.yield %square : i32
  } else {
    scf.yield %x : i32
  }
  %b = scf.if %c -> i32 {
    %sum = arith.addi %a, %x : i32
    scf.yield %sum : i32
  } else {
    scf.yield %a : i32
  }
  scf.if %not {
    memref.store %b, %out[] : memref<i32>
  }
  return %a, %b : i32, i32
}

// CHECK-LABEL: @nested
// CHECK-NEXT:  %[[BOTH:.+]] = arith.andi %arg0, %arg1
// CHECK-NEXT:  scf.if %[[BOTH]]
// CHECK-NEXT:    memref.load
func.func @nested(%a: i1, %b: i1, %x: i32, %in: memref<i32>) -> i32 {
  %r = scf.if %a -> i32 {
    %inner = scf.if %b -> i32 {
      %v = memref.load %in[] : memref<i32>
      scf.yield %v : i32
    } else {
      scf.yield %x : i32
    }
    scf.yield %inner : i32
  } else {
    scf.yield %x : i32
  }
  return %r : i32
}

// CHECK-LABEL:   @nested_with_other_fallbacks
// CHECK-COUNT-2: scf.if
func.func @nested_with_other_fallbacks(%a: i1, %b: i1, %x: i32, %y: i32, %in: memref<i32>) -> i32 {
  %r = scf.if %a -> i32 {
    %inner = scf.if %b -> i32 {
      %v = memref.load %in[] : memref<i32>
      scf.yield %v : i32
    } else {
      scf.yield %x : i32
    }
    scf.yield %inner : i32
  } else {
    scf.yield %y : i32
  }
  return %r : i32
}

// The shift is poison where the outer test fails.
// CHECK-LABEL: @guarded
// CHECK:       %[[BOTH:.+]] = arith.select %{{.+}}, %{{.+}}, %false
// CHECK-NEXT:  scf.if %[[BOTH]]
func.func @guarded(%x: i8, %by: i8, %out: memref<i8>) {
  %width = arith.constant 8 : i8
  %fits = arith.cmpi ult, %by, %width : i8
  %shifted = arith.shli %x, %by : i8
  %large = arith.cmpi sgt, %shifted, %width : i8
  scf.if %fits {
    scf.if %large {
      memref.store %x, %out[] : memref<i8>
    }
  }
  return
}

// Two values that swap but start alike never change. The other two do.
// CHECK-LABEL: @rotating
// CHECK:       %[[R:.+]]:2 = scf.for
// CHECK:       return %arg0, %arg0, %[[R]]#0
func.func @rotating(%x: i32, %y: i32) -> (i32, i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r:4 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x, %b = %x, %c = %x, %d = %y) -> (i32, i32, i32, i32) {
    scf.yield %b, %a, %d, %c : i32, i32, i32, i32
  }
  return %r#0, %r#1, %r#2 : i32, i32, i32
}

// CHECK-LABEL: @while_loop
// CHECK:       %[[R:.+]] = scf.while (%{{.+}} = %c0_i32) : (i32) -> i32
// CHECK:       ^bb0(%[[K:.+]]: i32)
// CHECK-NEXT:    arith.addi %[[K]], %c1_i32
// CHECK-NEXT:    scf.yield
// CHECK:       return %[[R]], %[[R]], %arg0
func.func @while_loop(%x: i32) -> (i32, i32, i32) {
  %zero = arith.constant 0 : i32
  %limit = arith.constant 5 : i32
  %r:4 = scf.while (%k = %zero, %same = %x, %unread = %x) : (i32, i32, i32) -> (i32, i32, i32, i1) {
    %more = arith.cmpi slt, %k, %limit : i32
    scf.condition(%more) %k, %k, %same, %more : i32, i32, i32, i1
  } do {
  ^bb0(%k: i32, %again: i32, %same: i32, %held: i1):
    %still = arith.cmpi slt, %again, %limit : i32
    %both = arith.andi %still, %held : i1
    %one = arith.extui %both : i1 to i32
    %next = arith.addi %k, %one : i32
    scf.yield %next, %same, %next : i32, i32, i32
  }
  return %r#0, %r#1, %r#2 : i32, i32, i32
}
