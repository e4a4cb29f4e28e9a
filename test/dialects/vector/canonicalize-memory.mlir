// RUN: pyopt %s --canonicalize --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: @in_bounds
// CHECK: vector.transfer_read %arg0[%c1, %c2], %arg1 {in_bounds = [true, false]} : memref<4x4xf32>
func.func @in_bounds(%m: memref<4x4xf32>, %pad: f32) -> vector<3x3xf32> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %all = vector.constant_mask [3, 3] : vector<3x3xi1>
  %0 = memref.cast %m : memref<4x4xf32> to memref<?x?xf32>
  %1 = vector.transfer_read %0[%c1, %c2], %pad, %all : memref<?x?xf32>, vector<3x3xf32>
  return %1 : vector<3x3xf32>
}

// CHECK-LABEL: @reads_past_other_writes
// CHECK-NEXT:  %[[R:.+]] = vector.transpose %arg1, [1, 0]
// CHECK-NEXT:  return %[[R]]
func.func @reads_past_other_writes(%t: tensor<4x3xf32>, %a: vector<2x3xf32>, %b: vector<2x3xf32>, %pad: f32) -> vector<3x2xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %0 = vector.transfer_write %a, %t[%c0, %c0] : vector<2x3xf32>, tensor<4x3xf32>
  %1 = vector.transfer_write %b, %0[%c2, %c0] : vector<2x3xf32>, tensor<4x3xf32>
  %2 = vector.transfer_read %1[%c0, %c0], %pad {permutation_map = affine_map<(i, j) -> (j, i)>} : tensor<4x3xf32>, vector<3x2xf32>
  return %2 : vector<3x2xf32>
}

// CHECK-LABEL: @overlapping_write_stays
// CHECK-COUNT-2: vector.transfer_write
// CHECK-NEXT:  vector.transfer_read
func.func @overlapping_write_stays(%t: tensor<4xf32>, %a: vector<2xf32>, %b: vector<2xf32>, %pad: f32) -> vector<2xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = vector.transfer_write %a, %t[%c0] : vector<2xf32>, tensor<4xf32>
  %1 = vector.transfer_write %b, %0[%c1] : vector<2xf32>, tensor<4xf32>
  %2 = vector.transfer_read %1[%c0], %pad : tensor<4xf32>, vector<2xf32>
  return %2 : vector<2xf32>
}

// CHECK-LABEL: @overwritten
// CHECK:       %[[W:.+]] = vector.transfer_write %arg2, %arg0[%c1]
// CHECK-NEXT:  vector.transfer_write %arg2, %[[W]][%c0]
// CHECK-NEXT:  return
func.func @overwritten(%t: tensor<4xf32>, %a: vector<2xf32>, %b: vector<2xf32>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = vector.transfer_write %a, %t[%c0] : vector<2xf32>, tensor<4xf32>
  %1 = vector.transfer_write %b, %0[%c1] : vector<2xf32>, tensor<4xf32>
  %2 = vector.transfer_write %b, %1[%c0] : vector<2xf32>, tensor<4xf32>
  return %2 : tensor<4xf32>
}

// CHECK-LABEL: @known_masks
// CHECK:       %[[V:.+]] = vector.load %arg0[%c0]
// CHECK-NEXT:  vector.store %arg1, %arg0[%c0]
// CHECK-NEXT:  return %[[V]], %arg1
func.func @known_masks(%m: memref<4xf32>, %a: vector<4xf32>) -> (vector<4xf32>, vector<4xf32>) {
  %c0 = arith.constant 0 : index
  %all = vector.constant_mask [4] : vector<4xi1>
  %none = vector.constant_mask [0] : vector<4xi1>
  %steps = arith.constant dense<[0, 1, 2, 3]> : vector<4xi32>
  %0 = vector.gather %m[%c0] [%steps], %all, %a : memref<4xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %1 = vector.maskedload %m[%c0], %none, %a : memref<4xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%c0], %none, %0 : memref<4xf32>, vector<4xi1>, vector<4xf32>
  vector.scatter %m[%c0] [%steps], %all, %a : memref<4xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  return %0, %1 : vector<4xf32>, vector<4xf32>
}

// CHECK-LABEL: @copies_between_tensors
// CHECK:       %[[PART:.+]] = vector.transfer_write %{{.+}}, %arg1[%c0] {in_bounds = [true]} : vector<2xf32>, tensor<4xf32>
// CHECK-NEXT:  %[[CAST:.+]] = tensor.cast %[[PART]]
// CHECK-NEXT:  return %arg0, %[[CAST]]
func.func @copies_between_tensors(%a: tensor<4xf32>, %b: tensor<4xf32>, %pad: f32) -> (tensor<4xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %0 = vector.transfer_read %a[%c0], %pad : tensor<4xf32>, vector<4xf32>
  %1 = vector.transfer_write %0, %b[%c0] : vector<4xf32>, tensor<4xf32>
  %2 = vector.transfer_read %a[%c0], %pad : tensor<4xf32>, vector<2xf32>
  %3 = tensor.cast %b : tensor<4xf32> to tensor<?xf32>
  %4 = vector.transfer_write %2, %3[%c0] : vector<2xf32>, tensor<?xf32>
  return %1, %4 : tensor<4xf32>, tensor<?xf32>
}
