// RUN: pyopt %s --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map" \
// RUN:   --remarks --verify-diagnostics --verify-numerics=strict -o %t
// RUN: FileCheck %s < %t
// RUN: grep -c memref.alloc %t | grep -x 10
// RUN: grep -c memref.copy %t | grep -x 9

#id = affine_map<(d) -> (d)>
#reversed = affine_map<(d) -> (3 - d)>

// CHECK: memref.global "private" constant @__constant_4xf32 : memref<4xf32> = dense<[1.0{{.*}}]> {alignment = 64 : i64}

// CHECK-LABEL: func @last_use(
// CHECK:         memref.store %arg1, %arg0
// CHECK-NEXT:    return %arg0
func.func @last_use(%t: tensor<4xf32>, %x: f32) -> tensor<4xf32> {
  %c1 = arith.constant 1 : index
  %0 = tensor.insert %x into %t[%c1] : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func @later_read(
// CHECK:         %[[NEW:.+]] = memref.alloc
// CHECK-NEXT:    memref.copy %arg0, %[[NEW]]
// CHECK-NEXT:    memref.store %arg1, %[[NEW]]
// CHECK-NEXT:    memref.load %arg0
func.func @later_read(%t: tensor<4xf32>, %x: f32) -> (tensor<4xf32>, f32) {
  %c1 = arith.constant 1 : index
  // expected-remark-re @+1 {{copies memref<4xf32>: it writes operand #1, but 'tensor.extract' at {{[0-9:]+}} reads the old elements later}}
  %0 = tensor.insert %x into %t[%c1] : tensor<4xf32>
  %1 = tensor.extract %t[%c1] : tensor<4xf32>
  return %0, %1 : tensor<4xf32>, f32
}

// CHECK-LABEL: func @later_read_of_another_element(
func.func @later_read_of_another_element(%t: tensor<4xf32>, %x: f32) -> (tensor<4xf32>, f32) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %0 = tensor.insert %x into %t[%c1] : tensor<4xf32>
  %1 = tensor.extract %t[%c2] : tensor<4xf32>
  return %0, %1 : tensor<4xf32>, f32
}

// CHECK-LABEL: func @overwriting_needs_no_copy(
// CHECK:         memref.alloc
func.func @overwriting_needs_no_copy(%t: tensor<4xf32>, %x: f32) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  return %0, %t : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: func @only_the_same_element_may_be_overwritten(
// CHECK:         linalg.exp ins(%arg0 : memref<4xf32>) outs(%arg0 : memref<4xf32>)
// CHECK:         memref.alloc
func.func @only_the_same_element_may_be_overwritten(%t: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.exp ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  %1 = linalg.generic {indexing_maps = [#reversed, #id], iterator_types = ["parallel"]} ins(%0 : tensor<4xf32>) outs(%0 : tensor<4xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  } -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func @read_only(
// CHECK:         memref.alloc
// CHECK-NEXT:    memref.copy %arg0
// CHECK:         %[[CONSTANT:.+]] = memref.get_global
// CHECK-NEXT:    memref.alloc
// CHECK-NEXT:    memref.copy %[[CONSTANT]]
func.func @read_only(%t: tensor<4xf32> {bufferization.writable = false}, %x: f32) -> (tensor<4xf32>, tensor<4xf32>) {
  %c1 = arith.constant 1 : index
  // expected-remark @+1 {{argument #0 of the function is read-only}}
  %0 = tensor.insert %x into %t[%c1] : tensor<4xf32>
  %constant = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  // expected-remark @+1 {{it is a constant}}
  %1 = tensor.insert %x into %constant[%c1] : tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: func @only_one_branch_runs(
// CHECK:         scf.if %arg2 {
// CHECK:         return %arg0
func.func @only_one_branch_runs(%t: tensor<4xf32>, %x: f32, %c: i1) -> tensor<4xf32> {
  %c1 = arith.constant 1 : index
  %0 = scf.if %c -> tensor<4xf32> {
    %1 = tensor.insert %x into %t[%c1] : tensor<4xf32>
    scf.yield %1 : tensor<4xf32>
  } else {
    scf.yield %t : tensor<4xf32>
  }
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func @one_copy_before_a_loop(
// CHECK:         memref.alloc
// CHECK-NEXT:    memref.copy
// CHECK-NEXT:    scf.for {{.*}} step %c1 {
func.func @one_copy_before_a_loop(%t: tensor<4xf32>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  // expected-remark @+1 {{reads the old elements in each step of 'scf.for'}}
  %0 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %t) -> tensor<4xf32> {
    %x = tensor.extract %t[%i] : tensor<4xf32>
    %next = arith.addi %i, %c1 : index
    %1 = tensor.insert %x into %a[%next] : tensor<4xf32>
    scf.yield %1 : tensor<4xf32>
  }
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func @parallel_steps_share_no_scratch(
// CHECK:         scf.forall
// CHECK:           memref.alloc
// CHECK:           memref.copy
// CHECK:           memref.copy
func.func @parallel_steps_share_no_scratch(%scratch: tensor<2xindex>, %out: tensor<8xindex>) -> tensor<8xindex> {
  %c0 = arith.constant 0 : index
  %0 = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %out) -> tensor<8xindex> {
    // expected-remark @+1 {{all steps of 'scf.forall'}}
    %1 = tensor.insert %i into %scratch[%c0] : tensor<2xindex>
    scf.forall.in_parallel {
      // expected-remark @+1 {{was not computed in the slice that it goes to}}
      tensor.parallel_insert_slice %1 into %o[%i] [2] [1] : tensor<2xindex> into tensor<8xindex>
    }
  }
  return %0 : tensor<8xindex>
}

// CHECK-LABEL: func @only_a_gap_forces_a_copy(
// CHECK:         memref.collapse_shape
// CHECK:         memref.alloc
// CHECK-NEXT:    memref.copy
// CHECK-NEXT:    memref.collapse_shape
func.func @only_a_gap_forces_a_copy(%t: tensor<4x4xf32>) -> (f32, tensor<8xf32>) {
  %c5 = arith.constant 5 : index
  %rows = tensor.extract_slice %t[1, 0] [2, 4] [1, 1] : tensor<4x4xf32> to tensor<2x4xf32>
  %0 = tensor.collapse_shape %rows [[0, 1]] : tensor<2x4xf32> into tensor<8xf32>
  %columns = tensor.extract_slice %t[0, 1] [4, 2] [1, 1] : tensor<4x4xf32> to tensor<4x2xf32>
  // expected-remark @+1 {{the new shape needs a memref<4x2xf32>}}
  %1 = tensor.collapse_shape %columns [[0, 1]] : tensor<4x2xf32> into tensor<8xf32>
  %x = tensor.extract %0[%c5] : tensor<8xf32>
  return %x, %1 : f32, tensor<8xf32>
}

// CHECK-LABEL: func @a_callee_writes(
// CHECK:         memref.alloc
// CHECK-NEXT:    memref.copy
// CHECK-NEXT:    call @last_use(%alloc
// CHECK-NEXT:    call @last_use(%arg0
// CHECK-NEXT:    return %alloc, %arg0
func.func @a_callee_writes(%t: tensor<4xf32>, %x: f32, %y: f32) -> (tensor<4xf32>, tensor<4xf32>) {
  // expected-remark @+1 {{it writes operand #0, but 'func.call'}}
  %0 = call @last_use(%t, %x) : (tensor<4xf32>, f32) -> tensor<4xf32>
  %1 = call @last_use(%t, %y) : (tensor<4xf32>, f32) -> tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: func @the_buffer_changes(
// CHECK:         memref.alloc
// CHECK-NEXT:    memref.copy
func.func @the_buffer_changes(%m: memref<4xf32>, %x: f32) -> f32 {
  %c1 = arith.constant 1 : index
  // expected-remark @+1 {{may change the buffer}}
  %t = bufferization.to_tensor %m restrict : memref<4xf32> to tensor<4xf32>
  memref.store %x, %m[%c1] : memref<4xf32>
  %0 = tensor.extract %t[%c1] : tensor<4xf32>
  return %0 : f32
}
