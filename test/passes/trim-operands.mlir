// RUN: pyopt %s --linalg-trim-operands --verify-numerics=strict --mlir-print-local-scope | FileCheck %s

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
!t = tensor<3x4xf32>

// CHECK-LABEL: func @unused_index
// CHECK:         linalg.fill
// CHECK:         linalg.generic {{.*}} outs(%{{[^ ]+}} : tensor<3xf32>)
// CHECK-NOT:     arith.select
func.func @unused_index(%x: !t, %at: tensor<3xindex>) -> tensor<3xf32> {
  %low = arith.constant dense<-9.0> : tensor<3xf32>
  %0:2 = linalg.generic {indexing_maps = [#all, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : !t) outs(%low, %at : tensor<3xf32>, tensor<3xindex>) {
  ^bb0(%a: f32, %most: f32, %place: index):
    %j = linalg.index 1 : index
    %more = arith.cmpf ogt, %a, %most : f32
    %new = arith.maximumf %a, %most : f32
    %where = arith.select %more, %j, %place : index
    linalg.yield %new, %where : f32, index
  } -> (tensor<3xf32>, tensor<3xindex>)
  return %0#0 : tensor<3xf32>
}

// The index depends on the maximum.
// CHECK-LABEL: func @unused_maximum
// CHECK:         :2 = linalg.generic
func.func @unused_maximum(%x: !t, %low: tensor<3xf32>, %at: tensor<3xindex>) -> tensor<3xindex> {
  %0:2 = linalg.generic {indexing_maps = [#all, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : !t) outs(%low, %at : tensor<3xf32>, tensor<3xindex>) {
  ^bb0(%a: f32, %most: f32, %place: index):
    %j = linalg.index 1 : index
    %more = arith.cmpf ogt, %a, %most : f32
    %new = arith.maximumf %a, %most : f32
    %where = arith.select %more, %j, %place : index
    linalg.yield %new, %where : f32, index
  } -> (tensor<3xf32>, tensor<3xindex>)
  return %0#1 : tensor<3xindex>
}

// CHECK-LABEL: func @splat_input_and_unread_init
// CHECK:         %[[EMPTY:.+]] = tensor.empty
// CHECK:         ins(%arg0 : tensor<3x4xf32>) outs(%[[EMPTY]] :
func.func @splat_input_and_unread_init(%x: !t) -> !t {
  %two = arith.constant dense<2.0> : !t
  %0 = linalg.generic {indexing_maps = [#all, #all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %two : !t, !t) outs(%x : !t) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !t
  return %0 : !t
}

// Only the first read is of a dimension as long as its loop.
// CHECK-LABEL: func @extracts
// CHECK:         affine_map<(d0, d1) -> (0, d1)>{{.*}} ins(%arg0 : tensor<1x4xf32>)
// CHECK:         tensor.extract %arg1
func.func @extracts(%x: tensor<1x4xf32>, %y: tensor<5xf32>, %out: !t) -> !t {
  %zero = arith.constant 0 : index
  %0 = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]} outs(%out : !t) {
  ^bb0(%old: f32):
    %j = linalg.index 1 : index
    %a = tensor.extract %x[%zero, %j] : tensor<1x4xf32>
    %b = tensor.extract %y[%j] : tensor<5xf32>
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> !t
  return %0 : !t
}
