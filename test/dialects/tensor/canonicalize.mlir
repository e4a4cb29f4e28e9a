// RUN: pyopt %s --canonicalize --verify-numerics=strict -o %t
// RUN: FileCheck %s < %t
// RUN: pyopt %t --canonicalize | diff %t -

// The last pair stays: only its middle type says that there are 4 rows.
// INPUTS: @casts 4x6, 4x6
// CHECK-LABEL: func @casts
// CHECK-NEXT:    %[[BITS:.+]] = tensor.bitcast %arg0 : tensor<4x6xf32> to tensor<4x6xi32>
// CHECK-NEXT:    %[[ROWS:.+]] = tensor.cast %arg1 : tensor<?x?xf32> to tensor<4x?xf32>
// CHECK-NEXT:    %[[COLUMNS:.+]] = tensor.cast %[[ROWS]] : tensor<4x?xf32> to tensor<?x6xf32>
// CHECK-NEXT:    return %arg0, %[[BITS]], %[[COLUMNS]]
func.func @casts(%t: tensor<4x6xf32>, %any: tensor<?x?xf32>) -> (tensor<4x6xf32>, tensor<4x6xi32>, tensor<?x6xf32>) {
  %0 = tensor.cast %t : tensor<4x6xf32> to tensor<*xf32>
  %1 = tensor.cast %0 : tensor<*xf32> to tensor<4x6xf32>
  %2 = tensor.bitcast %t : tensor<4x6xf32> to tensor<4x6xui32>
  %3 = tensor.bitcast %2 : tensor<4x6xui32> to tensor<4x6xi32>
  %4 = tensor.cast %any : tensor<?x?xf32> to tensor<4x?xf32>
  %5 = tensor.cast %4 : tensor<4x?xf32> to tensor<?x6xf32>
  return %1, %3, %5 : tensor<4x6xf32>, tensor<4x6xi32>, tensor<?x6xf32>
}

// CHECK-LABEL: func @sizes
// CHECK-NOT:     tensor.{{pad|concat|collapse_shape}}
// CHECK:         affine.apply
// CHECK-NOT:     tensor.{{pad|concat|collapse_shape}}
// CHECK:         return %c4, %c2,
func.func @sizes(%t: tensor<?x4xf32>, %x: f32) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %any = tensor.cast %t : tensor<?x4xf32> to tensor<*xf32>
  %columns = tensor.dim %any, %c1 : tensor<*xf32>
  %rank = tensor.rank %any : tensor<*xf32>
  %pad = tensor.pad %t low[1, 0] high[2, 0] { ^bb0(%i: index, %j: index): tensor.yield %x : f32 } : tensor<?x4xf32> to tensor<?x4xf32>
  %concat = tensor.concat dim(0) %pad, %t : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  %flat = tensor.collapse_shape %concat [[0, 1]] : tensor<?x4xf32> into tensor<?xf32>
  %count = tensor.dim %flat, %c0 : tensor<?xf32>
  return %columns, %rank, %count : index, index, index
}

// CHECK-LABEL: func @elements
// CHECK-DAG:     %[[SEVEN:.+]] = arith.constant 7 : index
// CHECK-DAG:     %[[ONE:.+]] = arith.constant 1 : index
// CHECK-NEXT:    return %arg0, %arg1, %arg1, %[[ONE]], %[[SEVEN]]
func.func @elements(%x: f32, %y: f32) -> (f32, f32, f32, index, index) {
  %c1 = arith.constant 1 : index
  %splat = tensor.splat %x : tensor<2xf32>
  %inserted = tensor.insert %y into %splat[%c1] : tensor<2xf32>
  %listed = tensor.from_elements %x, %y : tensor<2xf32>
  %counted = tensor.generate { ^bb0(%i: index): tensor.yield %i : index } : tensor<2xindex>
  %table = arith.constant dense<[5, 7]> : tensor<2xindex>
  %0 = tensor.extract %splat[%c1] : tensor<2xf32>
  %1 = tensor.extract %inserted[%c1] : tensor<2xf32>
  %2 = tensor.extract %listed[%c1] : tensor<2xf32>
  %3 = tensor.extract %counted[%c1] : tensor<2xindex>
  %4 = tensor.extract %table[%c1] : tensor<2xindex>
  return %0, %1, %2, %3, %4 : f32, f32, f32, index, index
}

