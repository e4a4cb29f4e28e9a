// RUN: pyopt-run %s --entry scans | FileCheck %s --check-prefix=SCAN
// RUN: pyopt-run %s --entry sorts | FileCheck %s --check-prefix=SORT
// RUN: pyopt-run %s --entry scatters --input 2 | FileCheck %s --check-prefix=SCATTER
// RUN: not pyopt-run %s --entry scatters --input 3 2>&1 | FileCheck %s --check-prefix=OUTSIDE
// RUN: pyopt-run %s --entry attends | FileCheck %s --check-prefix=ATTEND

// SCAN:      = {{\[\[}}1, 3, 6], [4, 9, 15]]
// SCAN-NEXT: = [6, 15]
// SCAN-NEXT: = {{\[\[}}6, 5, 3], [15, 11, 6]]
func.func @scans() -> (tensor<2x3xi32>, tensor<2xi32>, tensor<2x3xi32>) {
  %x = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %out = tensor.empty() : tensor<2x3xi32>
  %acc = tensor.empty() : tensor<2xi32>
  %0:2 = tm_tensor.scan dimension(1) inclusive(true) ins(%x : tensor<2x3xi32>) outs(%out, %acc : tensor<2x3xi32>, tensor<2xi32>) {
  ^bb0(%total: i32, %term: i32):
    %sum = arith.addi %total, %term : i32
    tm_tensor.yield %sum : i32
  } -> tensor<2x3xi32>, tensor<2xi32>
  %1:2 = tm_tensor.scan dimension(1) inclusive(false) ins(%x : tensor<2x3xi32>) outs(%out, %0#1 : tensor<2x3xi32>, tensor<2xi32>) {
  ^bb0(%total: i32, %term: i32):
    %rest = arith.subi %total, %term : i32
    tm_tensor.yield %rest : i32
  } -> tensor<2x3xi32>, tensor<2xi32>
  return %0#0, %0#1, %1#0 : tensor<2x3xi32>, tensor<2xi32>, tensor<2x3xi32>
}

// Ties keep their order.
// SORT:      = [9, 7, 7, 7, 3, 2, 1]
// SORT-NEXT: = [4, 1, 3, 6, 0, 5, 2]
// SORT-NEXT: = [9, 7, 7]
// SORT-NEXT: = [4, 1, 3]
func.func @sorts() -> (tensor<7xi32>, tensor<7xi32>, tensor<3xi32>, tensor<3xi32>) {
  %x = arith.constant dense<[3, 7, 1, 7, 9, 2, 7]> : tensor<7xi32>
  %places = arith.constant dense<[0, 1, 2, 3, 4, 5, 6]> : tensor<7xi32>
  %low = arith.constant dense<-1> : tensor<3xi32>
  %0:2 = tm_tensor.sort dimension(0) outs(%x, %places : tensor<7xi32>, tensor<7xi32>) {
  ^bb0(%a: i32, %b: i32, %i: i32, %j: i32):
    %stay = arith.cmpi sge, %a, %b : i32
    tm_tensor.yield %stay : i1
  } -> tensor<7xi32>, tensor<7xi32>
  %1:2 = tm_tensor.topk dimension(0) ins(%x : tensor<7xi32>) outs(%low, %low : tensor<3xi32>, tensor<3xi32>) {
  ^bb0(%a: i32, %b: i32):
    %wins = arith.cmpi sgt, %a, %b : i32
    tm_tensor.yield %wins : i1
  } -> tensor<3xi32>, tensor<3xi32>
  return %0#0, %0#1, %1#0, %1#1 : tensor<7xi32>, tensor<7xi32>, tensor<3xi32>, tensor<3xi32>
}

// Rows that meet are applied in order, here to a memref.
// SCATTER: = {{\[\[}}3, 4], [0, 0], [4, 4]]
// OUTSIDE: error: tm_tensor.scatter: index 3 is out of bounds for dimension 0, of size 3
memref.global @rows : memref<3x2xi32> = dense<[[1, 2], [3, 4], [5, 6]]>
memref.global @target : memref<3x2xi32> = dense<0>
func.func @scatters(%at: i32) -> memref<3x2xi32> {
  %zero = arith.constant 0 : i32
  %listed = tensor.from_elements %at, %zero, %at : tensor<3x1xi32>
  %indices = bufferization.to_buffer %listed : tensor<3x1xi32> to memref<3x1xi32>
  %rows = memref.get_global @rows : memref<3x2xi32>
  %target = memref.get_global @target : memref<3x2xi32>
  tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false)
      ins(%rows, %indices : memref<3x2xi32>, memref<3x1xi32>) outs(%target : memref<3x2xi32>) {
  ^bb0(%update: i32, %old: i32):
    %new = arith.subi %update, %old : i32
    tm_tensor.yield %new : i32
  }
  return %target : memref<3x2xi32>
}

// Equal scores give the mean of the values that the mask lets through.
// ATTEND: = {{\[\[\[}}2.0], [4.0], [0.0]]]
func.func @attends() -> tensor<1x3x1xf32> {
  %query = arith.constant dense<1.0> : tensor<1x3x4xf32>
  %key = arith.constant dense<100.0> : tensor<1x2x4xf32>
  %value = arith.constant dense<[[[2.0], [6.0]]]> : tensor<1x2x1xf32>
  %mask = arith.constant dense<[[[true, false], [true, true], [false, false]]]> : tensor<1x3x2xi1>
  %out = tensor.empty() : tensor<1x3x1xf32>
  %0 = tm_tensor.attention ins(%query, %key, %value, %mask : tensor<1x3x4xf32>, tensor<1x2x4xf32>, tensor<1x2x1xf32>, tensor<1x3x2xi1>)
      outs(%out : tensor<1x3x1xf32>) -> tensor<1x3x1xf32>
  return %0 : tensor<1x3x1xf32>
}
