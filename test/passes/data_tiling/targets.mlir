// RUN: pyopt %s --set-encoding --materialize-encodings=fit-tiles --verify-numerics=strict | FileCheck %s --check-prefixes=CHECK,GPU
// RUN: pyopt %s --set-encoding --materialize-encodings='target=cpu fit-tiles' --verify-numerics=strict \
// RUN:   | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: pyopt %s --set-encoding --materialize-encodings | FileCheck %s --check-prefix=UNFITTED

// UNFITTED: inner_tiles = [128, 32]
// CHECK-LABEL: @few_rows
// GPU: inner_tiles = [16, 32]
// GPU: MFMA_F32_16x16x16_BF16, intrinsics_n = 4, subgroups_n = 2, intrinsics_k = 2,
// CPU: linalg.mmt4d {{.*}} -> tensor<1x9x4x8xf32>
func.func @few_rows(%a: tensor<3x5xbf16>, %b: tensor<5x65xbf16>, %c: tensor<3x65xf32>) -> tensor<3x65xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<3x5xbf16>, tensor<5x65xbf16>) outs(%c : tensor<3x65xf32>) -> tensor<3x65xf32>
  return %0 : tensor<3x65xf32>
}

!e4 = tensor<17x3xf8E4M3FNUZ>
!e5 = tensor<3x1xf8E5M2FNUZ>
// CHECK-LABEL: @two_kinds_of_f8
// GPU: MFMA_F32_16x16x32_F8E4M3FNUZ_F8E5M2FNUZ, intrinsics_m = 2, intrinsics_k = 2,
// CPU: linalg.mmt4d {{.*}} -> tensor<3x1x8x1xf32>
func.func @two_kinds_of_f8(%a: !e4, %b: !e5, %c: tensor<17x1xf32>) -> tensor<17x1xf32> {
  %0 = linalg.matmul ins(%a, %b : !e4, !e5) outs(%c : tensor<17x1xf32>) -> tensor<17x1xf32>
  return %0 : tensor<17x1xf32>
}

// A dynamic size keeps the whole tile.
// CHECK-LABEL: @dynamic_rows
// GPU: MFMA_F32_16x16x32_F8E5M2FNUZ, intrinsics_m = 4, subgroups_m = 2, intrinsics_k = 2,
// CPU: linalg.mmt4d {{.*}} -> tensor<?x1x8x1xf32>
func.func @dynamic_rows(%a: tensor<?x3xf8E5M2FNUZ>, %b: !e5, %c: tensor<?x1xf32>) -> tensor<?x1xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<?x3xf8E5M2FNUZ>, !e5) outs(%c : tensor<?x1xf32>) -> tensor<?x1xf32>
  return %0 : tensor<?x1xf32>
}