// CHECK-LABEL: func @constants_go_into_types
// CHECK-NEXT:    %[[SLICE:.+]] = tensor.extract_slice %arg0[2] [2] [2] : tensor<8xf32> to tensor<2xf32>
// CHECK-NEXT:    %[[PAD:.+]] = tensor.pad %[[SLICE]] low[2] high[0]
// CHECK:         %[[SPLAT:.+]] = tensor.splat %arg1 : tensor<2xf32>
// CHECK-NEXT:    %[[CONCAT:.+]] = tensor.concat dim(0) %[[PAD]], %[[SPLAT]] : {{.*}} -> tensor<6xf32>
// CHECK-NEXT:    %[[GRID:.+]] = tensor.expand_shape %[[CONCAT]] {{.*}} into tensor<2x3xf32>
// CHECK-NEXT:    tensor.cast %[[GRID]] : tensor<2x3xf32> to tensor<?x3xf32>
func.func @constants_go_into_types(%t: tensor<8xf32>, %x: f32) -> tensor<?x3xf32> {
  %c2 = arith.constant 2 : index
  %slice = tensor.extract_slice %t[%c2] [%c2] [%c2] : tensor<8xf32> to tensor<?xf32>
  %pad = tensor.pad %slice low[%c2] high[0] { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<?xf32> to tensor<?xf32>
  %splat = tensor.splat %x[%c2] : tensor<?xf32>
  %concat = tensor.concat dim(0) %pad, %splat : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %grid = tensor.expand_shape %concat [[0, 1]] output_shape [%c2, 3] : tensor<?xf32> into tensor<?x3xf32>
  return %grid : tensor<?x3xf32>
}

// CHECK-LABEL: func @slices_that_cancel
// CHECK-NEXT:    %[[R:.+]] = tensor.insert_slice %arg2 into %arg0[1] [2] [1]
// CHECK-NEXT:    return %arg0, %arg2, %[[R]], %arg3
func.func @slices_that_cancel(%t: tensor<8xf32>, %a: tensor<2xf32>, %b: tensor<2xf32>, %any: tensor<?xf32>)
    -> (tensor<8xf32>, tensor<2xf32>, tensor<8xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %part = tensor.extract_slice %t[1] [2] [1] : tensor<8xf32> to tensor<2xf32>
  %put_back = tensor.insert_slice %part into %t[1] [2] [1] : tensor<2xf32> into tensor<8xf32>
  %first = tensor.insert_slice %a into %t[1] [2] [1] : tensor<2xf32> into tensor<8xf32>
  %second = tensor.insert_slice %b into %first[1] [2] [1] : tensor<2xf32> into tensor<8xf32>
  %read_back = tensor.extract_slice %second[1] [2] [1] : tensor<8xf32> to tensor<2xf32>
  %n = tensor.dim %any, %c0 : tensor<?xf32>
  %whole = tensor.extract_slice %any[0] [%n] [1] : tensor<?xf32> to tensor<?xf32>
  return %put_back, %read_back, %second, %whole : tensor<8xf32>, tensor<2xf32>, tensor<8xf32>, tensor<?xf32>
}

// CHECK-LABEL: func @nothing_added
// CHECK-NEXT:    tensor.pad %arg0 nofold
func.func @nothing_added(%t: tensor<4xf32>, %none: tensor<0xf32>, %x: f32) -> tensor<4xf32> {
  %0 = tensor.concat dim(0) %none, %t : (tensor<0xf32>, tensor<4xf32>) -> tensor<4xf32>
  %1 = tensor.pad %0 low[0] high[0] { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<4xf32> to tensor<4xf32>
  %2 = tensor.pad %1 nofold low[0] high[0] { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<4xf32> to tensor<4xf32>
  return %2 : tensor<4xf32>
}

// CHECK-LABEL: func @reshapes
// CHECK-NEXT:    %[[TABLE:.+]] = arith.constant dense<{{\[}}[1], [2]]> : tensor<2x1xi32>
// CHECK-NEXT:    %[[COARSE:.+]] = tensor.collapse_shape %arg0 {{.*}} into tensor<6x4xf32>
// CHECK-NEXT:    %[[SPLAT:.+]] = tensor.splat %arg1 : tensor<4xf32>
// CHECK-NEXT:    return %arg0, %[[COARSE]], %[[SPLAT]], %[[TABLE]]
func.func @reshapes(%t: tensor<2x3x4xf32>, %x: f32) -> (tensor<2x3x4xf32>, tensor<6x4xf32>, tensor<4xf32>, tensor<2x1xi32>) {
  %flat = tensor.collapse_shape %t [[0, 1, 2]] : tensor<2x3x4xf32> into tensor<24xf32>
  %coarse = tensor.expand_shape %flat [[0, 1]] output_shape [6, 4] : tensor<24xf32> into tensor<6x4xf32>
  %same = tensor.expand_shape %coarse [[0, 1], [2]] output_shape [2, 3, 4] : tensor<6x4xf32> into tensor<2x3x4xf32>
  %splat = tensor.splat %x : tensor<2x2xf32>
  %row = tensor.collapse_shape %splat [[0, 1]] : tensor<2x2xf32> into tensor<4xf32>
  %table = arith.constant dense<[1, 2]> : tensor<2xi32>
  %column = tensor.expand_shape %table [[0, 1]] output_shape [2, 1] : tensor<2xi32> into tensor<2x1xi32>
  return %same, %coarse, %row, %column : tensor<2x3x4xf32>, tensor<6x4xf32>, tensor<4xf32>, tensor<2x1xi32>
}

// The types are the same, but the shapes are not.
// INPUTS: @sizes_swapped 2x3
// CHECK-LABEL: func @sizes_swapped
// CHECK:         tensor.collapse_shape
// CHECK-NEXT:    tensor.expand_shape
func.func @sizes_swapped(%t: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %t, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %t, %c1 : tensor<?x?xf32>
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %r = tensor.expand_shape %flat [[0, 1]] output_shape [%columns, %rows] : tensor<?xf32> into tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// CHECK-LABEL: @opposite_reshapes
// CHECK:       %[[SIZE:.+]] = arith.muli %arg3, %c2
// CHECK-NEXT:  tensor.expand_shape %arg0 {{\[}}[0, 1]] output_shape [%arg2, %[[SIZE]]]
// CHECK-NEXT:  tensor.collapse_shape %arg1 {{\[}}[0], [1], [2, 3]] : tensor<2x?x?x2xf32> into tensor<2x?x?xf32>
// CHECK-NEXT:  return
// INPUTS: @opposite_reshapes 24, 2x3x4x2, 3, 4
func.func @opposite_reshapes(%a: tensor<?xf32>, %b: tensor<2x?x?x2xf32>, %m: index, %n: index) -> (tensor<?x?xf32>, tensor<2x?x?xf32>) {
  %0 = tensor.expand_shape %a [[0, 1, 2]] output_shape [%m, %n, 2] : tensor<?xf32> into tensor<?x?x2xf32>
  %1 = tensor.collapse_shape %0 [[0], [1, 2]] : tensor<?x?x2xf32> into tensor<?x?xf32>
  %2 = tensor.collapse_shape %b [[0, 1], [2, 3]] : tensor<2x?x?x2xf32> into tensor<?x?xf32>
  %size = arith.addi %n, %n : index
  %3 = tensor.expand_shape %2 [[0, 1], [2]] output_shape [2, %m, %size] : tensor<?x?xf32> into tensor<2x?x?xf32>
  return %1, %3 : tensor<?x?xf32>, tensor<2x?x?xf32>
}

// The sizes may be split in another way than before.
// CHECK-LABEL: @two_dynamic_pieces
// CHECK-NEXT:  tensor.collapse_shape
// CHECK-NEXT:  tensor.expand_shape
// INPUTS: @two_dynamic_pieces 2x3x2, 6, 2
func.func @two_dynamic_pieces(%a: tensor<?x?x2xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
  %0 = tensor.collapse_shape %a [[0, 1, 2]] : tensor<?x?x2xf32> into tensor<?xf32>
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [%m, %n] : tensor<?xf32> into tensor<?x?xf32>
  return %1 : tensor<?x?xf32>
}

// CHECK-LABEL: @reshapes_by_a_list
// CHECK:       %[[SIZE:.+]] = arith.index_cast %arg1
// CHECK-NEXT:  return %arg0, %[[SIZE]]
// INPUTS: @reshapes_by_a_list 2x3, 6
func.func @reshapes_by_a_list(%a: tensor<2x?xf32>, %count: i32) -> (tensor<2x?xf32>, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %flat = tensor.from_elements %count : tensor<1xi32>
  %0 = tensor.reshape %a(%flat) : (tensor<2x?xf32>, tensor<1xi32>) -> tensor<?xf32>
  %n = tensor.dim %a, %c1 : tensor<2x?xf32>
  %sizes = tensor.from_elements %c2, %n : tensor<2xindex>
  %1 = tensor.reshape %0(%sizes) : (tensor<?xf32>, tensor<2xindex>) -> tensor<2x?xf32>
  %2 = tensor.dim %0, %c0 : tensor<?xf32>
  return %1, %2 : tensor<2x?xf32>, index
}

// CHECK-LABEL: @one_element_of_a_cast
// CHECK:       %[[ELEMENT:.+]] = tensor.extract %arg0
// CHECK-NEXT:  arith.index_cast %[[ELEMENT]] : i32 to index
func.func @one_element_of_a_cast(%a: tensor<2xi32>) -> index {
  %c1 = arith.constant 1 : index
  %0 = arith.index_cast %a : tensor<2xi32> to tensor<2xindex>
  %1 = tensor.extract %0[%c1] : tensor<2xindex>
  return %1 : index
}

// CHECK-LABEL: @pads_in_a_row
// CHECK-NEXT:  %[[JOINED:.+]] = tensor.pad %arg0 low[1] high[5]
// CHECK:       tensor.pad %[[JOINED]] low[1] high[0]
func.func @pads_in_a_row(%a: tensor<2xf32>, %x: f32, %y: f32) -> tensor<9xf32> {
  %0 = tensor.pad %a low[1] high[2] { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<2xf32> to tensor<5xf32>
  %1 = tensor.pad %0 low[0] high[3] { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<5xf32> to tensor<8xf32>
  %2 = tensor.pad %1 low[1] high[0] { ^bb0(%i: index): tensor.yield %y : f32 } : tensor<8xf32> to tensor<9xf32>
  return %2 : tensor<9xf32>
}

// CHECK-LABEL: @insert_between_casts
// CHECK:       %[[UPDATED:.+]] = tensor.insert %arg1 into %arg0[%c1] : tensor<2xf32>
// CHECK-NEXT:  return %[[UPDATED]]
func.func @insert_between_casts(%a: tensor<2xf32>, %x: f32) -> tensor<2xf32> {
  %c1 = arith.constant 1 : index
  %0 = tensor.cast %a : tensor<2xf32> to tensor<?xf32>
  %1 = tensor.insert %x into %0[%c1] : tensor<?xf32>
  %2 = tensor.cast %1 : tensor<?xf32> to tensor<2xf32>
  return %2 : tensor<2xf32>
}
