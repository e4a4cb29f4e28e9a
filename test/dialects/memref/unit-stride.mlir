// A row with a stride of 1 has the identity layout, and so has its expansion, however that is spelled.
// RUN: pyopt %s --one-shot-bufferize | FileCheck %s

// CHECK-LABEL: func @inferred
// CHECK:         memref.expand_shape {{.*}} : memref<8xf32, strided<[1]>> into memref<2x4xf32>{{$}}
func.func @inferred(%x: f32, %i: index) -> f32 {
  %all = tensor.splat %x : tensor<16xf32>
  %half = tensor.extract_slice %all[0] [8] [1] : tensor<16xf32> to tensor<8xf32>
  %rows = tensor.expand_shape %half [[0, 1]] output_shape [2, 4] : tensor<8xf32> into tensor<2x4xf32>
  %e = tensor.extract %rows[%i, %i] : tensor<2x4xf32>
  return %e : f32
}

// CHECK-LABEL: func @spelled_out
func.func @spelled_out(%row: memref<8xf32, strided<[1]>>) -> memref<2x4xf32, strided<[4, 1]>> {
  %0 = memref.expand_shape %row [[0, 1]] output_shape [2, 4] : memref<8xf32, strided<[1]>> into memref<2x4xf32, strided<[4, 1]>>
  return %0 : memref<2x4xf32, strided<[4, 1]>>
}
