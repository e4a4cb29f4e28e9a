// RUN: pyopt %s --tile="tile-sizes=4,4,4 fuse-producers=true" --pad-tiles --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s
// The bounds are still found once the slice pairs are folded.
// RUN: pyopt %s --tile="tile-sizes=4,4,4 fuse-producers=true" --canonicalize --pad-tiles --verify-numerics=strict | FileCheck %s

#id = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

// CHECK-LABEL: func @matmul
// CHECK:         linalg.fill {{.*}} -> tensor<4x4xf32>
// CHECK-COUNT-3: tensor.pad {{.*}} low[0, 0]
// CHECK:         %[[FULL:.+]] = linalg.matmul ins({{.*}} : tensor<4x4xf32>, tensor<4x4xf32>)
// CHECK-NEXT:    tensor.extract_slice %[[FULL]][0, 0] {{.*}} to tensor<?x4xf32>
func.func @matmul(%a: tensor<?x6xf32>, %b: tensor<6x8xf32>, %c: tensor<?x8xf32>, %x: f32) -> tensor<?x8xf32> {
  %init = linalg.fill ins(%x : f32) outs(%c : tensor<?x8xf32>) -> tensor<?x8xf32>
  %0 = linalg.matmul ins(%a, %b : tensor<?x6xf32>, tensor<6x8xf32>) outs(%init : tensor<?x8xf32>) -> tensor<?x8xf32>
  return %0 : tensor<?x8xf32>
}

// CHECK-LABEL: func @sum_of_exp
// CHECK:         linalg.generic {{.*}} : tensor<4x4xf32>) outs({{.*}} : tensor<4xf32>)
// CHECK:           %[[NEW:.+]] = arith.addf %out,
// CHECK-NEXT:      %[[STEP:.+]] = linalg.index 1
// CHECK-NEXT:      %[[INSIDE:.+]] = arith.cmpi ult, %[[STEP]],
// CHECK-NEXT:      arith.select %[[INSIDE]], %[[NEW]], %out
func.func @sum_of_exp(%x: tensor<5x6xf32>, %out: tensor<5xf32>) -> tensor<5xf32> {
  %0 = linalg.generic {indexing_maps = [#id, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<5x6xf32>) outs(%out : tensor<5xf32>) {
  ^bb0(%v: f32, %acc: f32):
    %exp = math.exp %v : f32
    %sum = arith.addf %acc, %exp : f32
    linalg.yield %sum : f32
  } -> tensor<5xf32>
  return %0 : tensor<5xf32>
}

// A padded window would take in real elements, so it is masked. The producer's bound follows from the window's.
// CHECK-LABEL: func @window
// CHECK:         linalg.abs {{.*}} -> tensor<7xf32>
// CHECK:         linalg.generic {{.*}} : tensor<7xf32>, tensor<4xf32>)
// CHECK:           arith.select
func.func @window(%x: tensor<10xf32>, %w: tensor<6xf32>, %out: tensor<5xf32>) -> tensor<5xf32> {
  %abs = linalg.abs ins(%x : tensor<10xf32>) outs(%x : tensor<10xf32>) -> tensor<10xf32>
  %0 = linalg.conv_1d ins(%abs, %w : tensor<10xf32>, tensor<6xf32>) outs(%out : tensor<5xf32>) -> tensor<5xf32>
  return %0 : tensor<5xf32>
}

// CHECK-LABEL: func @declined
// CHECK-NOT:     tensor.pad
func.func @declined(%x: tensor<5xi32>, %deep: tensor<1x1x1x?xi32>, %v: i32) -> (tensor<5xi32>, tensor<5xi32>, tensor<1x1x1x?xi32>) {
  %one = arith.constant 1 : i32
  // expected-remark @+1 {{may trap on the padding: arith.remsi could divide by zero}}
  %0 = linalg.map ins(%x : tensor<5xi32>) outs(%x : tensor<5xi32>) (%n: i32, %old: i32) {
    %odd = arith.ori %n, %one : i32
    %rest = arith.remsi %one, %odd : i32
    linalg.yield %rest : i32
  }
  // expected-remark @+1 {{may trap on the padding: tensor.extract could read out of bounds}}
  %1 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%x : tensor<5xi32>) {
  ^bb0(%old: i32):
    %i = linalg.index 0 : index
    %read = tensor.extract %x[%i] : tensor<5xi32>
    linalg.yield %read : i32
  } -> tensor<5xi32>
  // expected-remark @+1 {{no static bound on the extent of loop d3}}
  %2 = linalg.fill ins(%v : i32) outs(%deep : tensor<1x1x1x?xi32>) -> tensor<1x1x1x?xi32>
  return %0, %1, %2 : tensor<5xi32>, tensor<5xi32>, tensor<1x1x1x?xi32>
}
