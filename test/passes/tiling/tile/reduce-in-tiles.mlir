// RUN: pyopt %s --tile="tile-sizes=2,4,3 fuse-producers" --verify-numerics=strict | FileCheck %s --check-prefixes=CHECK,TILE
// RUN: pyopt %s --tile="tile-sizes=2,4,3" --verify-numerics=strict | FileCheck %s --check-prefixes=CHECK,WHOLE

// With fuse-producers, an output that is an argument accumulates in its tile, as one that is filled does.
// CHECK: scf.for %[[I:[^ ]+]] =
// CHECK:   scf.for %[[J:[^ ]+]] = {{.*}} iter_args(%[[OUT:[^ ]+]] =
// TILE:      %[[TILE:[^ ]+]] = tensor.extract_slice %[[OUT]][%[[I]], %[[J]]] [2, 4]
// TILE:      %[[SUM:[^ ]+]] = scf.for {{.*}} iter_args(%[[ACC:[^ ]+]] = %[[TILE]])
// TILE:        tensor.extract_slice %[[ACC]][0, 0] [2, 4]
// TILE:        tensor.insert_slice {{.*}} into %[[ACC]][0, 0] [2, 4]
// TILE:      tensor.insert_slice %[[SUM]] into %[[OUT]][%[[I]], %[[J]]] [2, 4]
// WHOLE:     scf.for {{.*}} iter_args(%[[ACC:[^ ]+]] = %[[OUT]])
// WHOLE:       tensor.extract_slice %[[ACC]][%[[I]], %[[J]]] [2, 4]
// WHOLE:       tensor.insert_slice {{.*}} into %[[ACC]][%[[I]], %[[J]]] [2, 4]
func.func @accumulate(%a: tensor<6x7xf32>, %b: tensor<7x8xf32>, %c: tensor<6x8xf32>) -> tensor<6x8xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<6x7xf32>, tensor<7x8xf32>) outs(%c : tensor<6x8xf32>) -> tensor<6x8xf32>
  return %r : tensor<6x8xf32>
}
