// RUN: pyopt %s --linalg-generalize-named-ops --verify-numerics=strict --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func @matmul
// CHECK-NEXT:    linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d2, d0)>, affine_map<(d0, d1, d2) -> (d2, d1)>,
// CHECK-SAME:      iterator_types = ["parallel", "parallel", "reduction"]} {{.*}} attrs = {tag}
// CHECK-NEXT:    ^bb0(%[[A:.+]]: i8, %[[B:.+]]: i8, %out: i32):
// CHECK-NEXT:      %[[X:.+]] = arith.extui %[[A]]
// CHECK-NEXT:      %[[Y:.+]] = arith.extui %[[B]]
// CHECK-NEXT:      %[[PRODUCT:.+]] = arith.muli %[[X]], %[[Y]]
// CHECK-NEXT:      arith.addi %out, %[[PRODUCT]]
func.func @matmul(%a: tensor<4x2xi8>, %b: tensor<4x3xi8>, %c: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %r = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
      {cast = #linalg.type_fn<cast_unsigned>, tag} ins(%a, %b : tensor<4x2xi8>, tensor<4x3xi8>) outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// The strides and dilations go into the map, and are no longer attributes.
// CHECK-LABEL: func @convolution
// CHECK-NEXT:    linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (d0, d1 * 2 + d3 * 3, d4)>,
// CHECK-SAME:      outs(%arg2 : tensor<1x3x4xf32>) {
func.func @convolution(%x: tensor<1x8x2xf32>, %w: tensor<2x2x4xf32>, %init: tensor<1x3x4xf32>) -> tensor<1x3x4xf32> {
  %r = linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>, dilations = dense<3> : tensor<1xi64>}
      ins(%x, %w : tensor<1x8x2xf32>, tensor<2x2x4xf32>) outs(%init : tensor<1x3x4xf32>) -> tensor<1x3x4xf32>
  return %r : tensor<1x3x4xf32>
}

// CHECK-LABEL: func public @ops_with_dimensions
// CHECK-NEXT:    linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>]
// CHECK:         linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0, d1)>]
// CHECK:         linalg.generic
// CHECK:           linalg.index 0
// CHECK:         linalg.generic {{.*}} iterator_types = ["reduction", "parallel"]
// CHECK:           arith.addi %out, %in
util.func public @ops_with_dimensions(%v: tensor<3xindex>, %m: tensor<3x3xindex>) -> tensor<3xindex> {
  %b = linalg.broadcast ins(%v : tensor<3xindex>) outs(%m : tensor<3x3xindex>) dimensions = [0]
  %t = linalg.transpose ins(%b : tensor<3x3xindex>) outs(%m : tensor<3x3xindex>) permutation = [1, 0]
  %mapped = linalg.map ins(%t : tensor<3x3xindex>) outs(%m : tensor<3x3xindex>) (%a: index, %o: index) {
    %i = linalg.index 0 : index
    %sum = arith.addi %a, %i : index
    linalg.yield %sum : index
  }
  %r = linalg.reduce { arith.addi } ins(%mapped : tensor<3x3xindex>) outs(%v : tensor<3xindex>) dimensions = [0]
  util.return %r : tensor<3xindex>
}

// CHECK-LABEL: func @buffers_in_a_region
// CHECK-NEXT:    scf.execute_region
// CHECK-NEXT:      linalg.generic {indexing_maps = [affine_map<(d0) -> ()>, {{.*}} ins(%arg0 : f32) outs(%arg1 : memref<4xf32>)
// CHECK:           linalg.generic
// CHECK:             math.exp %in
func.func @buffers_in_a_region(%value: f32, %m: memref<4xf32>) {
  scf.execute_region {
    linalg.fill ins(%value : f32) outs(%m : memref<4xf32>)
    linalg.exp ins(%m : memref<4xf32>) outs(%m : memref<4xf32>)
    scf.yield
  }
  return
}

// CHECK-LABEL: func @not_structured
// CHECK-NEXT:    linalg.softmax
// CHECK-NEXT:    linalg.pack
func.func @not_structured(%x: tensor<4xf32>, %tiles: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %s = linalg.softmax dimension(0) ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  %p = linalg.pack %s inner_dims_pos = [0] inner_tiles = [2] into %tiles : tensor<4xf32> -> tensor<2x2xf32>
  return %p : tensor<2x2xf32>
}
