// RUN: pyopt %s --linalg-to-cpu-pipeline --verify-numerics=strict -o %t
// RUN: FileCheck %s < %t
// RUN: FileCheck %s --check-prefix=GONE < %t
// GONE-NOT: {{tensor|linalg}}
// RUN: pyopt %s --linalg-to-cpu-pipeline=cpu=avx512 | FileCheck %s --check-prefix=AVX512
// RUN: pyopt %s --linalg-to-cpu-pipeline=cpu=neon | FileCheck %s --check-prefix=NEON

// The accumulators stay in registers until the bias is added and they are stored. The weights are packed already.
// CHECK:         memref.global {{.*}} : memref<1x2x16x1xf32>
// CHECK-LABEL:   func @linear(%arg0: memref<?x2xf32>, %arg1: memref<16xf32>) -> memref<?x16xf32>
// CHECK:           scf.for {{.*}} -> (vector<[[ROWS:[0-9]+]]x16xf32>)
// CHECK:             vector.fma
// CHECK-NOT:       vector.transfer_write
// CHECK:           arith.addf {{.*}} : vector<[[ROWS]]x16xf32>
// CHECK:           vector.transfer_write
// CHECK:           memref.dealloc
// AVX512:          -> (vector<12x16xf32>)
// NEON:            vector.fma
// INPUTS: @linear 7x2, 16
func.func @linear(%x: tensor<?x2xf32>, %bias: tensor<16xf32>) -> tensor<?x16xf32> {
  %w = arith.constant dense<[[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 8.0, 7.0, 6.0, 5.0, 4.0, 3.0, 2.0],
                             [0.5, 0.0, 1.5, 0.0, 2.5, 0.0, 3.5, 0.0, 4.5, 0.0, 5.5, 0.0, 6.5, 0.0, 7.5, 0.0]]> : tensor<2x16xf32>
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : tensor<?x2xf32>
  %empty = tensor.empty(%rows) : tensor<?x16xf32>
  %fill = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x16xf32>) -> tensor<?x16xf32>
  %0 = linalg.matmul ins(%x, %w : tensor<?x2xf32>, tensor<2x16xf32>) outs(%fill : tensor<?x16xf32>) -> tensor<?x16xf32>
  %1 = linalg.broadcast ins(%bias : tensor<16xf32>) outs(%empty : tensor<?x16xf32>) dimensions = [0]
  %2 = linalg.add ins(%0, %1 : tensor<?x16xf32>, tensor<?x16xf32>) outs(%empty : tensor<?x16xf32>) -> tensor<?x16xf32>
  return %2 : tensor<?x16xf32>
}

// A matrix that is read once is not packed.
// CHECK-LABEL: func @matrix_times_vector
// CHECK:         vector.transfer_read %arg0{{.*}} vector<32xf32>
// CHECK-NOT:     vector.transfer_write
// CHECK:         vector.fma {{.*}} : vector<32xf32>
func.func @matrix_times_vector(%a: tensor<2x64xf32>, %x: tensor<64xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %0 = linalg.matvec ins(%a, %x : tensor<2x64xf32>, tensor<64xf32>) outs(%y : tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func @convolution_and_softmax
// CHECK:         vector.fma
// CHECK-NOT:     math.exp
func.func @convolution_and_softmax(%x: tensor<1x2x6x7xf32>, %w: tensor<3x2x3x3xf32>, %out: tensor<1x3x4x5xf32>) -> tensor<1x3x4x5xf32> {
  %0 = linalg.conv_2d_nchw_fchw ins(%x, %w : tensor<1x2x6x7xf32>, tensor<3x2x3x3xf32>) outs(%out : tensor<1x3x4x5xf32>) -> tensor<1x3x4x5xf32>
  %1 = linalg.softmax dimension(3) ins(%0 : tensor<1x3x4x5xf32>) outs(%out : tensor<1x3x4x5xf32>) -> tensor<1x3x4x5xf32>
  return %1 : tensor<1x3x4x5xf32>
}
