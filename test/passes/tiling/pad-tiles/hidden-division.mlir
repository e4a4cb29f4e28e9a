// A negative power divides by its base, which is 0 in the padding.
// RUN: pyopt %s --tile=tile-sizes=4 --pad-tiles --remarks --verify-diagnostics | FileCheck %s

// CHECK:     scf.for
// CHECK-NOT: tensor.pad
func.func @reciprocal(%t: tensor<6xi32>, %power: i32) -> tensor<6xi32> {
  // expected-remark @+1 {{may trap on the padding: math.ipowi could divide by zero}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%t : tensor<6xi32>) {
  ^bb0(%x: i32):
    %y = math.ipowi %x, %power : i32
    linalg.yield %y : i32
  } -> tensor<6xi32>
  return %0 : tensor<6xi32>
}
