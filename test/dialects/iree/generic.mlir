// The operands stand in IREE's order.
// RUN: pyopt %s | FileCheck %s

#encoding = #iree_encoding.encoding<operand_index = 0 : i64, op_type = matmul, element_types = [f32, f32, f32]>

// CHECK: iree_encoding.unset_encoding %arg0 encoding_dims{%arg2} : {{.*}} -> tensor<?x4xf32>{%arg1}
func.func @unset(%x: tensor<?x4xf32, #encoding>, %rows: index, %m: index) -> tensor<?x4xf32> {
  %0 = "iree_encoding.unset_encoding"(%x, %rows, %m) <{operandSegmentSizes = array<i32: 1, 1, 1>}>
      : (tensor<?x4xf32, #encoding>, index, index) -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}
