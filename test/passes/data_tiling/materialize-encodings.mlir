// RUN: pyopt %s --set-encoding --materialize-encodings='intrinsics-m=2 subgroups-m=1 intrinsics-n=1 subgroups-n=1' \
// RUN:   --split-input-file --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s --check-prefixes=CHECK,GPU
// RUN: pyopt %s --set-encoding --materialize-encodings='target=cpu tile-sizes=4,8,2' \
// RUN:   --split-input-file --verify-numerics=strict | FileCheck %s --check-prefixes=CHECK,CPU

// CHECK-LABEL: @batch
// GPU: linalg.pack %arg0 {{.*}} outer_dims_perm = [0, 1, 2] inner_dims_pos = [1, 2] inner_tiles = [32, 32]
// GPU: linalg.pack %arg1 {{.*}} outer_dims_perm = [0, 2, 1] inner_dims_pos = [2, 1] inner_tiles = [16, 32]
// GPU: inner_tiled {{.*}}MFMA_F32_16x16x16_F16, intrinsics_m = 2, intrinsics_k = 2,
// GPU-SAME: : tensor<2x1x1x2x4x16x2x4xf16>, tensor<2x1x1x4x16x2x4xf16> into tensor<2x1x1x2x4x16x4xf32>
// CPU: linalg.batch_mmt4d ins({{.*}} : tensor<2x2x2x4x2xf16>, tensor<2x2x2x8x2xf16>) outs({{.*}} : tensor<2x2x2x4x8xf32>)
// CHECK: linalg.unpack
func.func @batch(%a: tensor<2x5x3xf16>, %b: tensor<2x3x9xf16>, %c: tensor<2x5x9xf32>) -> tensor<2x5x9xf32> {
  %0 = linalg.batch_matmul ins(%a, %b : tensor<2x5x3xf16>, tensor<2x3x9xf16>) outs(%c : tensor<2x5x9xf32>) -> tensor<2x5x9xf32>
  return %0 : tensor<2x5x9xf32>
}

// The loops are in another order, and the result is transposed.
// CHECK-LABEL: @generic
// CHECK-NOT: linalg.generic
// GPU: inner_tiled {{.*}}MFMA_I32_16x16x32_I8
// CPU: linalg.mmt4d
// CHECK: linalg.unpack {{.*}} outer_dims_perm = [1, 0] inner_dims_pos = [1, 0]
func.func @generic(%a: tensor<3x5xi8>, %b: tensor<9x3xi8>, %c: tensor<9x5xi32>) -> tensor<9x5xi32> {
  %0 = linalg.generic {
      indexing_maps = [affine_map<(k, n, m) -> (k, m)>, affine_map<(k, n, m) -> (n, k)>, affine_map<(k, n, m) -> (n, m)>],
      iterator_types = ["reduction", "parallel", "parallel"]}
      ins(%a, %b : tensor<3x5xi8>, tensor<9x3xi8>) outs(%c : tensor<9x5xi32>) {
  ^bb0(%x: i8, %y: i8, %acc: i32):
    %wide_x = arith.extsi %x : i8 to i32
    %wide_y = arith.extsi %y : i8 to i32
    %product = arith.muli %wide_y, %wide_x : i32
    %sum = arith.addi %product, %acc : i32
    linalg.yield %sum : i32
  } -> tensor<9x5xi32>
  return %0 : tensor<9x5xi32>
}

// CHECK-LABEL: @no_intrinsic
// GPU-NEXT: linalg.matmul ins(%arg0, %arg0 : tensor<5x5xf64>, tensor<5x5xf64>) outs(%arg0 : tensor<5x5xf64>)
// CPU: linalg.mmt4d
func.func @no_intrinsic(%a: tensor<5x5xf64>) -> tensor<5x5xf64> {
  // expected-remark @+1 {{the encoding is dropped: gfx942 has no intrinsic for the element types f64, f64, f64}}
  %0 = linalg.matmul ins(%a, %a : tensor<5x5xf64>, tensor<5x5xf64>) outs(%a : tensor<5x5xf64>) -> tensor<5x5xf64>
  return %0 : tensor<5x5xf64>
}

// -----

