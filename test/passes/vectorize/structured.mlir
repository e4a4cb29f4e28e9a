// RUN: pyopt %s --vectorize --split-input-file --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: @product
// CHECK-NOT:   vector.transpose
// CHECK:       vector.contract {{.*}} : vector<4x6xf32>, vector<5x6xf32> into vector<4x5xf32>
// CHECK-NOT:   linalg
func.func @product(%a: tensor<4x6xf16>, %b: tensor<5x6xf16>, %c: tensor<4x5xf32>) -> tensor<4x5xf32> {
  %0 = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
    ins(%a, %b : tensor<4x6xf16>, tensor<5x6xf16>) outs(%c : tensor<4x5xf32>) -> tensor<4x5xf32>
  return %0 : tensor<4x5xf32>
}

// -----

// CHECK-LABEL: @one_step_of_a_product
// CHECK:       vector.outerproduct {{.*}} : vector<6xf32>, vector<8xf32>
func.func @one_step_of_a_product(%a: tensor<1x1x6x1xf32>, %b: tensor<1x1x8x1xf32>, %c: tensor<1x1x6x8xf32>) -> tensor<1x1x6x8xf32> {
  %0 = linalg.mmt4d ins(%a, %b : tensor<1x1x6x1xf32>, tensor<1x1x8x1xf32>) outs(%c : tensor<1x1x6x8xf32>) -> tensor<1x1x6x8xf32>
  return %0 : tensor<1x1x6x8xf32>
}

