// RUN: pyopt %s --loop-invariant-subset-hoisting --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: func @a_vector_of_a_slice_leaves_two_loops
// CHECK:         %[[SLICE:.+]] = tensor.extract_slice %arg0[2] [4] [1]
// CHECK-NEXT:    %[[FIRST:.+]] = vector.transfer_read %[[SLICE]]
// CHECK-NEXT:    %[[LAST:.+]] = affine.for {{.*}} iter_args(%{{.+}} = %[[FIRST]]) -> (vector<4xf32>)
// CHECK-NEXT:      affine.for {{.*}} -> (vector<4xf32>)
// CHECK-NEXT:        arith.addf
// CHECK:         %[[WRITTEN:.+]] = vector.transfer_write %[[LAST]], %[[SLICE]]
// CHECK-NEXT:    tensor.insert_slice %[[WRITTEN]] into %arg0[2] [4] [1]
func.func @a_vector_of_a_slice_leaves_two_loops(%t: tensor<8xf32>, %v: vector<4xf32>) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %r = affine.for %i = 0 to 2 iter_args(%outer = %t) -> tensor<8xf32> {
    %s = affine.for %j = 0 to 3 iter_args(%inner = %outer) -> tensor<8xf32> {
      %slice = tensor.extract_slice %inner[2] [4] [1] : tensor<8xf32> to tensor<4xf32>
      %old = vector.transfer_read %slice[%c0], %pad : tensor<4xf32>, vector<4xf32>
      %new = arith.addf %old, %v : vector<4xf32>
      %written = vector.transfer_write %new, %slice[%c0] : vector<4xf32>, tensor<4xf32>
      %next = tensor.insert_slice %written into %inner[2] [4] [1] : tensor<4xf32> into tensor<8xf32>
      affine.yield %next : tensor<8xf32>
    }
    affine.yield %s : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}

// The loop may have no step, so the transfers may no longer promise to be in bounds.
// CHECK-LABEL: func @masked
// CHECK:         vector.mask {{.*}} vector.transfer_read %arg0[%c0], %cst : tensor<?xf32>
// CHECK-NEXT:    scf.for {{.*}} -> (vector<4xf32>)
// CHECK:         }
// CHECK-NEXT:    vector.mask {{.*}} vector.transfer_write
func.func @masked(%t: tensor<?xf32>, %v: vector<4xf32>, %steps: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0.0 : f32
  %n = tensor.dim %t, %c0 : tensor<?xf32>
  %k = tensor.dim %steps, %c0 : tensor<?xf32>
  %mask = vector.create_mask %n : vector<4xi1>
  %r = scf.for %i = %c0 to %k step %c1 iter_args(%a = %t) -> tensor<?xf32> {
    %old = vector.mask %mask { vector.transfer_read %a[%c0], %pad : tensor<?xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
    %new = vector.fma %v, %v, %old : vector<4xf32>
    %next = vector.mask %mask { vector.transfer_write %new, %a[%c0] : vector<4xf32>, tensor<?xf32> } : vector<4xi1> -> tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// CHECK-LABEL: func @a_promise_that_needs_a_step_is_dropped
// CHECK:         vector.transfer_read %arg0[%c0], %cst : tensor<?xf32>
// CHECK-NEXT:    scf.for
// CHECK:         vector.transfer_write %{{.+}}, %arg0[%c0] : vector<4xf32>
func.func @a_promise_that_needs_a_step_is_dropped(%t: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %pad = arith.constant 0.0 : f32
  %n = tensor.dim %t, %c0 : tensor<?xf32>
  %r = scf.for %i = %c3 to %n step %c3 iter_args(%a = %t) -> tensor<?xf32> {
    %old = vector.transfer_read %a[%c0], %pad {in_bounds = [true]} : tensor<?xf32>, vector<4xf32>
    %new = arith.negf %old : vector<4xf32>
    %next = vector.transfer_write %new, %a[%c0] {in_bounds = [true]} : vector<4xf32>, tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// CHECK-LABEL: func @two_parts_trade_places
// CHECK:         affine.for {{.*}} iter_args(%[[A:.+]] = %{{.+}}, %[[B:.+]] = %{{.+}}) -> (f32, f32)
// CHECK-NEXT:      affine.yield %[[B]], %[[A]]
func.func @two_parts_trade_places(%t: tensor<2xf32>) -> tensor<2xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = affine.for %i = 0 to 3 iter_args(%a = %t) -> tensor<2xf32> {
    %x = tensor.extract %a[%c0] : tensor<2xf32>
    %y = tensor.extract %a[%c1] : tensor<2xf32>
    %b = tensor.insert %y into %a[%c0] : tensor<2xf32>
    %c = tensor.insert %x into %b[%c1] : tensor<2xf32>
    affine.yield %c : tensor<2xf32>
  }
  return %r : tensor<2xf32>
}

func.func @padding_that_is_summed(%t: tensor<3xf32>) -> tensor<3xf32> {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %r = affine.for %i = 0 to 3 iter_args(%a = %t) -> tensor<3xf32> {
    // expected-remark @+1 {{some of its lanes may be padding, and the loop may use them}}
    %old = vector.transfer_read %a[%c0], %pad : tensor<3xf32>, vector<4xf32>
    %sum = vector.reduction <add>, %old : vector<4xf32> into f32
    %new = vector.broadcast %sum : f32 to vector<4xf32>
    %next = vector.transfer_write %new, %a[%c0] : vector<4xf32>, tensor<3xf32>
    affine.yield %next : tensor<3xf32>
  }
  return %r : tensor<3xf32>
}

func.func @overlap(%t: tensor<8xf32>) -> tensor<8xf32> {
  %r = affine.for %i = 0 to 3 iter_args(%a = %t) -> tensor<8xf32> {
    // expected-remark @+1 {{another part of the tensor, which may overlap this one}}
    %slice = tensor.extract_slice %a[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
    %next = tensor.insert_slice %slice into %a[3] [4] [1] : tensor<4xf32> into tensor<8xf32>
    affine.yield %next : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}

func.func @a_slice_that_may_not_exist(%t: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %n = tensor.dim %t, %c0 : tensor<?xf32>
  %r = scf.for %i = %c3 to %n step %c3 iter_args(%a = %t) -> tensor<?xf32> {
    // expected-remark @+1 {{it could be out of bounds, and the loop may not run}}
    %slice = tensor.extract_slice %a[0] [4] [1] : tensor<?xf32> to tensor<4xf32>
    %new = arith.negf %slice : tensor<4xf32>
    %next = tensor.insert_slice %new into %a[0] [4] [1] : tensor<4xf32> into tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}
