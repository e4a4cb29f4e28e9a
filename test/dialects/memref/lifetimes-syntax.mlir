// The text below is what mlir-opt prints. Both forms read back as the same text.
// RUN: grep -v '^//' %s > %t
// RUN: pyopt %s | diff %t -
// RUN: pyopt %s --mlir-print-op-generic | pyopt | diff %t -
module {
  func.func @f(%arg0: memref<4xf32>, %arg1: memref<?xf32>, %arg2: index, %arg3: i1) {
    %0 = memref.realloc %arg0 : memref<4xf32> to memref<8xf32>
    %1 = memref.realloc %arg1(%arg2) {alignment = 16 : i64} : memref<?xf32> to memref<?xf32>
    memref.alloca_scope  {
      %alloca = memref.alloca() : memref<f32>
    } {note}
    %2 = memref.alloca_scope  -> (index) {
      memref.alloca_scope.return %arg2 : index
    }
    bufferization.dealloc (%arg0, %arg1 : memref<4xf32>, memref<?xf32>) if (%arg3, %arg3)
    %3:2 = bufferization.dealloc (%arg0 : memref<4xf32>) if (%arg3) retain (%arg0, %arg1 : memref<4xf32>, memref<?xf32>) {note}
    %4 = bufferization.dealloc retain (%arg1 : memref<?xf32>)
    bufferization.dealloc
    return
  }
}

