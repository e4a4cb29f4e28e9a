// RUN: pyopt %s --inline=default-pipeline= --remarks --verify-diagnostics --verify-numerics | FileCheck %s
// RUN: pyopt %s --inline | FileCheck %s --check-prefix=CLEANED
// RUN: pyopt %s --inline=inlining-threshold=10 | FileCheck %s --check-prefix=SMALL

// CHECK-NOT:     func.func private @twice
// CHECK-NOT:     func.func private @four_times
// SMALL:         func.func private @twice
func.func private @twice(%x: i32) -> i32 {
  %0 = arith.addi %x, %x : i32
  return %0 : i32
}

func.func private @four_times(%x: i32) -> i32 {
  %0 = call @twice(%x) : (i32) -> i32
  %1 = call @twice(%0) : (i32) -> i32
  return %1 : i32
}

// CHECK-LABEL:   func @calls_within_calls
// CHECK-COUNT-2:   arith.addi
// CLEANED-LABEL: func @calls_within_calls
// CLEANED-NEXT:    arith.constant 12
func.func @calls_within_calls() -> i32 {
  %three = arith.constant 3 : i32
  %0 = call @four_times(%three) : (i32) -> i32
  return %0 : i32
}

func.func private @either(%c: i1, %x: i32, %y: i32) -> i32 {
  cf.cond_br %c, ^first, ^second
^first:
  return %x : i32
^second:
  return %y : i32
}

// CHECK-LABEL: func @several_blocks
// CHECK:         cf.cond_br
// CHECK:       ^{{bb.}}(%{{.+}}: i32):
// CHECK-NEXT:    affine.for
// CHECK-NEXT:      scf.execute_region
// CHECK-NEXT:        cf.cond_br
func.func @several_blocks(%c: i1, %x: i32, %y: i32) -> i32 {
  %0 = call @either(%c, %x, %y) : (i1, i32, i32) -> i32
  %1 = affine.for %i = 0 to 2 iter_args(%a = %0) -> i32 {
    %2 = func.call @either(%c, %y, %a) : (i1, i32, i32) -> i32
    affine.yield %2 : i32
  }
  return %1 : i32
}

func.func private @count_down(%again: i1) -> i1 {
  %false = arith.constant false
  %0 = scf.if %again -> i1 {
    // expected-remark @+1 {{not inlined: @count_down is part of a recursion}}
    %1 = func.call @count_down(%false) : (i1) -> i1
    scf.yield %1 : i1
  } else {
    scf.yield %again : i1
  }
  return %0 : i1
}

func.func private @element(%m: memref<4xi1>, %i: index) -> i1 {
  %0 = affine.load %m[symbol(%i)] : memref<4xi1>
  return %0 : i1
}

// CHECK-LABEL: func @calls_that_stay
func.func @calls_that_stay(%m: memref<4xi1>) {
  scf.forall (%i) in (4) {
    // expected-remark @+1 {{@element has affine ops, whose operands would no longer be symbols}}
    %0 = func.call @element(%m, %i) : (memref<4xi1>, index) -> i1
    // expected-remark @+1 {{is part of a recursion}}
    %1 = func.call @count_down(%0) : (i1) -> i1
    memref.store %1, %m[%i] : memref<4xi1>
  }
  return
}
