// RUN: pyopt %s --tile="tile-sizes=4 fuse-producers=true" --pad-tiles --remarks --verify-diagnostics \
// RUN:   --verify-numerics=strict | FileCheck %s

!t = tensor<6xi32>
#each = {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}

// An op that loads is tiled where it stands. Fused into its user, it would see the store.
// CHECK-LABEL: @load_then_store
// CHECK:       scf.for
// CHECK:         memref.load
// CHECK:       memref.store
// CHECK:       scf.for
// CHECK-NOT:     memref.load
// CHECK:         linalg.add
func.func @load_then_store(%t: !t, %table: memref<6xi32>, %x: i32) -> !t {
  // expected-remark @+1 {{may trap on the padding: memref.load could read out of bounds}}
  %0 = linalg.generic #each outs(%t : !t) {
  ^bb0(%old: i32):
    %i = linalg.index 0 : index
    %new = memref.load %table[%i] : memref<6xi32>
    linalg.yield %new : i32
  } -> !t
  %c0 = arith.constant 0 : index
  memref.store %x, %table[%c0] : memref<6xi32>
  %1 = linalg.add ins(%0, %t : !t, !t) outs(%t : !t) -> !t
  return %1 : !t
}

// On memrefs, a load may see what another step has written.
// CHECK-LABEL: @in_place
// CHECK-NOT:   scf.for
func.func @in_place(%buffer: memref<6xi32>) {
  %c5 = arith.constant 5 : index
  // expected-remark @+1 {{unsupported: 'memref.load' in the body has side effects}}
  linalg.generic #each outs(%buffer : memref<6xi32>) {
  ^bb0(%old: i32):
    %new = memref.load %buffer[%c5] : memref<6xi32>
    linalg.yield %new : i32
  }
  return
}
