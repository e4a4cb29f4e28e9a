// RUN: pyopt %s --set-encoding --propagate-encodings --remarks --verify-diagnostics --mlir-print-local-scope \
// RUN:   | FileCheck %s --check-prefix=ENCODED
// RUN: pyopt %s --data-tiling-fusion='target=cpu tile-sizes=4,4,2 strategy=hoist' --verify-numerics=strict | FileCheck %s

#whole = affine_map<(k, n) -> (k, n)>
#column = affine_map<(k, n) -> (n)>
#dequantize = {indexing_maps = [#whole, #column, #whole], iterator_types = ["parallel", "parallel"]}
#cast = {indexing_maps = [#whole, #whole], iterator_types = ["parallel", "parallel"]}

// ENCODED-LABEL: @dequantized
// ENCODED: %[[W:.+]] = iree_encoding.set_encoding %arg1 : tensor<5x8xi8>
// ENCODED: %[[S:.+]] = iree_encoding.set_encoding %arg2 {{.*}}, [affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1) -> (d1)>],
// ENCODED: linalg.generic {{.*}} ins(%[[W]], %[[S]] :

// In the padding along K the quotient is not zero, and is replaced. N has no padding.
// CHECK-LABEL: @dequantized
// CHECK:     linalg.pack %arg1 {{.*}} -> tensor<2x3x4x2xi8>
// CHECK:     linalg.pack %arg2 {{.*}} -> tensor<2x4xf32>
// CHECK:     %[[WIDE:.+]] = flow.dispatch.region -> (tensor<2x3x4x2xf32>)
// CHECK:       arith.select
// CHECK-NEXT:  linalg.yield
// CHECK:     linalg.mmt4d ins(%{{.*}}, %[[WIDE]] :
func.func @dequantized(%x: tensor<3x5xf32>, %w: tensor<5x8xi8>, %scale: tensor<8xf32>, %c: tensor<3x8xf32>) -> tensor<3x8xf32> {
  %empty = tensor.empty() : tensor<5x8xf32>
  %wide = linalg.generic #dequantize ins(%w, %scale : tensor<5x8xi8>, tensor<8xf32>) outs(%empty : tensor<5x8xf32>) {
  ^bb0(%q: i8, %s: f32, %out: f32):
    %f = arith.sitofp %q : i8 to f32
    %r = arith.divf %s, %f : f32
    linalg.yield %r : f32
  } -> tensor<5x8xf32>
  %0 = linalg.matmul ins(%x, %wide : tensor<3x5xf32>, tensor<5x8xf32>) outs(%c : tensor<3x8xf32>) -> tensor<3x8xf32>
  return %0 : tensor<3x8xf32>
}

// ENCODED-LABEL: @dynamic_broadcast_of_a_widening
// ENCODED: iree_encoding.set_encoding %arg1 {{.*}} : tensor<?x?xi8>
// CHECK-LABEL: @dynamic_broadcast_of_a_widening
// CHECK: linalg.pack %arg1 {{.*}} -> tensor<?x?x4x2xi8>
// CHECK: linalg.batch_mmt4d
func.func @dynamic_broadcast_of_a_widening(%x: tensor<2x3x?xi32>, %w: tensor<?x?xi8>, %c: tensor<2x3x?xi32>) -> tensor<2x3x?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k = tensor.dim %w, %c0 : tensor<?x?xi8>
  %n = tensor.dim %w, %c1 : tensor<?x?xi8>
  %flat = tensor.empty(%k, %n) : tensor<?x?xi32>
  %wide = linalg.copy ins(%w : tensor<?x?xi8>) outs(%flat : tensor<?x?xi32>) -> tensor<?x?xi32>
  %deep = tensor.empty(%k, %n) : tensor<2x?x?xi32>
  %both = linalg.broadcast ins(%wide : tensor<?x?xi32>) outs(%deep : tensor<2x?x?xi32>) dimensions = [0]
  %0 = linalg.batch_matmul ins(%x, %both : tensor<2x3x?xi32>, tensor<2x?x?xi32>) outs(%c : tensor<2x3x?xi32>) -> tensor<2x3x?xi32>
  return %0 : tensor<2x3x?xi32>
}

!narrow = tensor<5x5xi8>
!wide = tensor<5x5xi32>

// ENCODED-LABEL: @declined
// ENCODED-NOT: set_encoding {{.*}} : tensor<5x5xi8>
// CHECK-LABEL: @declined
func.func @declined(%w: !narrow, %c: !wide) -> (!wide, !wide, !wide) {
  %shared = linalg.copy ins(%w : !narrow) outs(%c : !wide) -> !wide
  // expected-remark @+1 {{it stays below linalg.copy: the plain result has other users}}
  %0 = linalg.matmul ins(%c, %shared : !wide, !wide) outs(%c : !wide) -> !wide
  %risky = linalg.generic #cast ins(%w : !narrow) outs(%c : !wide) {
  ^bb0(%q: i8, %out: i32):
    %c1 = arith.constant 1 : i32
    %i = arith.extui %q : i8 to i32
    %odd = arith.ori %i, %c1 : i32
    %r = arith.divui %i, %odd : i32
    linalg.yield %r : i32
  } -> !wide
  // expected-remark @+1 {{it stays below linalg.generic: arith.divui}}
  %1 = linalg.matmul ins(%c, %risky : !wide, !wide) outs(%c : !wide) -> !wide
  return %shared, %0, %1 : !wide, !wide, !wide
}
