// The text below is what mlir-opt prints. Both forms read back as the same text.
// RUN: grep -v '^//' %s > %t
// RUN: pyopt %s | diff %t -
// RUN: pyopt %s --mlir-print-op-generic | pyopt | diff %t -
module {
  memref.global "private" constant @table : memref<2xf32> = dense<[1.000000e+00, 2.000000e+00]> {alignment = 64 : i64}
  memref.global @scratch : memref<2xf32> = uninitialized
  memref.global @elsewhere : memref<2xf32>
  func.func @buffers(%arg0: index, %arg1: f32) {
    %alloc = memref.alloc(%arg0)[%arg0] {alignment = 16 : i64} : memref<?xf32, strided<[1], offset: ?>>
    %alloca = memref.alloca() : memref<4xf32>
    %0 = memref.get_global @table : memref<2xf32>
    %1 = memref.load %0[%arg0] {nontemporal = true} : memref<2xf32>
    memref.store %1, %alloca[%arg0] : memref<4xf32>
    %2 = memref.atomic_rmw maxnumf %arg1, %alloca[%arg0] : (f32, memref<4xf32>) -> f32
    memref.copy %alloca, %alloc : memref<4xf32> to memref<?xf32, strided<[1], offset: ?>>
    %dim = memref.dim %alloca, %arg0 : memref<4xf32>
    %3 = memref.rank %alloca : memref<4xf32>
    %intptr = memref.extract_aligned_pointer_as_index %alloca : memref<4xf32> -> index
    memref.dealloc %alloc : memref<?xf32, strided<[1], offset: ?>>
    return
  }
  func.func @views(%arg0: memref<4x6xf32>, %arg1: index, %arg2: memref<?xi8>, %arg3: memref<1xindex>) {
    %subview = memref.subview %arg0[%arg1, 1] [1, 2] [1, 2] : memref<4x6xf32> to memref<2xf32, strided<[2], offset: ?>>
    %cast = memref.cast %arg0 : memref<4x6xf32> to memref<*xf32>
    %memspacecast = memref.memory_space_cast %arg0 : memref<4x6xf32> to memref<4x6xf32, 1>
    %assume_align = memref.assume_alignment %arg0, 16 : memref<4x6xf32>
    %transpose = memref.transpose %arg0 (d0, d1) -> (d1, d0) : memref<4x6xf32> to memref<6x4xf32, strided<[1, 6]>>
    %collapse_shape = memref.collapse_shape %arg0 [[0, 1]] : memref<4x6xf32> into memref<24xf32>
    %expand_shape = memref.expand_shape %transpose [[0, 1], [2]] output_shape [2, 3, 4] : memref<6x4xf32, strided<[1, 6]>> into memref<2x3x4xf32, strided<[3, 1, 6]>>
    %reshape = memref.reshape %arg0(%arg3) : (memref<4x6xf32>, memref<1xindex>) -> memref<?xf32>
    %view = memref.view %arg2[%arg1][%arg1] : memref<?xi8> to memref<?x2xf32>
    %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %arg0 : memref<4x6xf32> -> memref<f32>, index, index, index, index, index
    %reinterpret_cast = memref.reinterpret_cast %base_buffer to offset: [2], sizes: [%arg1], strides: [3] : memref<f32> to memref<?xf32, strided<[3], offset: 2>>
    return
  }
}