// -----

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
// CHECK-LABEL: @squares_are_no_product
// CHECK:       arith.mulf {{.*}} : vector<3x8xf32>
// CHECK:       vector.multi_reduction <add>, {{.*}} [1] : vector<3x8xf32> to vector<3xf32>
func.func @squares_are_no_product(%x: tensor<3x8xf32>, %sums: tensor<3xf32>) -> tensor<3xf32> {
  %0 = linalg.generic {indexing_maps = [#all, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<3x8xf32>) outs(%sums : tensor<3xf32>) {
  ^bb0(%e: f32, %sum: f32):
    %square = arith.mulf %e, %e : f32
    %new = arith.addf %sum, %square : f32
    linalg.yield %new : f32
  } -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: @work_for_a_row_is_done_once
// CHECK:       math.exp {{.*}} : vector<3xf32>
// CHECK:       vector.broadcast {{.*}} : vector<3x1xf32> to vector<3x8xf32>
func.func @work_for_a_row_is_done_once(%x: tensor<3x8xf32>, %scale: tensor<3xf32>) -> tensor<3x8xf32> {
  %0 = linalg.generic {indexing_maps = [#row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%scale : tensor<3xf32>) outs(%x : tensor<3x8xf32>) {
  ^bb0(%s: f32, %e: f32):
    %power = math.exp %s : f32
    %new = arith.mulf %e, %power : f32
    linalg.yield %new : f32
  } -> tensor<3x8xf32>
  return %0 : tensor<3x8xf32>
}

// CHECK-LABEL: @order_matters
// CHECK:       linalg.generic
func.func @order_matters(%x: tensor<3x8xf32>, %init: tensor<3xf32>) -> tensor<3xf32> {
  // expected-remark @+1 {{tile loop d1 by 1 to keep its order}}
  %0 = linalg.generic {indexing_maps = [#all, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<3x8xf32>) outs(%init : tensor<3xf32>) {
  ^bb0(%e: f32, %old: f32):
    %new = arith.subf %e, %old : f32
    linalg.yield %new : f32
  } -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: @booleans_move_one_by_one
// CHECK:       vector.transfer_write {{.*}} : vector<3x8x1xi1>, tensor<3x8x1xi1>
func.func @booleans_move_one_by_one(%x: tensor<3x8xf32>, %y: tensor<3x8xf32>) -> tensor<3x8xi1> {
  %empty = tensor.empty() : tensor<3x8xi1>
  %0 = linalg.map { arith.cmpf {predicate = 2 : i64} } ins(%x, %y : tensor<3x8xf32>, tensor<3x8xf32>) outs(%empty : tensor<3x8xi1>)
  return %0 : tensor<3x8xi1>
}

// -----

// CHECK-LABEL: @windows
// CHECK:       vector.shuffle {{.*}} [0, 1, 2, 2, 3, 4, 4, 5, 6] : vector<7xf32>, vector<7xf32>
// CHECK:       vector.multi_reduction <maximumf>
func.func @windows(%x: tensor<1x7x1xf32>, %window: tensor<3xf32>, %init: tensor<1x3x1xf32>) -> tensor<1x3x1xf32> {
  %0 = linalg.pooling_nwc_max {strides = dense<2> : tensor<1xi64>}
    ins(%x, %window : tensor<1x7x1xf32>, tensor<3xf32>) outs(%init : tensor<1x3x1xf32>) -> tensor<1x3x1xf32>
  return %0 : tensor<1x3x1xf32>
}

// -----

// CHECK-LABEL: @lookup
// CHECK:       vector.reduction <and>
// CHECK-NEXT:  cf.assert
// CHECK:       vector.gather {{.*}} : tensor<40xf32>, vector<3x4xindex>, vector<3x4xi1>, vector<3x4xf32>
func.func @lookup(%ids: tensor<3xindex>, %table: tensor<10x4xf32>) -> tensor<3x4xf32> {
  %rows = arith.constant 10 : index
  %empty = tensor.empty() : tensor<3x4xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<3xindex>) outs(%empty : tensor<3x4xf32>) {
  ^bb0(%id: index, %_: f32):
    %fits = arith.cmpi ult, %id, %rows : index
    cf.assert %fits, "no such row"
    %j = linalg.index 1 : index
    %e = tensor.extract %table[%id, %j] : tensor<10x4xf32>
    linalg.yield %e : f32
  } -> tensor<3x4xf32>
  return %0 : tensor<3x4xf32>
}

// CHECK-LABEL: @a_shifted_row_needs_no_gather
// CHECK:       vector.transfer_read %arg1{{.*}} : tensor<10x6xf32>, vector<4xf32>
func.func @a_shifted_row_needs_no_gather(%out: tensor<4xf32>, %table: tensor<10x6xf32>) -> tensor<4xf32> {
  %row = arith.constant 7 : index
  %0 = linalg.generic {indexing_maps = [affine_map<(j) -> (j)>], iterator_types = ["parallel"]} outs(%out : tensor<4xf32>) {
  ^bb0(%_: f32):
    %j = linalg.index 0 : index
    %at = affine.apply affine_map<(j) -> (j + 2)>(%j)
    %e = tensor.extract %table[%row, %at] : tensor<10x6xf32>
    linalg.yield %e : f32
  } -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @a_branch_masks_its_read
// CHECK:       %[[INSIDE:.+]] = arith.cmpi ult, {{.*}} : vector<8xindex>
// CHECK:       vector.gather %{{.*}} [%{{.*}}], %[[INSIDE]],
func.func @a_branch_masks_its_read(%x: tensor<5xf32>, %other: f32) -> tensor<8xf32> {
  %five = arith.constant 5 : index
  %empty = tensor.empty() : tensor<8xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%empty : tensor<8xf32>) {
  ^bb0(%_: f32):
    %i = linalg.index 0 : index
    %at = affine.apply affine_map<(i) -> (i - 2)>(%i)
    %inside = arith.cmpi ult, %at, %five : index
    %e = scf.if %inside -> f32 {
      %read = tensor.extract %x[%at] : tensor<5xf32>
      scf.yield %read : f32
    } else {
      scf.yield %other : f32
    }
    linalg.yield %e : f32
  } -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// -----

// CHECK-LABEL: @buffers
// CHECK:       vector.transfer_write {{.*}} : vector<4x2xf32>, memref<4x2xf32>
// CHECK:       linalg.transpose
func.func @buffers(%a: memref<2x4xf32>, %b: memref<4x2xf32>, %c: memref<3x3xf32>) {
  linalg.transpose ins(%a : memref<2x4xf32>) outs(%b : memref<4x2xf32>) permutation = [1, 0]
  // expected-remark @+1 {{may alias}}
  linalg.transpose ins(%c : memref<3x3xf32>) outs(%c : memref<3x3xf32>) permutation = [1, 0]
  return
}

// CHECK-LABEL: @limits
// CHECK-NOT:   vector
func.func @limits(%v: f32, %large: tensor<200x200xf32>, %unknown: tensor<?xf32>) -> (tensor<200x200xf32>, tensor<?xf32>) {
  // expected-remark @+1 {{too large: vector<200x200xf32> has more than 16384 elements}}
  %0 = linalg.fill ins(%v : f32) outs(%large : tensor<200x200xf32>) -> tensor<200x200xf32>
  // expected-remark @+1 {{no static bound on loop d0}}
  %1 = linalg.fill ins(%v : f32) outs(%unknown : tensor<?xf32>) -> tensor<?xf32>
  return %0, %1 : tensor<200x200xf32>, tensor<?xf32>
}
