// RUN: pyopt %s --map-forall-to-gpu --remarks --verify-diagnostics --verify-numerics | FileCheck %s
// RUN: pyopt %s --map-forall-to-gpu --gpu-launch-sink-index-computations --gpu-kernel-outlining --verify-numerics -o %t

// CHECK-LABEL: func @the_mapping_picks_the_axes
// CHECK:         gpu.launch blocks(%[[X:[^,]+]], %[[Y:[^,]+]], %{{.*}}) in (%{{.*}} = %c3, %{{.*}} = %c4, %{{.*}} = %c1
// CHECK:           %[[J:.+]] = affine.apply {{.*}}%[[Y]]
// CHECK:           memref.load %{{.*}}[%[[X]], %[[J]]]
func.func @the_mapping_picks_the_axes(%a: memref<3x9xf32>) {
  scf.forall (%i, %j) = (0, 1) to (3, 9) step (1, 2) {
    %x = memref.load %a[%i, %j] : memref<3x9xf32>
    %y = arith.addf %x, %x : f32
    memref.store %y, %a[%i, %j] : memref<3x9xf32>
  } {mapping = [#gpu.block<x>, #gpu.block<y>]}
  return
}

// CHECK-LABEL: func @an_empty_grid_is_not_launched
// CHECK:         scf.if
// CHECK:           gpu.launch
func.func @an_empty_grid_is_not_launched(%a: memref<?x2x3x2xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?x2x3x2xf32>
  scf.forall (%i, %j, %k, %l) in (%n, 2, 3, 2) {
    %x = memref.load %a[%i, %j, %k, %l] : memref<?x2x3x2xf32>
    %y = arith.addf %x, %x : f32
    memref.store %y, %a[%i, %j, %k, %l] : memref<?x2x3x2xf32>
  }
  return
}

// CHECK-LABEL: func @the_longest_loop_sizes_the_block
// CHECK:         gpu.launch {{.*}} threads({{.*}}) in (%{{.*}} = %c8
// CHECK:           gpu.barrier
// CHECK:           arith.cmpi ult, %{{.*}}, %c6
// CHECK:           scf.if
func.func @the_longest_loop_sizes_the_block(%a: memref<2x8xf32>, %b: memref<2x2x3xf32>) {
  scf.forall (%i) in (2) {
    scf.forall (%j) in (8) {
      %x = memref.load %a[%i, %j] : memref<2x8xf32>
      %y = arith.addf %x, %x : f32
      memref.store %y, %a[%i, %j] : memref<2x8xf32>
    } {mapping = [#gpu.thread<x>]}
    scf.forall (%j, %k) in (2, 3) {
      %x = memref.load %a[%i, %k] : memref<2x8xf32>
      memref.store %x, %b[%i, %j, %k] : memref<2x2x3xf32>
    } {mapping = [#gpu.thread<linear_dim_1>, #gpu.thread<linear_dim_0>]}
  }
  return
}

// CHECK-LABEL: func @too_few_threads_take_several_steps
// CHECK:         gpu.launch
// CHECK:           scf.for %{{.*}} step %c32
func.func @too_few_threads_take_several_steps(%a: memref<2x?xf32>) {
  %c1 = arith.constant 1 : index
  %n = memref.dim %a, %c1 : memref<2x?xf32>
  scf.forall (%i) in (2) {
    scf.forall (%j) in (%n) {
      %x = memref.load %a[%i, %j] : memref<2x?xf32>
      %y = arith.addf %x, %x : f32
      memref.store %y, %a[%i, %j] : memref<2x?xf32>
    } {mapping = [#gpu.thread<x>]}
  }
  return
}

// CHECK-LABEL: func @declined
// CHECK-NOT:     gpu.launch
func.func @declined(%a: memref<2x8xf32>, %t: tensor<2xf32>, %x: f32) -> tensor<2xf32> {
  // expected-remark @+1 {{which every thread would repeat}}
  scf.forall (%i) in (2) {
    memref.store %x, %a[%i, %i] : memref<2x8xf32>
    scf.forall (%j) in (8) {
      memref.store %x, %a[%i, %j] : memref<2x8xf32>
    } {mapping = [#gpu.thread<x>]}
  }
  // expected-remark @+1 {{expected only #gpu.block in its mapping}}
  scf.forall (%i) in (2) {
    memref.store %x, %a[%i, %i] : memref<2x8xf32>
  } {mapping = [#gpu.warp<x>]}
  // expected-remark @+1 {{bufferize it first}}
  %r = scf.forall (%i) in (2) shared_outs(%o = %t) -> tensor<2xf32> {
    scf.forall.in_parallel {}
  }
  return %r : tensor<2xf32>
}
