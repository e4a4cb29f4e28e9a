// The text below is what mlir-opt prints. Both forms read back as the same text.
// RUN: grep -v '^//' %s > %t
// RUN: pyopt %s | diff %t -
// RUN: pyopt %s --mlir-print-op-generic | pyopt | diff %t -
module {
  func.func @making(%arg0: index, %arg1: f32) {
    %0 = tensor.empty(%arg0) {tag} : tensor<?x4xf32, "encoded">
    %splat = tensor.splat %arg1[%arg0] : tensor<2x?xf32>
    %splat_0 = tensor.splat %arg1 : tensor<f32>
    %from_elements = tensor.from_elements %arg1, %arg1 : tensor<2x1xf32>
    %from_elements_1 = tensor.from_elements  : tensor<0xf32>
    %generated = tensor.generate %arg0 {
    ^bb0(%arg2: index, %arg3: index):
      tensor.yield %arg3 : index
    } {tag} : tensor<?x3xindex>
    return
  }
  func.func @elements(%arg0: tensor<?x4xf32>, %arg1: tensor<f32>, %arg2: index) {
    %cast = tensor.cast %arg0 : tensor<?x4xf32> to tensor<*xf32>
    %0 = tensor.bitcast %arg0 : tensor<?x4xf32> to tensor<?x4xui32>
    %dim = tensor.dim {tag} %cast, %arg2 : tensor<*xf32>
    %rank = tensor.rank %cast : tensor<*xf32>
    %extracted = tensor.extract %arg0[%arg2, %dim] : tensor<?x4xf32>
    %inserted = tensor.insert %extracted into %arg1[] : tensor<f32>
    return
  }
  func.func @reshapes(%arg0: tensor<?x4xf32>, %arg1: tensor<f32>, %arg2: index, %arg3: tensor<?xi32>) {
    %expanded = tensor.expand_shape %arg0 [[0, 1], [2]] output_shape [%arg2, 2, 4] : tensor<?x4xf32> into tensor<?x2x4xf32>
    %collapsed = tensor.collapse_shape %expanded [[0], [1, 2]] {tag} : tensor<?x2x4xf32> into tensor<?x8xf32>
    %expanded_0 = tensor.expand_shape %arg1 [] output_shape [1, 1] : tensor<f32> into tensor<1x1xf32>
    %collapsed_1 = tensor.collapse_shape %expanded_0 [] : tensor<1x1xf32> into tensor<f32>
    %reshape = tensor.reshape %arg0(%arg3) : (tensor<?x4xf32>, tensor<?xi32>) -> tensor<*xf32>
    return
  }
  func.func @slices(%arg0: tensor<?x4xf32>, %arg1: index, %arg2: f32) {
    %extracted_slice = tensor.extract_slice %arg0[%arg1, 1] [%arg1, 1] [2, %arg1] : tensor<?x4xf32> to tensor<?xf32>
    %inserted_slice = tensor.insert_slice %extracted_slice into %arg0[0, %arg1] [%arg1, 1] [1, 1] {tag} : tensor<?xf32> into tensor<?x4xf32>
    %padded = tensor.pad %arg0 nofold low[%arg1, 1] high[0, 2] {
    ^bb0(%arg3: index, %arg4: index):
      tensor.yield %arg2 : f32
    } {tag} : tensor<?x4xf32> to tensor<9x7xf32>
    %concat = tensor.concat dim(1) %arg0, %padded : (tensor<?x4xf32>, tensor<9x7xf32>) -> tensor<9x11xf32>
    %0 = scf.forall (%arg3) in (4) shared_outs(%arg4 = %arg0) -> (tensor<?x4xf32>) {
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %extracted_slice into %arg4[0, %arg3] [%arg1, 1] [1, 1] : tensor<?xf32> into tensor<?x4xf32>
      }
    }
    return
  }
  func.func @coordinates(%arg0: tensor<5x4xf32>, %arg1: tensor<3x1xindex>) {
    %gather = tensor.gather %arg0[%arg1] gather_dims([0]) : (tensor<5x4xf32>, tensor<3x1xindex>) -> tensor<3x4xf32>
    %gather_0 = tensor.gather %arg0[%arg1] gather_dims([1]) unique : (tensor<5x4xf32>, tensor<3x1xindex>) -> tensor<3x5x1xf32>
    %scatter = tensor.scatter %gather into %arg0[%arg1] scatter_dims([0]) unique : (tensor<3x4xf32>, tensor<5x4xf32>, tensor<3x1xindex>) -> tensor<5x4xf32>
    return
  }
}

