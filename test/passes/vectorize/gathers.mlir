// A tensor is flattened once, outside the loops of the tiles.
// RUN: pyopt %s --vectorize=vector-sizes=4 --verify-numerics=strict | FileCheck %s

// CHECK:      %[[FLAT:.+]] = tensor.collapse_shape %arg0
// CHECK-NOT:  tensor.collapse_shape
// CHECK:      scf.for
// CHECK-NOT:  tensor.collapse_shape
// CHECK:        vector.gather %[[FLAT]]
func.func @diagonal(%x: tensor<10x10xf32>, %out: tensor<10xf32>) -> tensor<10xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%out : tensor<10xf32>) {
  ^bb0(%_: f32):
    %i = linalg.index 0 : index
    %e = tensor.extract %x[%i, %i] : tensor<10x10xf32>
    linalg.yield %e : f32
  } -> tensor<10xf32>
  return %0 : tensor<10xf32>
}
