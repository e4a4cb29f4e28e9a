// RUN: pyopt %s --linalg-fold-unit-extent-dims --verify-numerics=strict | FileCheck %s
// RUN: pyopt %s --linalg-fold-unit-extent-dims=use-rank-reducing-slices --verify-numerics=strict \
// RUN:   | FileCheck %s --check-prefix=SLICES

#all = affine_map<(i, j, k) -> (i, j, k)>

// The reshapes between the two ops cancel.
// CHECK-LABEL:  func @chain
// CHECK:          tensor.collapse_shape %arg0 {{.*}} into tensor<?x3xindex>
// CHECK:          linalg.generic
// CHECK:            linalg.index 1
// CHECK-NOT:      tensor.expand_shape
// CHECK:          linalg.fill {{.*}} -> tensor<3xindex>
// CHECK:          linalg.generic {{.*}} ["reduction", "parallel"]
// CHECK:          tensor.expand_shape {{.*}} into tensor<1x3xindex>
// SLICES-LABEL: func @chain
// SLICES:         tensor.extract_slice %arg0{{.*}} to tensor<?x3xindex>
// SLICES:         tensor.insert_slice {{.*}} into tensor<1x3xindex>
func.func @chain(%x: tensor<?x1x3xindex>, %start: index) -> tensor<1x3xindex> {
  %0 = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel", "parallel"]}
      outs(%x : tensor<?x1x3xindex>) {
  ^bb0(%old: index):
    %j = linalg.index 1 : index
    %k = linalg.index 2 : index
    %sum = arith.addi %j, %k : index
    linalg.yield %sum : index
  } -> tensor<?x1x3xindex>
  %empty = tensor.empty() : tensor<1x3xindex>
  %filled = linalg.fill ins(%start : index) outs(%empty : tensor<1x3xindex>) -> tensor<1x3xindex>
  %1 = linalg.generic {indexing_maps = [#all, affine_map<(i, j, k) -> (j, k)>],
                       iterator_types = ["reduction", "parallel", "parallel"]}
      ins(%0 : tensor<?x1x3xindex>) outs(%filled : tensor<1x3xindex>) {
  ^bb0(%in: index, %total: index):
    %sum = arith.addi %in, %total : index
    linalg.yield %sum : index
  } -> tensor<1x3xindex>
  return %1 : tensor<1x3xindex>
}

// Without the window's loop, the input would have to be as long as the output.
// CHECK-LABEL: func @a_window_of_one
// CHECK:         linalg.generic {{.*}} ["parallel", "reduction"]} ins(%arg0, %arg1 : tensor<6xf32>, tensor<1xf32>)
func.func @a_window_of_one(%x: tensor<6xf32>, %w: tensor<1xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i + j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>],
                       iterator_types = ["parallel", "reduction"]}
      ins(%x, %w : tensor<6xf32>, tensor<1xf32>) outs(%y : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32, %total: f32):
    %sum = math.fma %a, %b, %total : f32
    linalg.yield %sum : f32
  } -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL:  func @buffers
// CHECK:          memref.collapse_shape %arg0 [] : memref<1x1xf32> into memref<f32>
// SLICES-LABEL: func @buffers
// SLICES:         memref.subview %arg0[0, 0] [1, 1] [1, 1]
func.func @buffers(%m: memref<1x1xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      outs(%m : memref<1x1xf32>) {
  ^bb0(%old: f32):
    %new = arith.negf %old : f32
    linalg.yield %new : f32
  }
  return
}

// CHECK-LABEL: func @slices_and_pads
// CHECK:         %[[ROW:.+]] = tensor.extract_slice {{.*}} to tensor<3xf32>
// CHECK-NEXT:    %[[PADDED:.+]] = tensor.pad %[[ROW]] low[1] high[0]
// CHECK:         tensor.insert_slice %[[PADDED]] {{.*}} tensor<4xf32> into tensor<2x4xf32>
func.func @slices_and_pads(%t: tensor<2x4xf32>, %x: f32) -> tensor<2x4xf32> {
  %row = tensor.extract_slice %t[1, 0] [1, 3] [1, 1] : tensor<2x4xf32> to tensor<1x3xf32>
  %padded = tensor.pad %row low[0, 1] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : f32
  } : tensor<1x3xf32> to tensor<1x4xf32>
  %r = tensor.insert_slice %padded into %t[0, 0] [1, 4] [1, 1] : tensor<1x4xf32> into tensor<2x4xf32>
  return %r : tensor<2x4xf32>
}
