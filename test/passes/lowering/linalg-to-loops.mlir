// RUN: pyopt %s --convert-linalg-to-loops --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s
// RUN: pyopt %s --convert-linalg-to-parallel-loops --verify-numerics=strict | FileCheck %s --check-prefix=PARALLEL

// CHECK-LABEL:    func @product
// CHECK-COUNT-3:    scf.for
// CHECK-COUNT-3:      memref.load
// CHECK:              memref.store
// PARALLEL-LABEL: func @product
// PARALLEL:         scf.parallel (%{{.+}}, %{{.+}}) =
// PARALLEL-NEXT:      scf.for
func.func @product(%a: memref<?x3xf32>, %b: memref<3x?xf32>, %c: memref<?x?xf32>) {
  linalg.matmul ins(%a, %b : memref<?x3xf32>, memref<3x?xf32>) outs(%c : memref<?x?xf32>)
  return
}

// The steps write the same elements, whatever the iterator types say.
// CHECK-LABEL:    func @overlapping_writes
// CHECK:            scf.for %[[I:.+]] = %c0 to %c3
// CHECK-NEXT:         scf.for %[[J:.+]] = %c0 to %c2
// CHECK-NEXT:           %[[AT:.+]] = affine.apply #{{.+}}(%[[I]], %[[J]])
// CHECK-NEXT:           memref.store %[[J]], %arg1[%[[AT]]]
// PARALLEL-LABEL: func @overlapping_writes
// PARALLEL-NOT:     scf.parallel
func.func @overlapping_writes(%shape: memref<3x2xf32>, %out: memref<4xindex>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i + j)>],
                  iterator_types = ["parallel", "parallel"]} ins(%shape : memref<3x2xf32>) outs(%out : memref<4xindex>) {
  ^bb0(%unread: f32, %old: index):
    %j = linalg.index 1 : index
    linalg.yield %j : index
  }
  return
}

func.func @tensors(%x: f32, %t: tensor<4xf32>) -> tensor<4xf32> {
  // expected-remark @+1 {{it works on tensors; bufferize it first}}
  %0 = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
