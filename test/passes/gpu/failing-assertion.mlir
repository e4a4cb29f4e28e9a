// Many threads fail at once, and none reads out of bounds.
// RUN: pyopt %s --linalg-to-xegpu-pipeline -o %t
// RUN: not pyopt-run %t 2>&1 | FileCheck %s
// CHECK: error: {{.*}}no such row

func.func @main(%table: tensor<4xf32>) -> tensor<200xf32> {
  %c4 = arith.constant 4 : index
  %0 = tensor.empty() : tensor<200xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%0 : tensor<200xf32>) {
  ^bb0(%unused: f32):
    %i = linalg.index 0 : index
    %is_inside = arith.cmpi ult, %i, %c4 : index
    cf.assert %is_inside, "no such row"
    %element = tensor.extract %table[%i] : tensor<4xf32>
    linalg.yield %element : f32
  } -> tensor<200xf32>
  return %1 : tensor<200xf32>
}
