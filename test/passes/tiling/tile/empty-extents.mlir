// A dynamic extent may be 0: the fill must still run, and a window over nothing must not get a negative size.
// RUN: pyopt %s --tile="tile-sizes=1,4 fuse-producers=true" --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: func @empty_window
// CHECK:         scf.for
// CHECK:           linalg.fill
// CHECK:           affine.max
// CHECK:           linalg.generic
func.func @empty_window(%x: tensor<9xi32>, %w: tensor<3xi32>, %out: tensor<4xi32>) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %five = arith.constant 5 : i32
  %none = tensor.extract_slice %w[0] [%c0] [1] : tensor<3xi32> to tensor<?xi32>
  %init = linalg.fill ins(%five : i32) outs(%out : tensor<4xi32>) -> tensor<4xi32>
  %unknown = util.optimization_barrier %none : tensor<?xi32>
  %0 = linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (i + k * 2)>, affine_map<(i, j, k) -> (k)>,
                       affine_map<(i, j, k) -> (j)>, affine_map<(i, j, k) -> (i)>],
      iterator_types = ["parallel", "reduction", "reduction"]}
      ins(%x, %unknown, %unknown : tensor<9xi32>, tensor<?xi32>, tensor<?xi32>) outs(%init : tensor<4xi32>) {
  ^bb0(%p: i32, %q: i32, %r: i32, %acc: i32):
    %sum = arith.addi %acc, %p : i32
    linalg.yield %sum : i32
  } -> tensor<4xi32>
  return %0 : tensor<4xi32>
}
