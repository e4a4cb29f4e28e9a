// RUN: pyopt %s --drop-equivalent-buffer-results --buffer-results-to-out-params="hoist-dynamic-allocs add-result-attr" \
// RUN:   --remarks --verify-diagnostics | FileCheck %s
// RUN: pyopt %s --drop-equivalent-buffer-results --buffer-results-to-out-params="hoist-dynamic-allocs add-result-attr" \
// RUN:   --verify-numerics | FileCheck %s
// RUN: pyopt %s --buffer-results-to-out-params="modify-public-functions" --verify-numerics | FileCheck %s --check-prefix=PUBLIC

// CHECK:      func private @callee(%arg0: memref<4xf32>, %arg1: index, %arg2: f32, %arg3: memref<?xf32> {bufferize.result}) -> f32
// CHECK-NEXT:   linalg.fill ins(%arg2 : f32) outs(%arg3
// CHECK-NEXT:   return %arg2
func.func private @callee(%m: memref<4xf32>, %n: index, %x: f32) -> (memref<?xf32>, f32, memref<?xf32>) {
  %same = memref.cast %m : memref<4xf32> to memref<?xf32>
  %new = memref.alloc(%n) : memref<?xf32>
  linalg.fill ins(%x : f32) outs(%new : memref<?xf32>)
  return %same, %x, %new : memref<?xf32>, f32, memref<?xf32>
}

// CHECK:      func @caller({{.*}}) -> (f32, memref<?xf32>)
// CHECK:        %[[NEW:.+]] = memref.alloc(%c3)
// CHECK-NEXT:   call @callee(%arg0, %c3, %arg1, %[[NEW]])
// CHECK-NEXT:   memref.cast %arg0
// PUBLIC:     func @caller(%arg0: memref<4xf32>, %arg1: f32, %arg2: memref<?xf32>) -> f32
// PUBLIC:       memref.copy %{{.+}}, %arg2
// expected-remark @+1 {{it is public; see modify-public-functions}}
func.func @caller(%m: memref<4xf32>, %x: f32) -> (f32, memref<?xf32>) {
  %c3 = arith.constant 3 : index
  %0:3 = call @callee(%m, %c3, %x) : (memref<4xf32>, index, f32) -> (memref<?xf32>, f32, memref<?xf32>)
  %1 = memref.load %0#0[%c3] : memref<?xf32>
  return %1, %0#2 : f32, memref<?xf32>
}
