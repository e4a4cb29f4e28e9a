// RUN: pyopt %s --bubble-expand-shape --verify-numerics=strict --mlir-print-local-scope -o %t
// RUN: FileCheck %s < %t
// RUN: pyopt %t --bubble-expand-shape --mlir-print-local-scope | diff %t -

// CHECK-LABEL: func @strided_slice
// CHECK-NEXT:    %[[X:.+]] = tensor.expand_shape %arg0 {{.*}} into tensor<3x2x6x10xi32>
// CHECK-NEXT:    %[[R:.+]] = tensor.extract_slice %[[X]][2, 0, 0, 1] [1, 2, 6, 4] [1, 1, 1, 2] {tag} : {{.*}} to tensor<2x6x4xi32>
// CHECK-NEXT:    return %[[R]]
func.func @strided_slice(%x: tensor<3x12x10xi32>) -> tensor<2x6x4xi32> {
  %s = tensor.extract_slice %x[2, 0, 1] [1, 12, 4] [1, 1, 2] {tag} : tensor<3x12x10xi32> to tensor<12x4xi32>
  %r = tensor.expand_shape %s [[0, 1], [2]] output_shape [2, 6, 4] : tensor<12x4xi32> into tensor<2x6x4xi32>
  return %r : tensor<2x6x4xi32>
}

// INPUTS: @dynamic_rows 5x3x4
// CHECK-LABEL: func @dynamic_rows
// CHECK:         %[[R:.+]] = tensor.extract_slice %arg0[%c1, 0, 0] [%c2, 3, 4] [1, 1, 1]
// CHECK-NEXT:    tensor.collapse_shape %[[R]] {{.*}} into tensor<?x12xi32>
func.func @dynamic_rows(%x: tensor<?x3x4xi32>) -> tensor<?x12xi32> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %flat = tensor.collapse_shape %x [[0], [1, 2]] : tensor<?x3x4xi32> into tensor<?x12xi32>
  %s = tensor.extract_slice %flat[%c1, 0] [%c2, 12] [1, 1] : tensor<?x12xi32> to tensor<?x12xi32>
  return %s : tensor<?x12xi32>
}

// INPUTS: @concat 2x4x5, 8x3
// CHECK-LABEL: func @concat
// CHECK:         %[[Y:.+]] = tensor.expand_shape %arg1 {{.*}} into tensor<2x?x3xi32>
// CHECK-NEXT:    %[[R:.+]] = tensor.concat dim(2) %arg0, %[[Y]], %arg0
// CHECK-NEXT:    tensor.collapse_shape %[[R]]
func.func @concat(%x: tensor<2x?x5xi32>, %y: tensor<?x3xi32>) -> tensor<?x13xi32> {
  %flat = tensor.collapse_shape %x [[0, 1], [2]] : tensor<2x?x5xi32> into tensor<?x5xi32>
  %r = tensor.concat dim(1) %flat, %y, %flat : (tensor<?x5xi32>, tensor<?x3xi32>, tensor<?x5xi32>) -> tensor<?x13xi32>
  return %r : tensor<?x13xi32>
}

// The padding value may be defined in the body or outside it.
// CHECK-LABEL: func @pads
// CHECK-NEXT:    %[[X:.+]] = tensor.expand_shape %arg0 {{.*}} into tensor<5x3x4xi32>
// CHECK-NEXT:    %[[FIRST:.+]] = tensor.pad %[[X]] nofold low[1, 0, 0] high[2, 0, 0]
// CHECK:           tensor.yield %arg1
// CHECK:         %[[SECOND:.+]] = tensor.pad %[[FIRST]] low[0, 0, 0] high[1, 0, 0]
// CHECK:           arith.constant 7
// CHECK:         return %[[SECOND]]
func.func @pads(%x: tensor<5x12xi32>, %value: i32) -> tensor<9x3x4xi32> {
  %first = tensor.pad %x nofold low[1, 0] high[2, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %value : i32
  } : tensor<5x12xi32> to tensor<8x12xi32>
  %second = tensor.pad %first low[0, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    %seven = arith.constant 7 : i32
    tensor.yield %seven : i32
  } : tensor<8x12xi32> to tensor<9x12xi32>
  %r = tensor.expand_shape %second [[0], [1, 2]] output_shape [9, 3, 4] : tensor<9x12xi32> into tensor<9x3x4xi32>
  return %r : tensor<9x3x4xi32>
}

// CHECK-LABEL: func @padding_that_varies
// CHECK-NEXT:    tensor.pad %arg0
// CHECK:         tensor.expand_shape
func.func @padding_that_varies(%x: tensor<5x12xindex>) -> tensor<6x3x4xindex> {
  %p = tensor.pad %x low[1, 0] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %j : index
  } : tensor<5x12xindex> to tensor<6x12xindex>
  %r = tensor.expand_shape %p [[0], [1, 2]] output_shape [6, 3, 4] : tensor<6x12xindex> into tensor<6x3x4xindex>
  return %r : tensor<6x3x4xindex>
}
