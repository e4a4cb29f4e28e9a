// RUN: pyopt %s --canonicalize --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: func @through_a_tensor
// CHECK:         %[[LAST:.+]] = vector.transfer_write %arg2, %arg0
// CHECK-NEXT:    return %arg1, %[[LAST]], %arg0
func.func @through_a_tensor(%t: tensor<6xf32>, %v: vector<4xf32>, %w: vector<4xf32>) -> (vector<4xf32>, tensor<6xf32>, tensor<6xf32>) {
  %one = arith.constant 1 : index
  %pad = arith.constant 0.0 : f32
  %first = vector.transfer_write %v, %t[%one] {in_bounds = [true]} : vector<4xf32>, tensor<6xf32>
  %read = vector.transfer_read %first[%one], %pad {in_bounds = [true]} : tensor<6xf32>, vector<4xf32>
  %second = vector.transfer_write %w, %first[%one] {in_bounds = [true]} : vector<4xf32>, tensor<6xf32>
  %own = vector.transfer_read %t[%one], %pad {in_bounds = [true]} : tensor<6xf32>, vector<4xf32>
  %same = vector.transfer_write %own, %t[%one] {in_bounds = [true]} : vector<4xf32>, tensor<6xf32>
  return %read, %second, %same : vector<4xf32>, tensor<6xf32>, tensor<6xf32>
}

// The last lane is read as padding.
// CHECK-LABEL: func @past_the_end
// CHECK:         vector.transfer_read
func.func @past_the_end(%t: tensor<4xf32>, %v: vector<4xf32>) -> vector<4xf32> {
  %one = arith.constant 1 : index
  %pad = arith.constant 0.0 : f32
  %written = vector.transfer_write %v, %t[%one] : vector<4xf32>, tensor<4xf32>
  %read = vector.transfer_read %written[%one], %pad : tensor<4xf32>, vector<4xf32>
  return %read : vector<4xf32>
}
