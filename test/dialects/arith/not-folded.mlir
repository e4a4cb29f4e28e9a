// RUN: pyopt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @undefined_results_stay
// CHECK:       arith.divui
// CHECK-NEXT:  arith.divsi
// CHECK-NEXT:  arith.shli
// CHECK-NEXT:  arith.fptosi
func.func @undefined_results_stay() -> (i8, i8, i8, i8) {
  %zero = arith.constant 0 : i8
  %lowest = arith.constant -128 : i8
  %minus_one = arith.constant -1 : i8
  %eight = arith.constant 8 : i8
  %large = arith.constant 300.0 : f32
  %0 = arith.divui %eight, %zero : i8
  %1 = arith.divsi %lowest, %minus_one : i8
  %2 = arith.shli %eight, %eight : i8
  %3 = arith.fptosi %large : f32 to i8
  return %0, %1, %2, %3 : i8, i8, i8, i8
}

// CHECK-LABEL: @a_splat_is_not_expanded
// CHECK-NEXT:  arith.constant dense<3.000000e+00> : tensor<100000x100000xf32>
// CHECK-NEXT:  return
func.func @a_splat_is_not_expanded() -> tensor<100000x100000xf32> {
  %nine = arith.constant dense<9.0> : tensor<100000x100000xf32>
  %0 = math.sqrt %nine : tensor<100000x100000xf32>
  return %0 : tensor<100000x100000xf32>
}
