// RUN: pyopt %s --tile-to-threads=threads=8 --remarks --verify-diagnostics --verify-numerics | FileCheck %s

#all = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>
#each = affine_map<(i) -> (i)>

// CHECK-LABEL: func @ragged_copy
// CHECK:         scf.forall ({{.*}}) = (0) to (15) step (8)
// CHECK:           scf.forall ({{.*}}) in (8)
// CHECK:             arith.cmpi ult
// CHECK:             scf.if
// CHECK:               memref.store
// CHECK:           mapping = [#gpu.thread<x>]
// CHECK:         mapping = [#gpu.block<x>]
func.func @ragged_copy(%from: memref<3x5xf32>) -> memref<3x5xf32> {
  %to = memref.alloc() : memref<3x5xf32>
  memref.copy %from, %to : memref<3x5xf32> to memref<3x5xf32>
  return %to : memref<3x5xf32>
}

// CHECK-LABEL: func @a_thread_keeps_its_sum
// CHECK:         %[[START:.+]] = memref.load
// CHECK:         %[[SUM:.+]] = scf.for {{.*}} iter_args(%{{.+}} = %[[START]])
// CHECK:         memref.store %[[SUM]]
func.func @a_thread_keeps_its_sum(%x: memref<?x?xf32>) -> memref<?xf32> {
  %one = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %width = memref.dim %x, %one : memref<?x?xf32>
  %sums = memref.alloc(%width) : memref<?xf32>
  linalg.fill ins(%zero : f32) outs(%sums : memref<?xf32>)
  linalg.generic {indexing_maps = [#all, #column], iterator_types = ["reduction", "parallel"]}
      ins(%x : memref<?x?xf32>) outs(%sums : memref<?xf32>) {
  ^bb0(%a: f32, %sum: f32):
    %new = arith.addf %a, %sum : f32
    linalg.yield %new : f32
  }
  return %sums : memref<?xf32>
}

// CHECK-LABEL: func @in_place_transpose
// CHECK:         scf.forall ({{.*}}) in (1)
// CHECK-COUNT-2:   scf.for %
func.func @in_place_transpose(%x: memref<4x4xf32>) {
  // expected-remark @+1 {{one thread runs all of it}}
  linalg.transpose ins(%x : memref<4x4xf32>) outs(%x : memref<4x4xf32>) permutation = [1, 0]
  return
}

// CHECK-LABEL: func @the_host_asserts
// CHECK:         %[[FLAG:.+]] = memref.alloc() : memref<i32>
// CHECK:         scf.forall
// CHECK:           memref.atomic_rmw andi %{{.+}}, %[[FLAG]]
// CHECK:         mapping = [#gpu.block<x>]
// CHECK-NEXT:    memref.load %[[FLAG]]
// CHECK-NEXT:    %[[HOLDS:.+]] = arith.trunci
// CHECK:         cf.assert %[[HOLDS]], "not a number"
func.func @the_host_asserts(%x: memref<16xi32>) {
  // expected-remark @+1 {{never ran}}
  linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%x : memref<16xi32>) {
  ^bb0(%a: i32):
    %holds = arith.cmpi eq, %a, %a : i32
    cf.assert %holds, "not a number"
    %twice = arith.addi %a, %a : i32
    linalg.yield %twice : i32
  }
  return
}

// CHECK-LABEL: func @scalar_loop
// CHECK:         scf.forall ({{.*}}) in (1)
// CHECK:           scf.for %
// CHECK:         mapping = [#gpu.block<x>]
func.func @scalar_loop(%x: memref<8xi32>) {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  // expected-remark @+1 {{one thread runs all of this loop}}
  scf.for %i = %c1 to %c8 step %c1 {
    %before = arith.subi %i, %c1 : index
    %a = memref.load %x[%before] : memref<8xi32>
    %square = arith.muli %a, %a : i32
    memref.store %square, %x[%i] : memref<8xi32>
  }
  return
}

// CHECK-LABEL: func @no_elements
// CHECK-NOT:     {{scf.forall|linalg}}
func.func @no_elements(%x: f32) -> memref<?xf32> {
  %c0 = arith.constant 0 : index
  %empty = memref.alloc(%c0) : memref<?xf32>
  linalg.fill ins(%x : f32) outs(%empty : memref<?xf32>)
  return %empty : memref<?xf32>
}

// CHECK-LABEL: func @declined
// CHECK-NOT:     scf.forall
func.func @declined(%x: memref<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  // expected-remark @+1 {{it stays on the host: XeVM cannot lower 'math.erfc'}}
  linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%x : memref<4xf32>) {
  ^bb0(%a: f32):
    %rest = math.erfc %a : f32
    linalg.yield %rest : f32
  }
  // expected-remark @+1 {{bufferize it first}}
  %0 = linalg.exp ins(%y : tensor<4xf32>) outs(%y : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
