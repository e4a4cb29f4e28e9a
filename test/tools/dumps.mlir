// RUN: pyopt %s -p 'func.func(cse,canonicalize)' --mlir-print-ir-before=cse --mlir-print-ir-after-all \
// RUN:   --mlir-print-ir-after-change --mlir-disable-threading -o %t 2>&1 | FileCheck %s
// CHECK:      IR Dump Before CSE (cse) //----- //
// CHECK-NEXT: func.func @twice
// CHECK:      IR Dump After CSE (cse) //----- //
// CHECK-NOT:  After
// CHECK:      IR Dump Before CSE (cse) //----- //
// CHECK-NEXT: func.func @"../clean"
// CHECK-NOT:  IR Dump

// RUN: rm -rf %t.tree
// RUN: pyopt %s -p 'cse,func.func(cse,cse)' --mlir-print-ir-after-all --mlir-print-ir-module-scope \
// RUN:   --mlir-print-ir-tree-dir=%t.tree -o %t
// RUN: cd %t.tree/builtin_module_no-symbol-name
// RUN: cat 0_cse.mlir func_func_twice/0_1_cse.mlir func_func_.._clean/0_0_cse.mlir | FileCheck %s --check-prefix=TREE
// TREE:      After CSE (cse) ('builtin.module' operation) //
// TREE:      After CSE (cse) ('func.func' operation: @twice) //
// TREE-NEXT: module {
// TREE:      ('func.func' operation: @"../clean") //

// RUN: pyopt %s -p 'func.func(cse)' --mlir-pass-statistics --mlir-timing -o %t 2>&1 | FileCheck %s --check-prefix=SUMS
// SUMS:      ... Pass statistics report ...
// SUMS:      CSE
// SUMS-NEXT:   (S) 6 ops before
// SUMS-NEXT:   (S) 5 ops after
// SUMS:      ... Execution time report ...
// SUMS:      %)  Parser
// SUMS-NEXT: %)  CSE
// SUMS-NEXT: %)  Output
// SUMS-NEXT: %)  Rest
// SUMS-NEXT: (100.0%)  Total

func.func @twice(%x: i32) -> (i32, i32) {
  %p = arith.muli %x, %x : i32
  %q = arith.muli %x, %x : i32
  return %p, %q : i32, i32
}

func.func @"../clean"() {
  return
}
