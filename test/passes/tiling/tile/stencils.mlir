// A producer that is read through overlapping slices is computed once, on a slice that holds them all.
// RUN: pyopt %s --tile="tile-sizes=5 fuse-producers" --verify-numerics=strict | FileCheck %s
// RUN: pyopt %s --tile="tile-sizes=4 fuse-producers" --verify-numerics=strict | FileCheck %s

#stencil = {
  indexing_maps = [affine_map<(i) -> (i + 1)>, affine_map<(i) -> (i + 2)>, affine_map<(i) -> (i)>],
  iterator_types = ["parallel"]
}

// CHECK:         scf.for
// CHECK-COUNT-3:   linalg.generic
// CHECK-NOT:       linalg.generic
func.func @chain(%x0: tensor<18xi32>) -> tensor<12xi32> {
  %e1 = tensor.empty() : tensor<16xi32>
  %x1 = linalg.generic #stencil ins(%x0, %x0 : tensor<18xi32>, tensor<18xi32>) outs(%e1 : tensor<16xi32>) {
  ^bb0(%a: i32, %b: i32, %out: i32):
    %r = arith.subi %a, %b : i32
    linalg.yield %r : i32
  } -> tensor<16xi32>
  %e2 = tensor.empty() : tensor<14xi32>
  %x2 = linalg.generic #stencil ins(%x1, %x1 : tensor<16xi32>, tensor<16xi32>) outs(%e2 : tensor<14xi32>) {
  ^bb0(%a: i32, %b: i32, %out: i32):
    %r = arith.subi %a, %b : i32
    linalg.yield %r : i32
  } -> tensor<14xi32>
  %e3 = tensor.empty() : tensor<12xi32>
  %x3 = linalg.generic #stencil ins(%x2, %x2 : tensor<14xi32>, tensor<14xi32>) outs(%e3 : tensor<12xi32>) {
  ^bb0(%a: i32, %b: i32, %out: i32):
    %r = arith.subi %a, %b : i32
    linalg.yield %r : i32
  } -> tensor<12xi32>
  return %x3 : tensor<12xi32>
}
