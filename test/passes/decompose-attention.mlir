// RUN: pyopt %s --decompose --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: func @a_row_is_fully_masked
// CHECK-NOT:     tm_tensor
// CHECK:         math.exp
func.func @a_row_is_fully_masked(%q: tensor<2x4xf32>, %k: tensor<3x4xf32>, %v: tensor<3x5xf32>) -> tensor<2x5xf32> {
  %mask = arith.constant dense<[[true, false, true], [false, false, false]]> : tensor<2x3xi1>
  %out = tensor.empty() : tensor<2x5xf32>
  %0 = tm_tensor.attention ins(%q, %k, %v, %mask : tensor<2x4xf32>, tensor<3x4xf32>, tensor<3x5xf32>, tensor<2x3xi1>)
    outs(%out : tensor<2x5xf32>) -> tensor<2x5xf32>
  return %0 : tensor<2x5xf32>
}

// CHECK-LABEL: func @narrow_and_dynamic
// CHECK:         arith.extf
// CHECK:         math.exp {{.*}} : f32
// CHECK:         arith.truncf
!t = tensor<2x?x?xf16>
func.func @narrow_and_dynamic(%q: !t, %k: !t, %v: !t, %mask: !t, %out: !t) -> !t {
  %0 = tm_tensor.attention ins(%q, %k, %v, %mask : !t, !t, !t, !t) outs(%out : !t) -> !t
  return %0 : !t
}

// CHECK-LABEL: func @on_buffers
// CHECK:         tm_tensor.attention
func.func @on_buffers(%x: memref<2x2xf32>, %out: memref<2x2xf32>) {
  // expected-remark @+1 {{attention on buffers}}
  tm_tensor.attention ins(%x, %x, %x : memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>) outs(%out : memref<2x2xf32>)
  return
}
