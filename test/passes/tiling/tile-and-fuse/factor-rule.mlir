// RUN: pyopt %s --tile-and-fuse=tile-sizes=4,8 --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s
// RUN: pyopt %s --tile-and-fuse=tile-sizes=1,1,0,0 --remarks 2>&1 | FileCheck %s --check-prefix=MANY
// RUN: pyopt %s --tile-and-fuse=tile-sizes=0,0 --remarks 2>&1 | FileCheck %s --check-prefix=ZEROS
// RUN: pyopt %s --tile-consumer-and-fuse-producers="tile-sizes=4,8 min-tile-factor=1" \
// RUN:   --tile-and-fuse="tile-sizes=2,4" --verify-numerics=strict | FileCheck %s --check-prefix=LEVELS
// MANY:  remark: too many tile sizes: 4 for 3 loops
// ZEROS: remark: nothing to tile

!t = tensor<8x8xf32>

// CHECK-LABEL:  func @declined
// CHECK-NOT:      scf.
// LEVELS-LABEL: func @declined
// LEVELS:         scf.forall ({{.*}}) = (0, 0) to (8, 8) step (4, 8)
// LEVELS:           scf.forall ({{.*}}) = (0, 0) to (4, 8) step (2, 4)
func.func @declined(%a: !t, %b: tensor<8x6xf32>, %batch: tensor<2x8x8xf32>) -> (!t, tensor<8x6xf32>, !t) {
  // expected-remark @+1 {{loop d1 of extent 8 has 1 tile of 8, below the tile factor 2}}
  %0 = linalg.matmul ins(%a, %a : !t, !t) outs(%a : !t) -> !t
  // expected-remark @+1 {{size 8 does not divide the extent 6 of loop d1}}
  %1 = linalg.matmul ins(%a, %b : !t, tensor<8x6xf32>) outs(%b : tensor<8x6xf32>) -> tensor<8x6xf32>
  // expected-remark @+1 {{size 4 is for the reduction loop d0}}
  %2 = linalg.batch_reduce_matmul ins(%batch, %batch : tensor<2x8x8xf32>, tensor<2x8x8xf32>) outs(%a : !t) -> !t
  return %0, %1, %2 : !t, tensor<8x6xf32>, !t
}

// A dynamic loop always passes. On buffers nothing is fused.
// CHECK-LABEL: func @buffers
// CHECK-NEXT:    linalg.fill
// CHECK:         scf.forall ({{.*}}) = (0, 0) to (%{{.+}}, 16) step (4, 8) {
// CHECK:           linalg.matmul {{.*}} outs(%{{.+}} : memref<?x8xf32, strided<[16, 1], offset: ?>>)
func.func @buffers(%a: memref<?x3xf32>, %b: memref<3x16xf32>, %c: memref<?x16xf32>, %x: f32) {
  linalg.fill ins(%x : f32) outs(%c : memref<?x16xf32>)
  linalg.matmul ins(%a, %b : memref<?x3xf32>, memref<3x16xf32>) outs(%c : memref<?x16xf32>)
  return
}
