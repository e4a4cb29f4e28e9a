// RUN: pyopt %s --canonicalize --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: @waits
// CHECK-NEXT:  %[[START:.+]] = gpu.wait async
// CHECK-NEXT:  %[[COPIED:.+]] = gpu.memcpy async [%[[START]]]
// CHECK-NEXT:  gpu.wait [%[[COPIED]]]
// CHECK-NEXT:  return
func.func @waits(%from: memref<4xf32>, %to: memref<4xf32>) {
  gpu.wait
  %unused = gpu.wait async
  %start = gpu.wait async
  gpu.wait [%start]
  %copied = gpu.memcpy async [%start] %to, %from : memref<4xf32>, memref<4xf32>
  %same = gpu.wait async [%copied]
  gpu.wait [%start, %same]
  return
}
