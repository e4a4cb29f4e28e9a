// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @f(%t: tensor<4xf32>) {
  // expected-error @+1 {{operand type 'tensor<4xf32>' and result type 'tensor<5xf32>' are cast incompatible: the shapes differ}}
  %0 = tensor.cast %t : tensor<4xf32> to tensor<5xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @+1 {{expected one element type, but found 'tensor<4xf32>' and 'tensor<4xi32>'}}
  %0 = tensor.cast %t : tensor<4xf32> to tensor<4xi32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @+1 {{expected elements of one width, but found 'tensor<4xf32>' and 'tensor<4xi16>'}}
  %0 = tensor.bitcast %t : tensor<4xf32> to tensor<4xi16>
  return
}

// -----

func.func @f(%t: tensor<f32>, %i: index) {
  // expected-error @+1 {{expected a tensor with at least one dimension, but got 'tensor<f32>'}}
  %0 = tensor.dim %t, %i : tensor<f32>
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{incorrect number of dynamic sizes, has 1, expected 0}}
  %0 = tensor.empty(%n) : tensor<4xf32>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{incorrect number of dynamic sizes, has 0, expected 1}}
  %0 = tensor.splat %x : tensor<?xf32>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{expected 2 elements for 'tensor<2xf32>', but found 1}}
  %0 = tensor.from_elements %x : tensor<2xf32>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{'result' must be statically shaped tensor, but got 'tensor<?xf32>'}}
  %0 = tensor.from_elements %x : tensor<?xf32>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{has 1 block arguments, but 2 indices of the result}}
  %0 = tensor.generate { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<2x2xf32>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{has type 'index' at position 0 of its yielded values, but 'f32' in the element type}}
  %0 = tensor.generate { ^bb0(%i: index): tensor.yield %i : index } : tensor<2xf32>
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>, %i: index) {
  // expected-error @+1 {{incorrect number of indices: expected 2 for 'tensor<4x4xf32>', but found 1}}
  %0 = tensor.extract %t[%i] : tensor<4x4xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>, %x: f32) {
  // expected-error @+1 {{incorrect number of indices: expected 1 for 'tensor<4xf32>', but found 0}}
  %0 = tensor.insert %x into %t[] : tensor<4xf32>
  return
}

// -----

