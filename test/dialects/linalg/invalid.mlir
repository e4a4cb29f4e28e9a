// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{expected 2 indexing maps, one for each operand, but found 1}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) { ^bb0(%a: f32, %o: f32): linalg.yield %a : f32 } -> tensor<4xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{expected indexing map #1 to take the 1 loops, but it is (d0, d1) -> (d0)}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel"]}
      ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) { ^bb0(%a: f32, %o: f32): linalg.yield %a : f32 } -> tensor<4xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{expected operand #1 to have rank 2, but its type is 'tensor<4xf32>'}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) { ^bb0(%a: f32, %o: f32): linalg.yield %a : f32 } -> tensor<4xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{unexpected symbols in indexing map #0: (d0)[s0] -> (d0 + s0)}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i)[s] -> (i + s)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) { ^bb0(%a: f32, %o: f32): linalg.yield %a : f32 } -> tensor<4xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{has no size for loop d1: expected it alone as a result of some indexing map}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i + j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
      ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) { ^bb0(%a: f32, %o: f32): linalg.yield %a : f32 } -> tensor<4xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{expected dimension 0 of operand #0 to be at least 5, but found 4}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i + 1)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) { ^bb0(%a: f32, %o: f32): linalg.yield %a : f32 } -> tensor<4xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{expected indices from 0 up, but dimension 0 of operand #0 gets -1}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (2 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) { ^bb0(%a: f32, %o: f32): linalg.yield %a : f32 } -> tensor<4xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>, %w: tensor<5xf32>) {
  // expected-error @+1 {{expected dimension 0 of operand #1 to be 4, but found 5}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%v : tensor<4xf32>) outs(%w : tensor<5xf32>) { ^bb0(%a: f32, %o: f32): linalg.yield %a : f32 } -> tensor<5xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{expected one of parallel, reduction, but got "window"}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["window"]}
      ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) { ^bb0(%a: f32, %o: f32): linalg.yield %a : f32 } -> tensor<4xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{has 1 block arguments, but 2 operand elements}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) { ^bb0(%a: f32): linalg.yield %a : f32 } -> tensor<4xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>, %n: i32) {
  // expected-error @+2 {{has type 'i32' at position 0 of its yielded values, but 'f32' in the elements of outs}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) { ^bb0(%a: f32, %o: f32): linalg.yield %n : i32 } -> tensor<4xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{has type 'tensor<?xf32>' at position 0 of its results, but 'tensor<4xf32>' in the tensors in outs}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) { ^bb0(%a: f32, %o: f32): linalg.yield %a : f32 } -> tensor<?xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{expected to have pure tensor or buffer semantics: either tensors or memrefs, and not both}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%v : tensor<4xf32>) outs(%b : memref<4xf32>) { ^bb0(%a: f32, %o: f32): linalg.yield %a : f32 }
  return
}

// -----

func.func @f(%v: tensor<4xf32>) {
  // expected-error @+2 {{expected one of the 1 loops of the enclosing op, but found 1}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) { ^bb0(%a: f32, %o: f32): %j = linalg.index 1 : index linalg.yield %a : f32 } -> tensor<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expected its parent to be a structured linalg op, but found 'func.func'}}
  %0 = linalg.index 0 : index
  return
}

// -----

func.func @f(%v: tensor<4xf32>, %w: tensor<?xf32>) {
  // expected-error @+1 {{expected each input to have the shape [4], but its type is 'tensor<?xf32>'}}
  %0 = linalg.map { math.exp } ins(%w : tensor<?xf32>) outs(%v : tensor<4xf32>)
  return
}

// -----

func.func @f(%m: tensor<4x4xf32>, %v: tensor<4xf32>) {
  // expected-error @+1 {{expected dimensions below 2 in increasing order, but found [2]}}
  %0 = linalg.reduce { arith.addf } ins(%m : tensor<4x4xf32>) outs(%v : tensor<4xf32>) dimensions = [2]
  return
}

// -----

func.func @f(%m: tensor<4x4xf32>, %v: tensor<4xf32>) {
  // expected-error @+1 {{expected each init to have the shape [], but its type is 'tensor<4xf32>'}}
  %0 = linalg.reduce { arith.addf } ins(%m : tensor<4x4xf32>) outs(%v : tensor<4xf32>) dimensions = [0, 1]
  return
}

// -----

func.func @f(%m: tensor<4x4xf32>) {
  // expected-error @+1 {{expected a permutation of 2 dimensions, but found [1, 1]}}
  %0 = linalg.transpose ins(%m : tensor<4x4xf32>) outs(%m : tensor<4x4xf32>) permutation = [1, 1]
  return
}

// -----

func.func @f(%m: tensor<2x3xf32>) {
  // expected-error @+1 {{expected the init to have the shape [3, 2], but its type is 'tensor<2x3xf32>'}}
  %0 = linalg.transpose ins(%m : tensor<2x3xf32>) outs(%m : tensor<2x3xf32>) permutation = [1, 0]
  return
}

// -----

func.func @f(%m: tensor<4x4xf32>, %v: tensor<4xf32>) {
  // expected-error @+1 {{expected distinct dimensions below 2, but found [2]}}
  %0 = linalg.broadcast ins(%v : tensor<4xf32>) outs(%m : tensor<4x4xf32>) dimensions = [2]
  return
}

// -----

func.func @f(%m: tensor<4x4xf32>, %v: tensor<1xf32>) {
  // expected-error @+1 {{expected the input to have the shape [4], but its type is 'tensor<1xf32>'}}
  %0 = linalg.broadcast ins(%v : tensor<1xf32>) outs(%m : tensor<4x4xf32>) dimensions = [0]
  return
}

