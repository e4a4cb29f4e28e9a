// RUN: pyopt %s --tile=tile-sizes=4,4,4 --vectorize --verify-numerics=strict | FileCheck %s --check-prefixes=CHECK,MASKS
// RUN: pyopt %s --vectorize=vector-sizes=4,4,4 --verify-numerics=strict | FileCheck %s --check-prefixes=CHECK,MASKS
// RUN: pyopt %s --vectorize="vector-sizes=4,4,4 masks=false" --verify-numerics=strict | FileCheck %s --check-prefixes=CHECK,BOUNDS

// CHECK-LABEL: @product
// MASKS:       vector.transfer_read %{{.*}}, %{{.*}}, %{{.*}} {in_bounds = [true, true]} : tensor<4x?xf32>
// BOUNDS:      vector.transfer_read {{.*}} {in_bounds = [true, false]} : tensor<4x?xf32>
// CHECK-NOT:   arith.select
// CHECK:       vector.contract {{.*}} into vector<4x4xf32>
func.func @product(%a: tensor<8x?xf32>, %b: tensor<?x7xf32>, %c: tensor<8x7xf32>) -> tensor<8x7xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<8x?xf32>, tensor<?x7xf32>) outs(%c : tensor<8x7xf32>) -> tensor<8x7xf32>
  return %0 : tensor<8x7xf32>
}

// CHECK-LABEL: @maximum
// CHECK:       arith.constant 0xFF800000 : f32
// CHECK:       arith.select
// CHECK:       vector.multi_reduction <maximumf>
func.func @maximum(%x: tensor<6x?xf32>, %init: tensor<6xf32>) -> tensor<6xf32> {
  %0 = linalg.reduce { arith.maximumf } ins(%x : tensor<6x?xf32>) outs(%init : tensor<6xf32>) dimensions = [1]
  return %0 : tensor<6xf32>
}

// CHECK-LABEL: @spare_lanes_do_not_divide_by_zero
// CHECK:       arith.select
// CHECK:       arith.divsi {{.*}} : vector<4xi32>
func.func @spare_lanes_do_not_divide_by_zero(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %0 = linalg.div ins(%a, %b : tensor<?xi32>, tensor<?xi32>) outs(%a : tensor<?xi32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// CHECK-LABEL: @convolution
// CHECK:       vector.shuffle
// CHECK:       vector.contract
func.func @convolution(%x: tensor<11xf32>, %filter: tensor<5xf32>, %init: tensor<7xf32>) -> tensor<7xf32> {
  %0 = linalg.conv_1d ins(%x, %filter : tensor<11xf32>, tensor<5xf32>) outs(%init : tensor<7xf32>) -> tensor<7xf32>
  return %0 : tensor<7xf32>
}
