// A carried tensor has the bound of its initial value only if each step keeps its shape.
// RUN: pyopt %s --pad-tiles --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s

// CHECK:     linalg.negf {{.*}} -> tensor<4xf32>
// CHECK-NOT: tensor.pad
func.func @loops(%x: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %size = affine.min affine_map<(n) -> (n, 9, 4)>(%n)
  %tile = tensor.extract_slice %x[0] [%size] [1] : tensor<?xf32> to tensor<?xf32>
  %0:2 = scf.for %i = %c0 to %c2 step %c1 iter_args(%same = %tile, %growing = %tile) -> (tensor<?xf32>, tensor<?xf32>) {
    %neg = linalg.negf ins(%same : tensor<?xf32>) outs(%same : tensor<?xf32>) -> tensor<?xf32>
    // expected-remark @+1 {{no static bound}}
    %abs = linalg.abs ins(%growing : tensor<?xf32>) outs(%growing : tensor<?xf32>) -> tensor<?xf32>
    %twice = tensor.concat dim(0) %abs, %abs : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    scf.yield %neg, %twice : tensor<?xf32>, tensor<?xf32>
  }
  return %0#0, %0#1 : tensor<?xf32>, tensor<?xf32>
}