// -----

func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{expected one of the 1 dimensions of the input, but found 1}}
  %0 = linalg.softmax dimension(1) ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%m: tensor<4x4xf32>, %v: tensor<4xf32>) {
  // expected-error @+1 {{expected an input and an output of one shape, but found 'tensor<4x4xf32>' and 'tensor<4xf32>'}}
  %0 = linalg.softmax dimension(0) ins(%m : tensor<4x4xf32>) outs(%v : tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{expected a scalar to fill with, but found 'tensor<4xf32>'}}
  %0 = linalg.fill ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>, %x: f64) {
  // expected-error @+1 {{expected its outs to have elements of type 'f64', but found 'f32'}}
  %0 = linalg.fill ins(%x : f64) outs(%v : tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{expected 2 ins and 1 outs, but found 1 and 1}}
  %0 = linalg.add ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%v: tensor<4xi32>) {
  // expected-error @+1 {{expected floats for 'exp', but found 'i32'}}
  %0 = linalg.exp ins(%v : tensor<4xi32>) outs(%v : tensor<4xi32>) -> tensor<4xi32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{expected 2 ins and 1 outs, but found 1 and 1}}
  %0 = linalg.elementwise kind=#linalg.elementwise_kind<mul> ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%m: tensor<4x4xf32>, %w: tensor<5x4xf32>) {
  // expected-error @+1 {{expected dimension 0 of operand #1 to be 4, but found 5}}
  %0 = linalg.matmul ins(%m, %w : tensor<4x4xf32>, tensor<5x4xf32>) outs(%m : tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @f(%m: tensor<4x4xf32>) {
  // expected-error @+1 {{expected indexing map #0 to give one of (d0, d2), (d2, d0), (d2), but found (d0, d1, d2) -> (d0, d1)}}
  %0 = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, n)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%m, %m : tensor<4x4xf32>, tensor<4x4xf32>) outs(%m : tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @f(%m: tensor<4x4xf32>) {
  // expected-error @+1 {{expected each indexing map to list distinct loops, but found (d0, d1, d2) -> (d0, d1 + d2)}}
  %0 = linalg.contract indexing_maps = [affine_map<(m, n, k) -> (m, k + n)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%m, %m : tensor<4x4xf32>, tensor<4x4xf32>) outs(%m : tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @f(%m: tensor<4x4xf32>) {
  // expected-error @+1 {{expected loop d2 to index the result or both inputs}}
  %0 = linalg.contract indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (m, n)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%m, %m : tensor<4x4xf32>, tensor<4x4xf32>) outs(%m : tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{expected dimension 0 of operand #0 to be at least 7, but found 4}}
  %0 = linalg.conv_1d ins(%v, %v : tensor<4xf32>, tensor<4xf32>) outs(%v : tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%t: tensor<?x?x?xf32>) {
  // expected-error @+1 {{expected 'strides' to be 1 dense elements of i64, but found dense<2> : tensor<2xi64>}}
  %0 = linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<2xi64>}
      ins(%t, %t : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%t : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @f(%t: tensor<?x?x?xf32>) {
  // expected-error @+1 {{expected 'strides' other than 0, but found dense<0> : vector<1xi64>}}
  %0 = linalg.conv_1d_nwc_wcf {strides = dense<0> : vector<1xi64>}
      ins(%t, %t : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%t : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>, %p: tensor<2x3xf32>) {
  // expected-error @+1 {{needs a padding_value, since 3 does not divide dimension 0 of 'tensor<4xf32>'}}
  %0 = linalg.pack %v inner_dims_pos = [0] inner_tiles = [3] into %p : tensor<4xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>, %p: tensor<3x2xf32>) {
  // expected-error @+1 {{expected the packed tensor to have the shape [2, 2], but it is 'tensor<3x2xf32>'}}
  %0 = linalg.pack %v inner_dims_pos = [0] inner_tiles = [2] into %p : tensor<4xf32> -> tensor<3x2xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>, %p: tensor<2x2xf32>) {
  // expected-error @+1 {{expected distinct dimensions of 'tensor<4xf32>' in inner_dims_pos, but found [1]}}
  %0 = linalg.pack %v inner_dims_pos = [1] inner_tiles = [2] into %p : tensor<4xf32> -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>, %p: tensor<2x0xf32>) {
  // expected-error @+1 {{invalid zero tile factor}}
  %0 = linalg.pack %v inner_dims_pos = [0] inner_tiles = [0] into %p : tensor<4xf32> -> tensor<2x0xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>, %p: tensor<2x3xf32>, %x: i32) {
  // expected-error @+1 {{expected a padding_value of type 'f32', but found 'i32'}}
  %0 = linalg.pack %v padding_value(%x : i32) inner_dims_pos = [0] inner_tiles = [3] into %p : tensor<4xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>, %p: tensor<2x2xf32>) {
  // expected-error @+1 {{expected outer_dims_perm to permute 1 dimensions, but found [1]}}
  %0 = linalg.unpack %p outer_dims_perm = [1] inner_dims_pos = [0] inner_tiles = [2] into %v : tensor<2x2xf32> -> tensor<4xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>, %p: tensor<2x2xf32>) {
  // expected-error @+1 {{expected 1 inner_tiles, one for each of inner_dims_pos, but found 2}}
  %0 = linalg.unpack %p inner_dims_pos = [0] inner_tiles = [2, 2] into %v : tensor<2x2xf32> -> tensor<4xf32>
  return
}
