// DEFINE: %{buffers} = --eliminate-empty-tensors --one-shot-bufferize="bufferize-function-boundaries read-only-arguments \
// DEFINE:   function-boundary-type-conversion=identity-layout-map" --buffer-deallocation-pipeline --verify-numerics=strict
// RUN: pyopt %s --tile="tile-sizes=4,3,2 op=linalg.matmul" %{buffers} | FileCheck %s
// RUN: pyopt %s --tile="tile-sizes=4,3 op=linalg.matmul fuse-producers=true use-for-all=true" %{buffers} | FileCheck %s
// RUN: pyopt %s --tile="tile-sizes=4,3,2 op=linalg.matmul" --vectorize %{buffers} | FileCheck %s

// The result is the only buffer, whatever the loops.
// CHECK:     %[[RESULT:.+]] = memref.alloc
// CHECK-NOT: {{memref.alloc|memref.copy}}
// CHECK:     scf.for
// CHECK-NOT: {{memref.alloc|memref.copy|iter_args|shared_outs}}
// CHECK:     return %[[RESULT]]
func.func @product(%a: tensor<?x5xf32>, %b: tensor<5x7xf32>) -> tensor<?x7xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %a, %c0 : tensor<?x5xf32>
  %empty = tensor.empty(%rows) : tensor<?x7xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x7xf32>) -> tensor<?x7xf32>
  %0 = linalg.matmul ins(%a, %b : tensor<?x5xf32>, tensor<5x7xf32>) outs(%init : tensor<?x7xf32>) -> tensor<?x7xf32>
  return %0 : tensor<?x7xf32>
}
