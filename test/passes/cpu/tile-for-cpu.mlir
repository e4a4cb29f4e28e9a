// RUN: pyopt %s --set-encoding --materialize-encodings=target=avx2 --propagate-data-layout=sole-users \
// RUN:   --tile-for-cpu --canonicalize --verify-numerics=strict | FileCheck %s
// RUN: pyopt %s --tile-for-cpu --remarks --verify-diagnostics -o %t

// The larger operand is packed block by block. The consumer and the unpack work on one register tile.
// CHECK-LABEL: func @product
// CHECK:         linalg.pack {{.*}} inner_tiles = [6, 1]
// CHECK:         scf.for {{.*}} step %c256
// CHECK:           linalg.pack {{.*}} inner_tiles = [16, 1]
// CHECK:           linalg.fill {{.*}} -> tensor<1x1x6x16xf32>
// CHECK:           scf.for
// CHECK:             linalg.mmt4d ins({{.*}} : tensor<1x1x6x1xf32>, tensor<1x1x16x1xf32>)
// CHECK:           math.absf
// CHECK:           linalg.unpack {{.*}} -> tensor<6x16xf32>
func.func @product(%a: tensor<12x8xf32>, %b: tensor<8x512xf32>) -> tensor<12x512xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<12x512xf32>
  %fill = linalg.fill ins(%zero : f32) outs(%empty : tensor<12x512xf32>) -> tensor<12x512xf32>
  %0 = linalg.matmul ins(%a, %b : tensor<12x8xf32>, tensor<8x512xf32>) outs(%fill : tensor<12x512xf32>) -> tensor<12x512xf32>
  %1 = linalg.abs ins(%0 : tensor<12x512xf32>) outs(%empty : tensor<12x512xf32>) -> tensor<12x512xf32>
  return %1 : tensor<12x512xf32>
}

// CHECK-LABEL: func @ragged_rows
// CHECK:         linalg.negf {{.*}} -> tensor<1x16xf32>
// CHECK:         linalg.negf {{.*}} -> tensor<1x5xf32>
func.func @ragged_rows(%x: tensor<3x53xf32>) -> tensor<3x53xf32> {
  %0 = linalg.negf ins(%x : tensor<3x53xf32>) outs(%x : tensor<3x53xf32>) -> tensor<3x53xf32>
  return %0 : tensor<3x53xf32>
}

// CHECK-LABEL: func @transpose
// CHECK:         linalg.transpose ins(%{{.+}} : tensor<8x8xf32>)
func.func @transpose(%x: tensor<16x24xf32>, %out: tensor<24x16xf32>) -> tensor<24x16xf32> {
  %0 = linalg.transpose ins(%x : tensor<16x24xf32>) outs(%out : tensor<24x16xf32>) permutation = [1, 0]
  return %0 : tensor<24x16xf32>
}

// CHECK-LABEL: func @row_maxima
// CHECK:         linalg.fill {{.*}} -> tensor<1x32xf32>
// CHECK:         scf.for
// CHECK:           iterator_types = ["parallel", "parallel"]
// CHECK:         linalg.reduce {{.*}} : tensor<1x32xf32>) outs
func.func @row_maxima(%x: tensor<3x?xf32>, %out: tensor<3xf32>) -> tensor<3xf32> {
  %0 = linalg.reduce { arith.maximumf } ins(%x : tensor<3x?xf32>) outs(%out : tensor<3xf32>) dimensions = [1]
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: func @column_sums
// CHECK:         linalg.reduce {{.*}} : tensor<1x32xi32>) outs(%{{.+}} : tensor<32xi32>)
func.func @column_sums(%x: tensor<5x64xi32>, %out: tensor<64xi32>) -> tensor<64xi32> {
  %0 = linalg.reduce { arith.addi } ins(%x : tensor<5x64xi32>) outs(%out : tensor<64xi32>) dimensions = [0]
  return %0 : tensor<64xi32>
}

// CHECK-LABEL: func @bits
// CHECK-NOT:     scf.for
func.func @bits(%x: tensor<5x64xi1>, %out: tensor<5xi1>) -> tensor<5xi1> {
  // expected-remark @+1 {{it stays scalar: a row of 'i1' in memory is no vector}}
  %0 = linalg.reduce { arith.andi } ins(%x : tensor<5x64xi1>) outs(%out : tensor<5xi1>) dimensions = [1]
  return %0 : tensor<5xi1>
}

// CHECK-LABEL: func @strided_windows
// CHECK:         linalg.pooling_ncw_max {{.*}} : tensor<1x1x31xf32>, tensor<1xf32>) outs(%{{.+}} : tensor<1x1x16xf32>)
func.func @strided_windows(%x: tensor<1x2x33xf32>, %window: tensor<3xf32>, %out: tensor<1x2x16xf32>) -> tensor<1x2x16xf32> {
  %0 = linalg.pooling_ncw_max {strides = dense<2> : tensor<1xi64>}
    ins(%x, %window : tensor<1x2x33xf32>, tensor<3xf32>) outs(%out : tensor<1x2x16xf32>) -> tensor<1x2x16xf32>
  return %0 : tensor<1x2x16xf32>
}

// One bit chooses for a whole row, so it is read as a scalar.
// CHECK-LABEL: func @one_bit_for_a_row
// CHECK:         linalg.generic {{.*}} : tensor<1xi1>) outs(%{{.+}} : tensor<1x16xf32>)
func.func @one_bit_for_a_row(%flags: tensor<3xi1>, %table: tensor<48xf32>, %out: tensor<3x48xf32>) -> tensor<3x48xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%flags : tensor<3xi1>) outs(%out : tensor<3x48xf32>) {
  ^bb0(%flag: i1, %old: f32):
    %j = linalg.index 1 : index
    %new = tensor.extract %table[%j] : tensor<48xf32>
    %chosen = arith.select %flag, %new, %old : f32
    linalg.yield %chosen : f32
  } -> tensor<3x48xf32>
  return %0 : tensor<3x48xf32>
}
