// RUN: pyopt %s --scf-forall-to-for --verify-numerics=strict | FileCheck %s --check-prefix=FOR
// RUN: pyopt %s --scf-forall-to-parallel --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s

// FOR-LABEL:   func @buffers
// FOR:           scf.for %[[I:.+]] = %c0 to %c4 step %c2
// FOR-NEXT:        scf.for %[[J:.+]] = %c1 to %c3 step
// FOR-NEXT:          memref.store %arg1, %arg0[%[[I]], %[[J]]]
// CHECK-LABEL: func @buffers
// CHECK:         scf.parallel (%{{.+}}, %{{.+}}) = (%c0, %c1) to (%c4, %c3)
// CHECK:         } {mapping = [#gpu.thread<y>, #gpu.thread<x>]}
func.func @buffers(%out: memref<4x3xf32>, %x: f32) {
  scf.forall (%i, %j) = (0, 1) to (4, 3) step (2, 1) {
    memref.store %x, %out[%i, %j] : memref<4x3xf32>
  } {mapping = [#gpu.thread<y>, #gpu.thread<x>]}
  return
}

// FOR-LABEL: func @tensors
// FOR:         scf.for {{.*}} iter_args(%[[OUT:.+]] = %arg0)
// FOR:           %[[NEXT:.+]] = tensor.insert_slice %{{.+}} into %[[OUT]]
// FOR-NEXT:      scf.yield %[[NEXT]]
func.func @tensors(%t: tensor<4x3xf32>) -> tensor<4x3xf32> {
  // expected-remark @+1 {{it has shared tensors, which scf.parallel cannot update}}
  %r = scf.forall (%i) in (4) shared_outs(%out = %t) -> tensor<4x3xf32> {
    %row = tensor.extract_slice %out[%i, 0] [1, 3] [1, 1] : tensor<4x3xf32> to tensor<3xf32>
    %new = arith.negf %row : tensor<3xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %new into %out[%i, 0] [1, 3] [1, 1] : tensor<3xf32> into tensor<4x3xf32>
    }
  }
  return %r : tensor<4x3xf32>
}
