// RUN: pyopt-run %s | FileCheck %s
// RUN: pyopt %s --canonicalize --verify-numerics | FileCheck %s --check-prefix=QUIET

// CHECK:      ( ( 1.5, -2 ), ( 1e+10, 0 ) )
// CHECK-NEXT: 7, seven
// QUIET-NOT:  7, seven
func.func @main() -> i32 {
  %v = arith.constant dense<[[1.5, -2.0], [1.0e10, 0.0]]> : vector<2x2xf32>
  %n = arith.constant 7 : i32
  vector.print %v : vector<2x2xf32>
  vector.print %n : i32 punctuation <comma>
  vector.print str "seven\n"
  return %n : i32
}
