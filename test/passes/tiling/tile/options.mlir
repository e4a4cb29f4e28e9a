// RUN: pyopt %s --tile 2> %t || true
// RUN: pyopt %s --tile=tile-sizes=2,-1 2>> %t || true
// RUN: pyopt %s --tile="tile-sizes=2 interchange=0,2" 2>> %t || true
// RUN: pyopt %s --tile="tile-sizes=2 op=matmul" 2>> %t || true
// RUN: pyopt %s --tile-and-fuse=tile-factor=0 2>> %t || true
// RUN: FileCheck %s --check-prefix=BAD < %t
// BAD: error: {{.*}}needs the option 'tile-sizes'
// BAD: error: {{.*}}'tile-sizes' of pass 'tile' must be at least 0
// BAD: error: {{.*}}'interchange' of pass 'tile' must be a permutation of 0..1, but got 0,2
// BAD: error: {{.*}}'op' of pass 'tile' takes a full name such as linalg.matmul, but got 'matmul'
// BAD: error: {{.*}}'tile-factor' of pass 'tile-and-fuse' must be at least 1

// RUN: pyopt %s --tile="tile-sizes=2 op=linalg.softmax" --remarks --verify-diagnostics | FileCheck %s --check-prefix=NONE
// NONE-NOT: scf.for

// Spare sizes, and loops in the interchange that the op lacks, are skipped.
// RUN: pyopt %s --pass-pipeline='builtin.module(gpu.module(gpu.func(tile{tile-sizes=2,3 interchange=1,0})))' | FileCheck %s
// CHECK:      gpu.func @kernel
// CHECK:        scf.for
// CHECK-NEXT:     memref.subview
// CHECK-NEXT:     linalg.fill

func.func @softmax(%x: tensor<8xf32>) -> tensor<8xf32> {
  // expected-remark @+1 {{cannot slice a softmax along its own dimension 0}}
  %0 = linalg.softmax dimension(0) ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

gpu.module @device {
  gpu.func @kernel(%m: memref<8xf32>, %x: f32) kernel {
    linalg.fill ins(%x : f32) outs(%m : memref<8xf32>)
    gpu.return
  }
}
