// RUN: pyopt-run %s | FileCheck %s

// In order, the sum becomes infinite at the first step and stays so. Added up apart, the terms would cancel.
// CHECK: ( inf )
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  %large = arith.constant dense<[2.0e38, -2.0e38]> : tensor<2xf32>
  %rest = arith.constant dense<0.0> : tensor<62xf32>
  %terms = tensor.concat dim(0) %large, %rest : (tensor<2xf32>, tensor<62xf32>) -> tensor<64xf32>
  %one = arith.constant dense<1.0> : vector<1xf32>
  %start = arith.constant dense<2.0e38> : vector<1xf32>
  %total = scf.for %i = %c0 to %c64 step %c1 iter_args(%sum = %start) -> vector<1xf32> {
    %term = vector.transfer_read %terms[%i], %zero {in_bounds = [true]} : tensor<64xf32>, vector<1xf32>
    %next = vector.fma %term, %one, %sum : vector<1xf32>
    scf.yield %next : vector<1xf32>
  }
  vector.print %total : vector<1xf32>
  return
}