func.func @f(%t: tensor<2x3xf32>, %u: tensor<2x4xf32>) {
  // expected-error @+1 {{expected the inputs to have one size in dimension 1, but found [3, 4]}}
  %0 = tensor.concat dim(0) %t, %u : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%t: tensor<2xf32>) {
  // expected-error @+1 {{expected a result of shape [4], but found 'tensor<5xf32>'}}
  %0 = tensor.concat dim(0) %t, %t : (tensor<2xf32>, tensor<2xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @f(%t: tensor<2xf32>) {
  // expected-error @+1 {{expected a dimension from 0 to 0, but found 1}}
  %0 = tensor.concat dim(1) %t : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%t: tensor<2xf32>) {
  // expected-error @+1 {{expected inputs of rank 2, like the result, but found 'tensor<2xf32>'}}
  %0 = tensor.concat dim(0) %t : (tensor<2xf32>) -> tensor<2x1xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{requires at least one input}}
  %0 = tensor.concat dim(0) : () -> tensor<0xf32>
  return
}

// -----

func.func @f(%t: tensor<6xf32>) {
  // expected-error @+1 {{expected dimension 0 of the collapsed type to be 8, but it is 6}}
  %0 = tensor.expand_shape %t [[0, 1]] output_shape [2, 4] : tensor<6xf32> into tensor<2x4xf32>
  return
}

// -----

func.func @f(%t: tensor<6xf32>) {
  // expected-error @+1 {{expected 2 sizes in output_shape for 'tensor<2x3xf32>', but found 1}}
  %0 = tensor.expand_shape %t [[0, 1]] output_shape [6] : tensor<6xf32> into tensor<2x3xf32>
  return
}

// -----

func.func @f(%t: tensor<?xf32>) {
  // expected-error @+1 {{expected dimension 0 of the collapsed type to be 6, but it is ?}}
  %0 = tensor.expand_shape %t [[0, 1]] output_shape [2, 3] : tensor<?xf32> into tensor<2x3xf32>
  return
}

// -----

func.func @f(%t: tensor<2x3xf32>) {
  // expected-error @+1 {{expected the groups to list the 2 dimensions of 'tensor<2x3xf32>' in order, but found [[1, 0]]}}
  %0 = tensor.collapse_shape %t [[1, 0]] : tensor<2x3xf32> into tensor<6xf32>
  return
}

// -----

func.func @f(%t: tensor<2x3xf32>) {
  // expected-error @+1 {{expected 1 groups, one for each dimension of 'tensor<6xf32>', but found 2}}
  %0 = tensor.collapse_shape %t [[0], [1]] : tensor<2x3xf32> into tensor<6xf32>
  return
}

// -----

func.func @f(%t: tensor<6xf32>) {
  // expected-error @+1 {{expected the expanded type 'tensor<6xf32>' to have at least the rank of the collapsed 'tensor<2x3xf32>'}}
  %0 = tensor.collapse_shape %t [[0, 1]] : tensor<6xf32> into tensor<2x3xf32>
  return
}

// -----

func.func @f(%t: tensor<6xf32>, %s: tensor<1xi32>) {
  // expected-error @+1 {{expected a shape of 2 sizes for 'tensor<2x3xf32>', but found 'tensor<1xi32>'}}
  %0 = tensor.reshape %t(%s) : (tensor<6xf32>, tensor<1xi32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%t: tensor<6xf32>, %s: tensor<1xi32>) {
  // expected-error @+1 {{expected the same number of elements, but found 'tensor<6xf32>' and 'tensor<7xf32>'}}
  %0 = tensor.reshape %t(%s) : (tensor<6xf32>, tensor<1xi32>) -> tensor<7xf32>
  return
}

// -----

func.func @f(%t: tensor<8xf32>) {
  // expected-error @+1 {{slice along dimension 0 runs out-of-bounds: 8 >= 8}}
  %0 = tensor.extract_slice %t[2] [4] [2] : tensor<8xf32> to tensor<4xf32>
  return
}

// -----

func.func @f(%t: tensor<8xf32>) {
  // expected-error @+1 {{expected type to be 'tensor<4xf32>' or a rank-reduced version, but found 'tensor<?xf32>'}}
  %0 = tensor.extract_slice %t[0] [4] [1] : tensor<8xf32> to tensor<?xf32>
  return
}

// -----

func.func @f(%t: tensor<8x8xf32>) {
  // expected-error @+1 {{expected 2 offset values, got 1}}
  %0 = tensor.extract_slice %t[0] [4] [1] : tensor<8x8xf32> to tensor<4x8xf32>
  return
}

// -----

func.func @f(%t: tensor<8xf32>, %s: tensor<2xi32>) {
  // expected-error @+1 {{expected one element type, but found 'tensor<8xf32>' and 'tensor<2xi32>'}}
  %0 = tensor.insert_slice %s into %t[0] [2] [1] : tensor<2xi32> into tensor<8xf32>
  return
}

// -----

func.func @f(%t: tensor<8xf32>) {
  // expected-error @+1 {{expects its parent to be 'scf.forall.in_parallel'}}
  tensor.parallel_insert_slice %t into %t[0] [8] [1] : tensor<8xf32> into tensor<8xf32>
  return
}

// -----

func.func @f(%t: tensor<2xf32>, %x: f32) {
  // expected-error @+1 {{expected a result of shape [4], but found 'tensor<5xf32>'}}
  %0 = tensor.pad %t low[1] high[1] { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<2xf32> to tensor<5xf32>
  return
}

// -----

func.func @f(%t: tensor<2xf32>, %x: f32) {
  // expected-error @+1 {{expected 1 low paddings for 'tensor<2xf32>', but found 2}}
  %0 = tensor.pad %t low[1, 0] high[1] { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<2xf32> to tensor<4xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>, %i: tensor<3x1xindex>) {
  // expected-error @+1 {{expected some dimensions of 'tensor<4xf32>' in increasing order, but found [1]}}
  %0 = tensor.gather %t[%i] gather_dims([1]) : (tensor<4xf32>, tensor<3x1xindex>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>, %i: tensor<3x2xindex>) {
  // expected-error @+1 {{expected the last dimension of the indices to be 1, but found 'tensor<3x2xindex>'}}
  %0 = tensor.gather %t[%i] gather_dims([0]) : (tensor<4xf32>, tensor<3x2xindex>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>, %i: tensor<3x1xindex>) {
  // expected-error @+1 {{expected the slices to have type 'tensor<3x1xf32>' or 'tensor<3xf32>', but found 'tensor<4xf32>'}}
  %0 = tensor.gather %t[%i] gather_dims([0]) : (tensor<4xf32>, tensor<3x1xindex>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>, %i: tensor<4x1xindex>) {
  // expected-error @+1 {{requires 'unique' attribute to be set}}
  %0 = tensor.scatter %t into %t[%i] scatter_dims([0]) : (tensor<4xf32>, tensor<4xf32>, tensor<4x1xindex>) -> tensor<4xf32>
  return
}
