// RUN: pyopt %s --canonicalize --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: @constants_wrap_and_round
// CHECK-DAG:   %[[WRAPPED:.+]] = arith.constant -56 : i8
// CHECK-DAG:   %[[ROUNDED:.+]] = arith.constant 2.048000e+03 : f16
// CHECK-DAG:   %[[DENSE:.+]] = arith.constant dense<[3, 6]> : vector<2xi32>
// CHECK:       return %[[WRAPPED]], %[[ROUNDED]], %[[DENSE]]
func.func @constants_wrap_and_round() -> (i8, f16, vector<2xi32>) {
  %a = arith.constant 100 : i8
  %0 = arith.addi %a, %a : i8
  %big = arith.constant 2048.0 : f16
  %one = arith.constant 1.0 : f16
  %1 = arith.addf %big, %one : f16
  %list = arith.constant dense<[1, 2]> : vector<2xi32>
  %splat = arith.constant dense<3> : vector<2xi32>
  %2 = arith.muli %list, %splat : vector<2xi32>
  return %0, %1, %2 : i8, f16, vector<2xi32>
}

// CHECK-LABEL: @identities
// CHECK-NEXT:  return %arg0, %arg1, %arg0
func.func @identities(%x: i32, %y: i32) -> (i32, i32, i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %0 = arith.addi %zero, %x : i32
  %1 = arith.muli %0, %one : i32
  %2 = arith.addi %x, %y : i32
  %3 = arith.subi %2, %x : i32
  %4 = arith.xori %x, %y : i32
  %5 = arith.xori %4, %y : i32
  return %1, %3, %5 : i32, i32, i32
}

// Adding 0.0 turns -0.0 into 0.0, and a product with 0.0 can be NaN.
// CHECK-LABEL: @float_zeros_matter
// CHECK:       %[[SUM:.+]] = arith.addf %arg0
// CHECK-NEXT:  %[[PRODUCT:.+]] = arith.mulf %arg0
// CHECK-NEXT:  return %[[SUM]], %[[PRODUCT]], %arg0
func.func @float_zeros_matter(%x: f32) -> (f32, f32, f32) {
  %zero = arith.constant 0.0 : f32
  %0 = arith.addf %x, %zero : f32
  %1 = arith.mulf %x, %zero : f32
  %2 = arith.subf %x, %zero : f32
  return %0, %1, %2 : f32, f32, f32
}

// CHECK-LABEL: @chains_of_constants
// CHECK-DAG:   %[[FOUR:.+]] = arith.constant 4 : i32
// CHECK-DAG:   %[[PRODUCT:.+]] = arith.constant 21 : i32
// CHECK:       arith.subi %[[FOUR]], %arg0 : i32
// CHECK-NEXT:  arith.muli %arg0, %[[PRODUCT]] : i32
// CHECK-NEXT:  return
func.func @chains_of_constants(%x: i32) -> (i32, i32) {
  %three = arith.constant 3 : i32
  %seven = arith.constant 7 : i32
  %0 = arith.addi %x, %three : i32
  %1 = arith.subi %seven, %0 : i32
  %2 = arith.muli %x, %three : i32
  %3 = arith.muli %seven, %2 : i32
  return %1, %3 : i32, i32
}

// CHECK-LABEL: @comparisons_and_selects
// CHECK:       %[[TEST:.+]] = arith.cmpi sle, %arg0, %arg1
// CHECK-NEXT:  %[[NUMBER:.+]] = arith.extui %[[TEST]] : i1 to i32
// CHECK-NEXT:  %[[CHOSEN:.+]] = arith.select %arg2, %arg1, %arg0
// CHECK-NEXT:  return %[[NUMBER]], %[[CHOSEN]]
func.func @comparisons_and_selects(%x: i32, %y: i32, %c: i1) -> (i32, i32) {
  %true = arith.constant true
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %0 = arith.cmpi sgt, %x, %y : i32
  %1 = arith.xori %0, %true : i1
  %2 = arith.select %1, %one, %zero : i32
  %not = arith.xori %c, %true : i1
  %3 = arith.select %not, %x, %y : i32
  return %2, %3 : i32, i32
}

