// The text below is what mlir-opt prints. Both forms read back as the same text.
// RUN: grep -v '^//' %s > %t
// RUN: pyopt %s | diff %t -
// RUN: pyopt %s --mlir-print-op-generic | pyopt | diff %t -
#map = affine_map<(d0) -> ()>
#map1 = affine_map<(d0) -> (d0)>
#map2 = affine_map<(d0, d1) -> (d1, d0)>
#map3 = affine_map<(d0, d1) -> (d1)>
#map4 = affine_map<(d0, d1) -> (d0, d1)>
#map5 = affine_map<(d0, d1, d2) -> (d2, d0)>
#map6 = affine_map<(d0, d1, d2) -> (d2)>
#map7 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map8 = affine_map<(d0, d1) -> (d0)>
#map9 = affine_map<(d0, d1, d2) -> (d0, d2)>
module {
  func.func @generic(%arg0: tensor<4xf32>, %arg1: memref<4xindex>, %arg2: f32) {
    %0:2 = linalg.generic {doc = "twice", indexing_maps = [#map, #map1, #map1], iterator_types = ["parallel"], library_call = "f"} ins(%arg2 : f32) outs(%arg0, %arg0 : tensor<4xf32>, tensor<4xf32>) attrs =  {tag} {
    ^bb0(%in: f32, %out: f32, %out_0: f32):
      linalg.yield %in, %out : f32, f32
    } -> (tensor<4xf32>, tensor<4xf32>)
    linalg.generic {indexing_maps = [#map1], iterator_types = ["reduction"]} outs(%arg1 : memref<4xindex>) {
    ^bb0(%out: index):
      %1 = linalg.index 0 : index
      linalg.yield %1 : index
    }
    return
  }
  func.func @bodies(%arg0: tensor<4x4xf32>, %arg1: tensor<4xf32>, %arg2: memref<4xf32>) {
    %mapped = linalg.map { arith.addf {fastmath = #arith.fastmath<fast>} } ins(%arg1, %arg1 : tensor<4xf32>, tensor<4xf32>) outs(%arg1 : tensor<4xf32>)
    %mapped_0 = linalg.map ins(%arg1 : tensor<4xf32>) outs(%arg1 : tensor<4xf32>) {tag}
      (%in: f32, %init: f32) {
        %0 = arith.mulf %in, %in : f32
        linalg.yield %0 : f32
      }
    linalg.map { math.exp } ins(%arg2 : memref<4xf32>) outs(%arg2 : memref<4xf32>)
    %reduced = linalg.reduce { arith.addf } ins(%arg0 : tensor<4x4xf32>) outs(%arg1 : tensor<4xf32>) dimensions = [1] 
    %reduced_1:2 = linalg.reduce ins(%arg0, %arg0 : tensor<4x4xf32>, tensor<4x4xf32>) outs(%arg1, %arg1 : tensor<4xf32>, tensor<4xf32>) dimensions = [0] 
      (%in: f32, %in_2: f32, %init: f32, %init_3: f32) {
        linalg.yield %in_2, %in : f32, f32
      }
    return
  }
  func.func @pointwise(%arg0: tensor<4x4xf32>, %arg1: tensor<4xf32>, %arg2: tensor<4xi8>, %arg3: tensor<4xi1>, %arg4: f32, %arg5: memref<?xf32>) {
    %0 = linalg.fill ins(%arg4 : f32) outs(%arg1 : tensor<4xf32>) -> tensor<4xf32>
    linalg.fill {tag} ins(%arg4 : f32) outs(%arg5 : memref<?xf32>)
    %1 = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%arg2 : tensor<4xi8>) outs(%arg1 : tensor<4xf32>) -> tensor<4xf32>
    %2 = linalg.rsqrt ins(%arg1 : tensor<4xf32>) outs(%arg1 : tensor<4xf32>) -> tensor<4xf32>
    %3 = linalg.select ins(%arg3, %1, %2 : tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) outs(%arg1 : tensor<4xf32>) -> tensor<4xf32>
    %4 = linalg.elementwise kind=#linalg.elementwise_kind<tanh> ins(%arg0 : tensor<4x4xf32>) outs(%arg0 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %5 = linalg.elementwise kind=#linalg.elementwise_kind<sub> indexing_maps = [#map2, #map3, #map4] ins(%arg0, %arg1 : tensor<4x4xf32>, tensor<4xf32>) outs(%arg0 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %transposed = linalg.transpose ins(%arg0 : tensor<4x4xf32>) outs(%arg0 : tensor<4x4xf32>) permutation = [1, 0]  {tag}
    %broadcasted = linalg.broadcast ins(%arg1 : tensor<4xf32>) outs(%arg0 : tensor<4x4xf32>) dimensions = [0] 
    %6 = linalg.softmax dimension(1) ins(%arg0 : tensor<4x4xf32>) outs(%arg0 : tensor<4x4xf32>) -> tensor<4x4xf32>
    return
  }
  func.func @products(%arg0: tensor<4x4xf32>, %arg1: tensor<4xf32>, %arg2: tensor<1x9x2xf32>, %arg3: tensor<3x2x2xf32>, %arg4: tensor<1x3x2xf32>) {
    %0 = linalg.matmul ins(%arg0, %arg0 : tensor<4x4xf32>, tensor<4x4xf32>) outs(%arg0 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %1 = linalg.matmul indexing_maps = [#map5, #map6, #map7] {tag} ins(%arg0, %arg1 : tensor<4x4xf32>, tensor<4xf32>) outs(%arg0 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %2 = linalg.contract indexing_maps = [#map2, #map3, #map8] ins(%arg0, %arg1 : tensor<4x4xf32>, tensor<4xf32>) outs(%arg1 : tensor<4xf32>) -> tensor<4xf32>
    %3 = linalg.contract indexing_maps = [#map9, #map6, #map7] ins(%arg0, %arg1 : tensor<4x4xf32>, tensor<4xf32>) outs(%arg0 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %4 = linalg.matvec ins(%arg0, %arg1 : tensor<4x4xf32>, tensor<4xf32>) outs(%arg1 : tensor<4xf32>) -> tensor<4xf32>
    %5 = linalg.conv_1d_nwc_wcf {dilations = dense<2> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg2, %arg3 : tensor<1x9x2xf32>, tensor<3x2x2xf32>) outs(%arg4 : tensor<1x3x2xf32>) -> tensor<1x3x2xf32>
    return
  }
  func.func @packing(%arg0: tensor<4x4xf32>, %arg1: tensor<2x?x?x3xf32>, %arg2: index, %arg3: f32) {
    %pack = linalg.pack %arg0 padding_value(%arg3 : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [%arg2, 3] into %arg1 : tensor<4x4xf32> -> tensor<2x?x?x3xf32>
    %unpack = linalg.unpack %pack outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [%arg2, 3] into %arg0 {tag} : tensor<2x?x?x3xf32> -> tensor<4x4xf32>
    return
  }
}

