// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<1x3x4x16xf32>, %b: tensor<1x3x4x16xf32>, %c: tensor<1x1x4x16x4xf32>) {
  // expected-error @+1 {{unsupported kind #iree_gpu.mma_layout}}
  %0 = iree_codegen.inner_tiled ins(%a, %b) outs(%c) <
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>],
      kind = #iree_gpu.mma_layout<MFMA_F32_16x16x4_F32>,
      semantics = #iree_gpu.mma_semantics<distributed = false, opaque = false>>
      : tensor<1x3x4x16xf32>, tensor<1x3x4x16xf32> into tensor<1x1x4x16x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3x4x16xf32>, %b: tensor<1x3x4x16xf32>, %c: tensor<1x1x4x16x4xf32>) {
  // expected-error @+1 {{unsupported intrinsic WMMAR3_F32_16x16x16_F16}}
  %0 = iree_codegen.inner_tiled ins(%a, %b) outs(%c) <
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>],
      kind = #iree_gpu.data_tiled_mma_layout<intrinsic = WMMAR3_F32_16x16x16_F16>,
      semantics = #iree_gpu.mma_semantics<distributed = false, opaque = false>>
      : tensor<1x3x4x16xf32>, tensor<1x3x4x16xf32> into tensor<1x1x4x16x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3x4x16xf32>, %b: tensor<1x3x4x16xf32>, %c: tensor<1x1x4x16x4xf32>) {
  // expected-error @+1 {{unsupported field 'subgroups_k'}}
  %0 = iree_codegen.inner_tiled ins(%a, %b) outs(%c) <
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>],
      kind = #iree_gpu.data_tiled_mma_layout<intrinsic = MFMA_F32_16x16x4_F32, subgroups_k = 2>,
      semantics = #iree_gpu.mma_semantics<distributed = false, opaque = false>>
      : tensor<1x3x4x16xf32>, tensor<1x3x4x16xf32> into tensor<1x1x4x16x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3x4x16xf32>, %b: tensor<1x3x4x16xf32>, %c: tensor<1x1x4x16x4xf32>) {
  // expected-error @+1 {{unsupported semantics 'distributed = true'}}
  %0 = iree_codegen.inner_tiled ins(%a, %b) outs(%c) <
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>],
      kind = #iree_gpu.data_tiled_mma_layout<intrinsic = MFMA_F32_16x16x4_F32>,
      semantics = #iree_gpu.mma_semantics<distributed = true, opaque = false>>
      : tensor<1x3x4x16xf32>, tensor<1x3x4x16xf32> into tensor<1x1x4x16x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3x16x4xf32>, %b: tensor<1x3x4x16xf32>, %c: tensor<1x1x4x16x4xf32>) {
  // expected-error @+1 {{expected the LHS to have 2 outer dimensions and a tile of 4x16}}
  %0 = iree_codegen.inner_tiled ins(%a, %b) outs(%c) <
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>],
      kind = #iree_gpu.data_tiled_mma_layout<intrinsic = MFMA_F32_16x16x4_F32>,
      semantics = #iree_gpu.mma_semantics<distributed = false, opaque = false>>
      : tensor<1x3x16x4xf32>, tensor<1x3x4x16xf32> into tensor<1x1x4x16x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x5x4x16xf32>, %b: tensor<1x3x4x16xf32>, %c: tensor<1x1x4x16x4xf32>) {
  // expected-error @+1 {{loop 2 has size 5, but size 3 in the RHS}}
  %0 = iree_codegen.inner_tiled ins(%a, %b) outs(%c) <
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>],
      kind = #iree_gpu.data_tiled_mma_layout<intrinsic = MFMA_F32_16x16x4_F32>,
      semantics = #iree_gpu.mma_semantics<distributed = false, opaque = false>>
      : tensor<1x5x4x16xf32>, tensor<1x3x4x16xf32> into tensor<1x1x4x16x4xf32>
  return
}

// -----

func.func @f(%x: tensor<?xf32>) {
  // expected-error @+1 {{expected 1 dynamic sizes after 'tensor<?xf32>', but got 0}}
  %0 = flow.dispatch.region -> (tensor<?xf32>) {
    flow.return %x : tensor<?xf32>
  }
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{has type 'tensor<4xf32>' at position 0 of its returned values}}
  %0 = flow.dispatch.region -> (tensor<5xf32>) {
    flow.return %x : tensor<4xf32>
  }
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{expected a tensor with an encoding}}
  %0 = iree_encoding.set_encoding %x : tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<?xf32, #iree_encoding.testing<>>) {
  // expected-error @+1 {{has 1 dynamic sizes in its result type, but 0 values}}
  %0 = iree_encoding.unset_encoding %x : tensor<?xf32, #iree_encoding.testing<>> -> tensor<?xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{has 1 yielded values, but 2 indices of 'tensor<4xf32>' and mask}}
  %0 = iree_linalg_ext.map_store %x into %x {
  ^bb0(%i: index):
    iree_linalg_ext.yield %i : index
  } : tensor<4xf32> into tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expected @missing to be a util.global, but it is undefined}}
  %0 = util.global.load @missing : i32
  return
}

// -----

util.global mutable @g : i32
func.func @f() {
  // expected-error @+1 {{is marked immutable, but @g is mutable}}
  %0 = util.global.load immutable @g : i32
  return
}

// -----

util.global @g : i32
func.func @f(%n: i32) {
  // expected-error @+1 {{stores to @g, which is not mutable}}
  util.global.store %n, @g : i32
  return
}

// -----

// expected-error @+1 {{ties a result to '%y', which is not one of its arguments}}
util.func private @f(%x: i32) -> %y

// -----

// expected-error @+1 {{needs the parameter 'element_types'}}
func.func private @f(tensor<4xf32, #iree_encoding.encoding<operand_index = 0, op_type = matmul>>)
