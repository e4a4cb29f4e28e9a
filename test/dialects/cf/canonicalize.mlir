// RUN: pyopt %s --canonicalize --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: @known_branches_leave_one_block
// CHECK-NEXT:  %[[R:.+]] = arith.muli %arg1, %arg0
// CHECK-NEXT:  return %[[R]]
// CHECK-NEXT:  }
func.func @known_branches_leave_one_block(%x: i32, %y: i32) -> i32 {
  %true = arith.constant true
  %two = arith.constant 2 : i32
  cf.assert %true, "always holds"
  cf.cond_br %true, ^choose(%two : i32), ^never
^never:
  %0 = arith.addi %x, %y : i32
  cf.br ^end(%0 : i32)
^choose(%flag: i32):
  cf.switch %flag : i32, [default: ^never, 1: ^end(%x : i32), 2: ^end(%y : i32)]
^end(%chosen: i32):
  %1 = arith.muli %chosen, %x : i32
  return %1 : i32
}

// CHECK-LABEL: @a_diamond_becomes_a_select
// CHECK-NEXT:  %[[R:.+]] = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT:  return %[[R]]
func.func @a_diamond_becomes_a_select(%c: i1, %x: i32, %y: i32) -> i32 {
  cf.cond_br %c, ^left, ^right(%y : i32)
^left:
  cf.br ^end(%x : i32)
^right(%passed: i32):
  cf.br ^end(%passed : i32)
^end(%chosen: i32):
  return %chosen : i32
}