!m = tensor<5x5xf32>
#mk = affine_map<(m, n, k) -> (m, k)>
#kn = affine_map<(m, n, k) -> (k, n)>
#mn = affine_map<(m, n, k) -> (m, n)>
!lhs = tensor<5x5xf32, #iree_encoding.encoding<operand_index = 0, op_type = matmul, element_types = [f32, f32, f32], user_indexing_maps = [#mk, #kn, #mn]>>
!rhs = tensor<5x5xf32, #iree_encoding.encoding<operand_index = 1, op_type = matmul, element_types = [f32, f32, f32], user_indexing_maps = [#mk, #kn, #mn]>>
!acc = tensor<5x5xf32, #iree_encoding.encoding<operand_index = 2, op_type = matmul, element_types = [f32, f32, f32], user_indexing_maps = [#mk, #kn, #mn]>>

// 0/0 is NaN, so the padding of the LHS is set to zero again. The loop carries the tiled accumulator.
// CHECK-LABEL: @encoded_by_hand
// CHECK: arith.divf
// CHECK-COUNT-2: arith.select
// GPU:   scf.for {{.*}} -> (tensor<1x1x2x4x16x4xf32>)
// CPU:   scf.for {{.*}} -> (tensor<2x1x4x8xf32>)
// CHECK: tensor.extract {{.*}} : tensor<5x5xf32>
func.func @encoded_by_hand(%a: !m) -> (!m, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %twos = arith.constant dense<2.0> : !m
  %x = iree_encoding.set_encoding %twos : !m -> !lhs
  %lhs = linalg.div ins(%x, %x : !lhs, !lhs) outs(%x : !lhs) -> !lhs
  %rhs = iree_encoding.set_encoding %a : !m -> !rhs
  %start = iree_encoding.set_encoding %a : !m -> !acc
  %sum = scf.for %i = %c0 to %c2 step %c1 iter_args(%acc = %start) -> !acc {
    %0 = linalg.matmul ins(%lhs, %rhs : !lhs, !rhs) outs(%acc : !acc) -> !acc
    scf.yield %0 : !acc
  }
  // expected-remark @+1 {{tensor.extract has no tiled form}}
  %element = tensor.extract %sum[%c1, %c2] : !acc
  %plain = iree_encoding.unset_encoding %sum : !acc -> !m
  return %plain, %element : !m, f32
}

// CHECK-LABEL: @writes_an_lhs
// CHECK: arith.select
// CHECK: linalg.matmul ins({{.*}} : tensor<5x5xf32>, tensor<5x5xf32>)
func.func @writes_an_lhs(%a: !m, %value: f32) -> !m {
  %empty = tensor.empty() : !lhs
  %filled = linalg.fill ins(%value : f32) outs(%empty : !lhs) -> !lhs
  // expected-remark @+1 {{the padding of an LHS or RHS must hold zeros}}
  %0 = linalg.matmul ins(%a, %a : !m, !m) outs(%filled : !lhs) -> !lhs
  %plain = iree_encoding.unset_encoding %0 : !lhs -> !m
  return %plain : !m
}

// -----

// One op with an older name makes the new ones older too.
// CHECK-LABEL: @older
// GPU: iree_gpu.multi_mma {{.*}} : tensor<1x1x2x4x4x4x4xf32>, tensor<1x1x4x16x4xf32> into tensor<1x1x2x4x16x4xf32>
// GPU: linalg.transpose {{.*}} permutation = [0, 1, 3, 2, 5, 4]
func.func @older(%a: tensor<20x5xf32>, %b: tensor<5x7xf32>, %c: tensor<20x7xf32>, %padding: f32) -> tensor<20x7xf32> {
  %acc = iree_linalg_ext.map_gather %a into %c {
  ^bb0(%i: index, %j: index):
    iree_linalg_ext.yield %i, %j, %padding : index, index, f32
  } : tensor<20x5xf32> into tensor<20x7xf32> -> tensor<20x7xf32>
  %0 = linalg.matmul ins(%a, %b : tensor<20x5xf32>, tensor<5x7xf32>) outs(%acc : tensor<20x7xf32>) -> tensor<20x7xf32>
  return %0 : tensor<20x7xf32>
}
