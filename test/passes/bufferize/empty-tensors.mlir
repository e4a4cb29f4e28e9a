// RUN: pyopt %s --eliminate-empty-tensors --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s
// RUN: pyopt %s --eliminate-empty-tensors --one-shot-bufferize=bufferize-function-boundaries --verify-numerics=strict \
// RUN:   | FileCheck %s --check-prefix=BUFFERS
// RUN: pyopt %s --empty-tensor-to-alloc-tensor --verify-numerics=strict | FileCheck %s --check-prefix=ALLOC
// ALLOC-COUNT-3: bufferization.alloc_tensor()

// The whole and an offset are defined only after the halves are computed.
// CHECK-LABEL: func @halves
// CHECK:         %[[WHOLE:.+]] = tensor.empty() : tensor<4xf32>
// CHECK-COUNT-2: tensor.extract_slice %[[WHOLE]]
// BUFFERS-LABEL: func @halves
// BUFFERS:         memref.alloc
// BUFFERS-NOT:     memref.{{alloc|copy}}
// BUFFERS:         return
func.func @halves(%x: f32, %y: f32) -> tensor<4xf32> {
  %half = tensor.empty() : tensor<2xf32>
  %0 = linalg.fill ins(%x : f32) outs(%half : tensor<2xf32>) -> tensor<2xf32>
  %1 = linalg.fill ins(%y : f32) outs(%half : tensor<2xf32>) -> tensor<2xf32>
  %whole = tensor.empty() : tensor<4xf32>
  %c2 = arith.constant 2 : index
  %2 = tensor.insert_slice %0 into %whole[0] [2] [1] : tensor<2xf32> into tensor<4xf32>
  %3 = tensor.insert_slice %1 into %2[%c2] [2] [1] : tensor<2xf32> into tensor<4xf32>
  return %3 : tensor<4xf32>
}

// CHECK-LABEL: func @computed_later
// CHECK-NOT:     tensor.extract_slice
func.func @computed_later(%t: tensor<4xf32>, %x: f32) -> tensor<4xf32> {
  %half = tensor.empty() : tensor<2xf32>
  %0 = linalg.fill ins(%x : f32) outs(%half : tensor<2xf32>) -> tensor<2xf32>
  %1 = linalg.negf ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  // expected-remark @+1 {{the slice needs 'linalg.negf'}}
  %2 = tensor.insert_slice %0 into %1[0] [2] [1] : tensor<2xf32> into tensor<4xf32>
  return %2 : tensor<4xf32>
}
