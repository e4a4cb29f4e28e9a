// RUN: pyopt %s --tile-for-xegpu --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

// CHECK-LABEL: func @widened_product_and_its_consumer
// CHECK-NOT:     linalg.
// CHECK:         scf.forall ({{.*}}) = (0) to (40) step (32)
// CHECK:           scf.for {{.*}} -> (vector<32x16xf32>)
// CHECK:             vector.contract {{.*}} : vector<32x32xf16>, vector<32x16xf16> into vector<32x16xf32>
// CHECK:           math.exp {{.*}} : vector<32x16xf32>
// CHECK-NOT:     linalg.
func.func @widened_product_and_its_consumer(%a: tensor<40x33xf16>, %b: tensor<33x10xf16>, %c: tensor<40x10xf32>)
    -> tensor<40x10xf32> {
  %0 = tensor.empty() : tensor<40x33xf32>
  %1 = linalg.copy ins(%a : tensor<40x33xf16>) outs(%0 : tensor<40x33xf32>) -> tensor<40x33xf32>
  %2 = linalg.matmul ins(%1, %b : tensor<40x33xf32>, tensor<33x10xf16>) outs(%c : tensor<40x10xf32>) -> tensor<40x10xf32>
  %3 = linalg.exp ins(%2 : tensor<40x10xf32>) outs(%c : tensor<40x10xf32>) -> tensor<40x10xf32>
  return %3 : tensor<40x10xf32>
}

// A filled factor is read like any other, so that it is padded with zeros.
// CHECK-LABEL: func @bytes
// CHECK:         vector.contract {{.*}} : vector<8x32xi8>, vector<32x16xi8> into vector<8x16xi32>
func.func @bytes(%a: tensor<3x5xi8>, %b: tensor<5x4xi8>, %x: i8, %c: tensor<3x4xi32>) -> tensor<3x4xi32> {
  %0 = linalg.fill ins(%x : i8) outs(%b : tensor<5x4xi8>) -> tensor<5x4xi8>
  %1 = linalg.matmul ins(%a, %0 : tensor<3x5xi8>, tensor<5x4xi8>) outs(%c : tensor<3x4xi32>) -> tensor<3x4xi32>
  return %1 : tensor<3x4xi32>
}

// CHECK-LABEL: func @single_precision_is_not_rounded
// CHECK-NOT:     vector.contract
// CHECK:         arith.mulf {{.*}} : vector<8x32xf32>
func.func @single_precision_is_not_rounded(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>)
    -> tensor<?x?xf32> {
  // expected-remark @+1 {{it does not use dpas}}
  %0 = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// The lanes past the end of the row hold the neutral value, and divide by one.
// CHECK-LABEL: func @row_with_its_reduction
// CHECK:         scf.forall ({{.*}}) in (3)
// CHECK:           arith.select
// CHECK:           vector.reduction <maxsi>, {{.*}} : vector<32xi32>
// CHECK:           arith.divsi {{.*}} : vector<32xi32>
// CHECK-NOT:     {{linalg\.|scf.forall }}
func.func @row_with_its_reduction(%x: tensor<3x20xi32>, %start: tensor<3xi32>) -> tensor<3x20xi32> {
  %0 = linalg.reduce { arith.maxsi } ins(%x : tensor<3x20xi32>) outs(%start : tensor<3xi32>) dimensions = [1]
  %1 = linalg.generic {indexing_maps = [#row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%0 : tensor<3xi32>) outs(%x : tensor<3x20xi32>) {
  ^bb0(%peak: i32, %a: i32):
    %quotient = arith.divsi %peak, %a : i32
    linalg.yield %quotient : i32
  } -> tensor<3x20xi32>
  return %1 : tensor<3x20xi32>
}

// CHECK-LABEL: func @lanes_are_combined_once
// CHECK:         scf.forall
// CHECK-COUNT-2:   scf.for {{.*}} -> (vector<64xf32>)
// CHECK:           vector.reduction <add>
func.func @lanes_are_combined_once(%x: tensor<2x3x?xf32>, %start: tensor<2xf32>) -> tensor<2xf32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<2x3x?xf32>) outs(%start : tensor<2xf32>) dimensions = [1, 2]
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func @one_bit_for_each_row
// CHECK:         tensor.extract {{.*}} : tensor<4xi1>
// CHECK:         vector.reduction <or>, {{.*}} : vector<16xi1>
// CHECK:         tensor.insert
func.func @one_bit_for_each_row(%x: tensor<4x9xf32>, %start: tensor<4xi1>) -> tensor<4xi1> {
  %limit = arith.constant 0.9 : f32
  %0 = linalg.reduce ins(%x : tensor<4x9xf32>) outs(%start : tensor<4xi1>) dimensions = [1] (%a: f32, %any: i1) {
    %is_above = arith.cmpf ogt, %a, %limit : f32
    %new = arith.ori %is_above, %any : i1
    linalg.yield %new : i1
  }
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func @left_for_threads
// CHECK-NOT:     scf.forall
func.func @left_for_threads(%x: tensor<16x16xf32>, %start: tensor<16xf32>) -> (tensor<16xf32>, tensor<16xf32>) {
  // expected-remark @+1 {{lanes cannot share its reduction: it does not reduce along rows}}
  %columns = linalg.reduce { arith.addf } ins(%x : tensor<16x16xf32>) outs(%start : tensor<16xf32>) dimensions = [0]
  // expected-remark @+1 {{its steps must keep their order}}
  %ordered = linalg.reduce { arith.subf } ins(%x : tensor<16x16xf32>) outs(%start : tensor<16xf32>) dimensions = [1]
  return %columns, %ordered : tensor<16xf32>, tensor<16xf32>
}
