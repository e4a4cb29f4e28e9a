// RUN: pyopt %s --fold-tensor-subset-ops --remarks --verify-diagnostics --verify-numerics=strict \
// RUN:   --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func @read_and_write
// CHECK-NOT:     slice
// CHECK:         vector.transfer_read %arg0[%c2, %c1, %c3], {{.*}}(d0, d1, d2) -> (d0, d2)
// CHECK-NEXT:    vector.transfer_write %{{.+}}, %arg0[%c0, %c0, %c4] {in_bounds = [true, true]}
func.func @read_and_write(%t: tensor<4x2x8xf32>, %tile: tensor<2x4xf32>) -> tensor<4x2x8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0.0 : f32
  %slice = tensor.extract_slice %t[1, 1, 2] [3, 1, 6] [1, 1, 1] : tensor<4x2x8xf32> to tensor<3x6xf32>
  %v = vector.transfer_read %slice[%c1, %c1], %pad : tensor<3x6xf32>, vector<2x4xf32>
  %written = vector.transfer_write %v, %tile[%c0, %c0] : vector<2x4xf32>, tensor<2x4xf32>
  %r = tensor.insert_slice %written into %t[0, 0, 4] [1, 2, 4] [1, 1, 1] : tensor<2x4xf32> into tensor<4x2x8xf32>
  return %r : tensor<4x2x8xf32>
}

// A last tile that is cut short ends where the tensor does.
// CHECK-LABEL: func @ragged_tiles
// CHECK:         scf.for %[[I:.+]] = {{.*}} iter_args(%[[OUT:.+]] = %arg0)
// CHECK-NEXT:      vector.transfer_read %[[OUT]][%[[I]]]
// CHECK-NEXT:      arith.negf
// CHECK-NEXT:      vector.transfer_write %{{.+}}, %[[OUT]][%[[I]]]
func.func @ragged_tiles(%t: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %pad = arith.constant 0.0 : f32
  %n = tensor.dim %t, %c0 : tensor<?xf32>
  %r = scf.for %i = %c0 to %n step %c4 iter_args(%a = %t) -> tensor<?xf32> {
    %size = affine.min affine_map<(i)[n] -> (4, n - i)>(%i)[%n]
    %tile = tensor.extract_slice %a[%i] [%size] [1] : tensor<?xf32> to tensor<?xf32>
    %old = vector.transfer_read %tile[%c0], %pad : tensor<?xf32>, vector<4xf32>
    %new = arith.negf %old : vector<4xf32>
    %written = vector.transfer_write %new, %tile[%c0] : vector<4xf32>, tensor<?xf32>
    %next = tensor.insert_slice %written into %a[%i] [%size] [1] : tensor<?xf32> into tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// CHECK-LABEL: func @masked
// CHECK:         vector.mask %{{.+}} { vector.transfer_read %arg0[%c2]
func.func @masked(%t: tensor<8xf32>) -> (vector<4xf32>, vector<4xf32>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %pad = arith.constant 0.0 : f32
  %slice = tensor.extract_slice %t[2] [3] [1] : tensor<8xf32> to tensor<3xf32>
  %mask = vector.create_mask %c3 : vector<4xi1>
  %0 = vector.mask %mask { vector.transfer_read %slice[%c0], %pad : tensor<3xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  // expected-remark @+1 {{the vector may reach past the end of the slice}}
  %1 = vector.transfer_read %slice[%c0], %pad : tensor<3xf32>, vector<4xf32>
  return %0, %1 : vector<4xf32>, vector<4xf32>
}

// CHECK-LABEL: func @insertions
// CHECK-NEXT:    tensor.insert_slice %arg0 into %arg2[1, 2] [1, 3] [1, 1] : tensor<3xf32> into tensor<4x8xf32>
func.func @insertions(%x: tensor<3xf32>, %row: tensor<1x3xf32>, %t: tensor<4x8xf32>) -> (tensor<4x8xf32>, tensor<4x8xf32>) {
  %0 = tensor.insert_slice %x into %row[0, 0] [1, 3] [1, 1] : tensor<3xf32> into tensor<1x3xf32>
  %1 = tensor.insert_slice %0 into %t[1, 2] [1, 3] [1, 1] : tensor<1x3xf32> into tensor<4x8xf32>
  %square = tensor.extract_slice %t[0, 0] [3, 3] [1, 1] : tensor<4x8xf32> to tensor<3x3xf32>
  %2 = tensor.insert_slice %x into %square[0, 0] [1, 3] [1, 1] : tensor<3xf32> into tensor<3x3xf32>
  // expected-remark @+1 {{the earlier insertion may leave some elements of this slice as they were}}
  %3 = tensor.insert_slice %2 into %t[1, 2] [3, 3] [1, 1] : tensor<3x3xf32> into tensor<4x8xf32>
  return %1, %3 : tensor<4x8xf32>, tensor<4x8xf32>
}
