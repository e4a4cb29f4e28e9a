// RUN: pyopt %s --canonicalize --verify-numerics=strict --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @applies_compose
// CHECK-NEXT:  %[[R:.+]] = affine.apply affine_map<()[s0] -> (s0 * 2 + 1)>()[%arg0]
// CHECK-NEXT:  return %[[R]], %arg0
func.func @applies_compose(%n: index) -> (index, index) {
  %two = arith.constant 2 : index
  %0 = affine.apply affine_map<(d0, d1) -> (d0 * 4 + d1)>(%n, %two)
  %1 = affine.apply affine_map<(d0) -> (d0 floordiv 2)>(%0)
  %2 = affine.apply affine_map<(d0) -> (d0 floordiv 4)>(%0)
  return %1, %2 : index, index
}

// CHECK-LABEL: @minima_merge
// CHECK-NEXT:  affine.min affine_map<()[s0] -> (-s0 + 10, 4, s0)>()[%arg0]
// CHECK-NEXT:  affine.apply affine_map<()[s0] -> (s0 + 3)>()[%arg0]
// CHECK-NEXT:  return
func.func @minima_merge(%n: index) -> (index, index) {
  %0 = affine.min affine_map<(d0) -> (4, 10 - d0)>(%n)
  %1 = affine.min affine_map<(d0, d1) -> (d0, 8, d1)>(%n, %0)
  %2 = affine.max affine_map<(d0) -> (d0 + 3, d0)>(%n)
  return %1, %2 : index, index
}

// CHECK-LABEL: @loops_take_in_their_maps
// CHECK-NEXT:  affine.for %[[I:.+]] = 0 to 4 {
// CHECK-NEXT:    affine.store %arg1, %arg0[%[[I]] * 2 + 1]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @loops_take_in_their_maps(%m: memref<8xf32>, %x: f32) {
  %four = arith.constant 4 : index
  affine.for %i = 0 to %four {
    %0 = affine.apply affine_map<(d0) -> (d0 * 2)>(%i)
    affine.if affine_set<()[s0] : (s0 - 1 >= 0)>()[%four] {
      affine.store %x, %m[%0 + 1] : memref<8xf32>
    }
  }
  affine.for %i = %four to 2 {
    affine.store %x, %m[0] : memref<8xf32>
  }
  return
}

// CHECK-LABEL: @linear_indices
// CHECK:       return %c2, %c3, %arg0
func.func @linear_indices(%n: index) -> (index, index, index) {
  %eleven = arith.constant 11 : index
  %0:2 = affine.delinearize_index %eleven into (3, 4) : index, index
  %1:2 = affine.delinearize_index %n into (4) : index, index
  %2 = affine.linearize_index [%1#0, %1#1] by (4) : index
  return %0#0, %0#1, %2 : index, index, index
}

// INPUTS: @grids_and_vectors 8, 2
// CHECK-LABEL: @grids_and_vectors
// CHECK-NEXT:  affine.parallel (%[[I:.+]]) = (0) to (symbol(%arg1) + 1)
// CHECK-NEXT:    affine.vector_load %arg0[%[[I]] * 2] : memref<8xf32>
func.func @grids_and_vectors(%m: memref<8xf32>, %n: index) {
  %any = memref.cast %m : memref<8xf32> to memref<?xf32>
  %end = affine.apply affine_map<(n) -> (n + 1)>(%n)
  affine.parallel (%i) = (0) to (%end) {
    %at = affine.apply affine_map<(i) -> (i * 2)>(%i)
    %0 = affine.vector_load %any[%at] : memref<?xf32>, vector<2xf32>
    %1 = arith.negf %0 : vector<2xf32>
    affine.vector_store %1, %any[%at] : memref<?xf32>, vector<2xf32>
  }
  return
}

// CHECK-LABEL: @one_swap
// CHECK-NEXT:  return %arg1, %arg0
func.func @one_swap(%a: f32, %b: f32) -> (f32, f32) {
  %0:2 = affine.for %i = 0 to 1 iter_args(%x = %a, %y = %b) -> (f32, f32) {
    affine.yield %y, %x : f32, f32
  }
  return %0#0, %0#1 : f32, f32
}
