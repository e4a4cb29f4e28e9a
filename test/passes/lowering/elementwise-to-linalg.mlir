// RUN: pyopt %s --convert-elementwise-to-linalg --verify-numerics=strict --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func @compare_and_select
// CHECK:         %[[EMPTY:.+]] = tensor.empty(%dim) : tensor<2x?xi1>
// CHECK:         linalg.generic {{.*}} outs(%[[EMPTY]] : tensor<2x?xi1>)
// CHECK:           arith.cmpf olt, %in, %in_0 : f32
// CHECK:         linalg.generic {indexing_maps = [affine_map<(d0, d1) -> ()>, {{.*}} outs(%arg0 : tensor<2x?xf32>)
// CHECK:           arith.select {{.*}} : f32
func.func @compare_and_select(%a: tensor<2x?xf32>, %b: tensor<2x?xf32>, %c: i1) -> (tensor<2x?xi1>, tensor<2x?xf32>) {
  %less = arith.cmpf olt, %a, %b : tensor<2x?xf32>
  %chosen = arith.select %c, %a, %b : tensor<2x?xf32>
  return %less, %chosen : tensor<2x?xi1>, tensor<2x?xf32>
}

// CHECK-LABEL: func @two_results
// CHECK:         linalg.generic
// CHECK:           arith.addui_extended %in, %in_0 : i8, i1
// CHECK:         } -> (tensor<i8>, tensor<i1>)
// CHECK-NEXT:    arith.addi {{.*}} : vector<2xi8>
func.func @two_results(%a: tensor<i8>, %v: vector<2xi8>) -> (tensor<i8>, tensor<i1>, vector<2xi8>) {
  %sum, %carry = arith.addui_extended %a, %a : tensor<i8>, tensor<i1>
  %twice = arith.addi %v, %v : vector<2xi8>
  return %sum, %carry, %twice : tensor<i8>, tensor<i1>, vector<2xi8>
}