// The trip through i8 loses bits, so it stays.
// CHECK-LABEL: @casts
// CHECK-NEXT:  %[[WIDE:.+]] = arith.extsi %arg0 : i8 to i32
// CHECK-NEXT:  %[[NARROW:.+]] = arith.index_cast %arg1 : index to i8
// CHECK-NEXT:  %[[BACK:.+]] = arith.index_cast %[[NARROW]]
// CHECK-NEXT:  return %[[WIDE]], %arg0, %[[BACK]]
func.func @casts(%x: i8, %n: index) -> (i32, i8, index) {
  %0 = arith.extsi %x : i8 to i64
  %1 = arith.trunci %0 : i64 to i32
  %2 = arith.index_cast %x : i8 to index
  %3 = arith.index_cast %2 : index to i8
  %4 = arith.index_cast %n : index to i8
  %5 = arith.index_cast %4 : i8 to index
  return %1, %3, %5 : i32, i8, index
}

// CHECK-LABEL: @complements
// CHECK-DAG:   %[[NONE:.+]] = arith.constant 0 : i32
// CHECK-DAG:   %[[ALL:.+]] = arith.constant -1 : i32
// CHECK:       %[[NEGATED:.+]] = arith.subi %[[NONE]], %arg1
// CHECK-NEXT:  return %[[NONE]], %[[ALL]], %[[NEGATED]]
func.func @complements(%x: i32, %y: i32) -> (i32, i32, i32) {
  %all = arith.constant -1 : i32
  %not = arith.xori %x, %all : i32
  %0 = arith.andi %x, %not : i32
  %1 = arith.ori %not, %x : i32
  %difference = arith.subi %x, %y : i32
  %2 = arith.subi %difference, %x : i32
  return %0, %1, %2 : i32, i32, i32
}

// CHECK-LABEL: @narrow_operands
// CHECK:       %[[WIDE:.+]] = arith.extsi %arg0
// CHECK:       %[[BITS:.+]] = arith.xori %arg0, %arg1 : i8
// CHECK-NEXT:  %[[EXTENDED:.+]] = arith.extsi %[[BITS]]
// CHECK:       %[[MAY_WRAP:.+]] = arith.divui
// CHECK-NEXT:  return %[[EXTENDED]], %[[WIDE]], %[[MAY_WRAP]]
func.func @narrow_operands(%x: i8, %y: i8) -> (i32, i32, i32) {
  %a = arith.extsi %x : i8 to i32
  %b = arith.extsi %y : i8 to i32
  %0 = arith.xori %a, %b : i32
  %three = arith.constant 3 : i32
  %product = arith.muli %a, %three overflow<nsw> : i32
  %1 = arith.divsi %product, %three : i32
  %2 = arith.divui %product, %three : i32
  return %0, %1, %2 : i32, i32, i32
}

// An i64 may not fit in an f64, and would be rounded twice.
// CHECK-LABEL: @truncations
// CHECK:       arith.shrui %arg0, %c8_i16
// CHECK:       arith.sitofp %arg0 : i16 to f16
// CHECK-NEXT:  arith.sitofp %arg1 : i64 to f64
// CHECK-NEXT:  arith.truncf
func.func @truncations(%a: i16, %b: i64) -> (i8, f16, f32) {
  %c8 = arith.constant 8 : i16
  %0 = arith.shrsi %a, %c8 : i16
  %1 = arith.trunci %0 : i16 to i8
  %2 = arith.sitofp %a : i16 to f32
  %3 = arith.truncf %2 : f32 to f16
  %4 = arith.sitofp %b : i64 to f64
  %5 = arith.truncf %4 : f64 to f32
  return %1, %3, %5 : i8, f16, f32
}
