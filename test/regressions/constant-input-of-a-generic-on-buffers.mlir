// RUN: pyopt %s --linalg-trim-operands --verify-numerics=strict | FileCheck %s
// CHECK:     linalg.generic
// CHECK-NOT: ins(
// CHECK:     arith.addf
func.func @f(%buffer: memref<4xf32>) {
  %one = arith.constant 1.0 : f32
  linalg.generic {indexing_maps = [affine_map<(i) -> ()>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%one : f32) outs(%buffer : memref<4xf32>) {
  ^bb0(%x: f32, %old: f32):
    %sum = arith.addf %old, %x : f32
    linalg.yield %sum : f32
  }
  return
}
