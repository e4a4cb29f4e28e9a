// RUN: pyopt %s --tm-tensor-to-loops --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s

// The input may be the output, so it is copied first.
// CHECK-LABEL: func @exclusive_scan
// CHECK:         memref.copy %arg0
// CHECK:         arith.subi {{.*}} : i32
// CHECK:         memref.dealloc
// CHECK-NOT:     tm_tensor
func.func @exclusive_scan(%x: memref<3x2xi32>, %totals: memref<2xi32>) {
  tm_tensor.scan dimension(0) inclusive(false) ins(%x : memref<3x2xi32>) outs(%x, %totals : memref<3x2xi32>, memref<2xi32>) {
  ^bb0(%total: i32, %item: i32):
    %0 = arith.subi %total, %item : i32
    tm_tensor.yield %0 : i32
  }
  return
}

memref.global "private" constant @rows : memref<3x1xi32> = dense<[[2], [0], [2]]>

// CHECK-LABEL: func @scatter_twice_to_one_row
// CHECK-NOT:     tm_tensor
func.func @scatter_twice_to_one_row(%updates: memref<3x2xi32>, %target: memref<4x2xi32>) {
  %rows = memref.get_global @rows : memref<3x1xi32>
  tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false)
      ins(%updates, %rows : memref<3x2xi32>, memref<3x1xi32>) outs(%target : memref<4x2xi32>) {
  ^bb0(%update: i32, %old: i32):
    %0 = arith.subi %update, %old : i32
    tm_tensor.yield %0 : i32
  }
  return
}

// CHECK-LABEL: func @sort
// CHECK-NOT:     tm_tensor
// INPUTS: @sort 2x7, 2x7
// INPUTS: @sort 2x1, 2x1
func.func @sort(%keys: memref<2x?xf32>, %values: memref<2x?xi64>) {
  tm_tensor.sort dimension(1) outs(%keys, %values : memref<2x?xf32>, memref<2x?xi64>) {
  ^bb0(%a: f32, %b: f32, %i: i64, %j: i64):
    %0 = arith.cmpf oge, %a, %b : f32
    tm_tensor.yield %0 : i1
  }
  return
}

// CHECK-LABEL: func @top_k
// CHECK-NOT:     tm_tensor
func.func @top_k(%x: memref<5xi8>, %best: memref<2xi8>, %places: memref<2xi32>) {
  tm_tensor.topk dimension(0) ins(%x : memref<5xi8>) outs(%best, %places : memref<2xi8>, memref<2xi32>) {
  ^bb0(%a: i8, %b: i8):
    %0 = arith.cmpi sgt, %a, %b : i8
    tm_tensor.yield %0 : i1
  }
  return
}

// CHECK-LABEL: func @on_tensors
// CHECK:         tm_tensor.sort
func.func @on_tensors(%x: tensor<4xi32>) -> tensor<4xi32> {
  // expected-remark @+1 {{it works on tensors; bufferize it first}}
  %0 = tm_tensor.sort dimension(0) outs(%x : tensor<4xi32>) {
  ^bb0(%a: i32, %b: i32):
    %1 = arith.cmpi sle, %a, %b : i32
    tm_tensor.yield %1 : i1
  } -> tensor<4xi32>
  return %0 : tensor<4xi32>
}
