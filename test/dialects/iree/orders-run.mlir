// A sort leaves ties as they were, under a strict comparison too. A scatter may have several leading dimensions.
// RUN: pyopt-run %s | FileCheck %s
// CHECK:      = [1, 3, 0, 2]
// CHECK-NEXT: = [4, 3, 0, 3]

!line = tensor<4xi32>
func.func @f() -> (!line, !line) {
  %keys = arith.constant dense<[5, 2, 5, 2]> : !line
  %places = arith.constant dense<[0, 1, 2, 3]> : !line
  %empty = tensor.empty() : !line
  %0:2 = iree_linalg_ext.sort dimension(0) is_stable(true) ins(%keys, %places : !line, !line) outs(%empty, %empty : !line, !line) {
  ^bb0(%a: i32, %b: i32, %i: i32, %j: i32):
    %less = arith.cmpi slt, %a, %b : i32
    iree_linalg_ext.yield %less : i1
  } -> !line, !line
  %updates = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %indices = arith.constant dense<[[3, 3], [1, 0]]> : tensor<2x2xi32>
  %zeros = arith.constant dense<0> : !line
  %1 = iree_linalg_ext.scatter dimension_map = [0] unique_indices(false)
      ins(%updates, %indices : tensor<2x2xi32>, tensor<2x2xi32>) outs(%zeros : !line) {
  ^bb0(%update: i32, %old: i32):
    %sum = arith.addi %update, %old : i32
    iree_linalg_ext.yield %sum : i32
  } -> !line
  return %0#1, %1 : !line, !line
}
