// Folding gives what running gives, and only what is right for both widths of index.
// RUN: pyopt-run %s --entry arithmetic --input=-7 --input 2 | FileCheck %s
// RUN: not pyopt-run %s --entry arithmetic --input 1 --input 0 2>&1 | FileCheck %s --check-prefix=ZERO
// RUN: pyopt %s --canonicalize --verify-numerics=strict | FileCheck %s --check-prefix=FOLD

// CHECK:      index = -3
// CHECK-NEXT: index = -4
// CHECK-NEXT: index = -1
// CHECK-NEXT: index = -7
// CHECK-NEXT: index = -2
// CHECK-NEXT: i1 = false
// CHECK-NEXT: index = 249
// CHECK-NEXT: index = 64
func.func @arithmetic(%a: index, %b: index) -> (index, index, index, index, index, i1, index, index) {
  // ZERO: run.mlir:16:8: error: index.divs: integer division by zero
  %0 = index.divs %a, %b
  %1 = index.floordivs %a, %b
  %2 = index.rems %a, %b
  %3 = index.maxu %a, %b
  %4 = index.shrs %a, %b
  %5 = index.cmp ult(%a, %b)
  %byte = index.casts %a : index to i8
  %6 = index.castu %byte : i8 to index
  %7 = index.sizeof
  return %0, %1, %2, %3, %4, %5, %6, %7 : index, index, index, index, index, i1, index, index
}

// FOLD-LABEL: func @folds
// FOLD-DAG:     %[[SUM:.+]] = arith.constant 4294967298 : index
// FOLD-DAG:     %[[TRUE:.+]] = arith.constant true
// FOLD:         %[[HALF:.+]] = index.divu
// FOLD-NEXT:    %[[WIDE:.+]] = index.casts
// FOLD-NEXT:    return %arg0, %[[SUM]], %[[HALF]], %[[TRUE]], %[[WIDE]]
func.func @folds(%x: index) -> (index, index, index, i1, i64) {
  %zero = index.constant 0
  %two = index.constant 2
  %large = index.constant 4294967296
  %0 = index.add %zero, %x
  %1 = index.add %large, %two
  %2 = index.divu %large, %two
  %3 = index.cmp sle(%x, %x)
  %4 = index.casts %large : index to i64
  return %0, %1, %2, %3, %4 : index, index, index, i1, i64
}
