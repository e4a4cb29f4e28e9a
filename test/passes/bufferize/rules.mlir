// RUN: pyopt %s --one-shot-bufferize=bufferize-function-boundaries --verify-numerics=strict -o %t
// RUN: FileCheck %s < %t
// RUN: not grep 'tensor<' %t
// RUN: pyopt %s --one-shot-bufferize --verify-numerics=strict | FileCheck %s --check-prefix=INSIDE

// CHECK-LABEL: func @whole_tiles(%arg0: memref<4x6xf32, strided<[?, ?], offset: ?>>) -> memref<4x6xf32>
// CHECK-NOT:     memref.load
// CHECK:         memref.expand_shape
// CHECK-NEXT:    linalg.generic
// CHECK:         memref.expand_shape
// CHECK-NEXT:    linalg.generic
// INSIDE-LABEL: func @whole_tiles(%arg0: tensor<4x6xf32>) -> tensor<4x6xf32>
// INSIDE-NEXT:    bufferization.to_buffer %arg0 read_only
// INSIDE:         %[[RESULT:.+]] = bufferization.to_tensor
// INSIDE-NEXT:    return %[[RESULT]]
func.func @whole_tiles(%t: tensor<4x6xf32>) -> tensor<4x6xf32> {
  %0 = tensor.empty() : tensor<2x2x3x2xf32>
  %1 = linalg.pack %t outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [3, 2] into %0 : tensor<4x6xf32> -> tensor<2x2x3x2xf32>
  %2 = tensor.empty() : tensor<4x6xf32>
  %3 = linalg.unpack %1 inner_dims_pos = [1, 0] inner_tiles = [3, 2] into %2 : tensor<2x2x3x2xf32> -> tensor<4x6xf32>
  return %3 : tensor<4x6xf32>
}

// CHECK-LABEL: func @partial_tiles
// CHECK:         scf.if
// CHECK-NEXT:      memref.load
func.func @partial_tiles(%t: tensor<5x3xf32>, %padding: f32) -> (tensor<3x2x4xf32>, tensor<7x3xf32>) {
  %0 = tensor.empty() : tensor<3x2x4xf32>
  %1 = linalg.pack %t padding_value(%padding : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [4] into %0 : tensor<5x3xf32> -> tensor<3x2x4xf32>
  %2 = tensor.empty() : tensor<7x3xf32>
  %3 = linalg.unpack %1 outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [4] into %2 : tensor<3x2x4xf32> -> tensor<7x3xf32>
  return %1, %3 : tensor<3x2x4xf32>, tensor<7x3xf32>
}

// CHECK-LABEL: func @pads
// CHECK:         linalg.fill
// CHECK:         memref.copy
// CHECK:         linalg.index
func.func @pads(%t: tensor<?xindex>, %x: index) -> (tensor<?xindex>, tensor<?xindex>) {
  %0 = tensor.pad %t low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %x : index
  } : tensor<?xindex> to tensor<?xindex>
  %1 = tensor.pad %t low[2] high[1] {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<?xindex> to tensor<?xindex>
  return %0, %1 : tensor<?xindex>, tensor<?xindex>
}

// CHECK-LABEL: func @makers
// CHECK:         memref.reshape
func.func @makers(%t: tensor<?xindex>, %x: index) -> (tensor<?xindex>, tensor<2x2xindex>) {
  %c2 = arith.constant 2 : index
  %splat = tensor.splat %x : tensor<4xindex>
  %counted = tensor.generate {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<4xindex>
  %sum = arith.addi %splat, %counted : tensor<4xindex>
  %shape = tensor.from_elements %c2, %c2 : tensor<2xindex>
  %square = tensor.reshape %sum(%shape) : (tensor<4xindex>, tensor<2xindex>) -> tensor<2x2xindex>
  %joined = tensor.concat dim(0) %t, %sum, %t : (tensor<?xindex>, tensor<4xindex>, tensor<?xindex>) -> tensor<?xindex>
  return %joined, %square : tensor<?xindex>, tensor<2x2xindex>
}

// CHECK-LABEL: func @masked
// CHECK:         memref.copy
// CHECK-NEXT:    vector.mask %{{.+}} { vector.transfer_write {{.*}} } : vector<4xi1>{{$}}
func.func @masked(%t: tensor<4xf32>, %v: vector<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %c0 = arith.constant 0 : index
  %mask = vector.constant_mask [3] : vector<4xi1>
  %0 = vector.mask %mask { vector.transfer_write %v, %t[%c0] : vector<4xf32>, tensor<4xf32> } : vector<4xi1> -> tensor<4xf32>
  return %0, %t : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: func @recursive
func.func @recursive(%t: tensor<4xi32>, %deeper: i1) -> tensor<4xi32> {
  %c1 = arith.constant 1 : index
  %false = arith.constant false
  %0 = scf.if %deeper -> tensor<4xi32> {
    %1 = func.call @recursive(%t, %false) : (tensor<4xi32>, i1) -> tensor<4xi32>
    %2 = linalg.sub ins(%1, %t : tensor<4xi32>, tensor<4xi32>) outs(%t : tensor<4xi32>) -> tensor<4xi32>
    scf.yield %2 : tensor<4xi32>
  } else {
    %1 = linalg.mul ins(%t, %t : tensor<4xi32>, tensor<4xi32>) outs(%t : tensor<4xi32>) -> tensor<4xi32>
    scf.yield %1 : tensor<4xi32>
  }
  return %0 : tensor<4xi32>
}

// The collapse takes a copy, which must not be written back into the constant.
// CHECK-LABEL: func @put_back
// CHECK-NOT:     memref.copy %expand_shape
func.func @put_back() -> tensor<2x3xi32> {
  %t = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %0 = tensor.extract_slice %t[0, 1] [2, 2] [1, 1] : tensor<2x3xi32> to tensor<2x2xi32>
  %1 = tensor.collapse_shape %0 [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>
  %2 = tensor.expand_shape %1 [[0, 1]] output_shape [2, 2] : tensor<4xi32> into tensor<2x2xi32>
  %3 = tensor.insert_slice %2 into %t[0, 1] [2, 2] [1, 1] : tensor<2x2xi32> into tensor<2x3xi32>
  return %3 : tensor<2x3xi32>
}
