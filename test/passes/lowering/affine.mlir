// RUN: pyopt %s --lower-affine --verify-numerics=strict | FileCheck %s
// RUN: pyopt %s --lower-affine | FileCheck %s --check-prefix=GONE

// GONE-NOT: affine.

// CHECK-LABEL: func @loops
// CHECK:         arith.minsi
// CHECK:         scf.for
// CHECK:           arith.cmpi sge
// CHECK:           arith.cmpi eq
// CHECK:           scf.if
// CHECK:             memref.load
// CHECK:             memref.store
// CHECK:           } else {
func.func @loops(%m: memref<?xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %n = memref.dim %m, %c0 : memref<?xi32>
  %r = affine.for %i = 0 to min affine_map<()[n] -> (n, 9)>()[%n] iter_args(%sum = %x) -> i32 {
    %next = affine.if affine_set<(i) : (i - 1 >= 0, (i - 5) mod 2 == 0)>(%i) -> i32 {
      %old = affine.load %m[%i floordiv 2] : memref<?xi32>
      affine.store %sum, %m[%i - 1] : memref<?xi32>
      affine.yield %old : i32
    } else {
      affine.yield %sum : i32
    }
    affine.yield %next : i32
  }
  return %r : i32
}

// CHECK-LABEL: func @reductions
// CHECK:         scf.parallel {{.*}} init
// CHECK:           vector.load
// CHECK:           scf.reduce
// CHECK:             arith.addf
// CHECK:             arith.maximumf
func.func @reductions(%m: memref<4x6xf32>) -> (f32, f32) {
  %r:2 = affine.parallel (%i, %j) = (0, max(0, 1)) to (4, 5) step (1, 2) reduce ("addf", "maximumf") -> (f32, f32) {
    %v = affine.vector_load %m[%i, %j] : memref<4x6xf32>, vector<2xf32>
    %x = vector.extract %v[1] : f32 from vector<2xf32>
    affine.yield %x, %x : f32, f32
  }
  return %r#0, %r#1 : f32, f32
}

// CHECK-LABEL: func @negative_numbers_round_as_before
func.func @negative_numbers_round_as_before(%narrow: i8) -> (index, index, index, index) {
  %x = arith.index_cast %narrow : i8 to index
  %down = affine.apply affine_map<(x) -> (x floordiv 3 + x mod 5)>(%x)
  %up = affine.max affine_map<(x) -> (x ceildiv 3, -7)>(%x)
  %parts:2 = affine.delinearize_index %x into (4) : index, index
  return %down, %up, %parts#0, %parts#1 : index, index, index, index
}
