// RUN: pyopt %s --buffer-deallocation-pipeline --remarks --verify-diagnostics --verify-numerics=strict -o %t
// RUN: FileCheck %s < %t
// RUN: grep -c memref.dealloc %t | grep -x 6
// RUN: grep -c extract_aligned_pointer %t | grep -x 2

// CHECK-LABEL: func @after_the_last_use
// CHECK:         %[[FIRST:.+]] = memref.alloc
// CHECK:         memref.copy %cast
// CHECK-NEXT:    memref.dealloc %[[FIRST]]
// CHECK-NEXT:    linalg.exp
func.func @after_the_last_use(%x: f32) -> memref<4xf32> {
  %0 = memref.alloc() : memref<4xf32>
  linalg.fill ins(%x : f32) outs(%0 : memref<4xf32>)
  %view = memref.cast %0 : memref<4xf32> to memref<?xf32>
  %1 = memref.alloc() : memref<4xf32>
  memref.copy %view, %1 : memref<?xf32> to memref<4xf32>
  linalg.exp ins(%1 : memref<4xf32>) outs(%1 : memref<4xf32>)
  return %1 : memref<4xf32>
}

// CHECK-LABEL: func @results_belong_to_the_caller
// CHECK:         call @after_the_last_use
// CHECK-NEXT:    memref.dealloc
// CHECK:         %[[COPY:.+]] = memref.alloc
// CHECK:         return %[[COPY]]
func.func @results_belong_to_the_caller(%m: memref<4xf32>, %x: f32) -> memref<4xf32> {
  %0 = call @after_the_last_use(%x) : (f32) -> memref<4xf32>
  // expected-remark @+1 {{the caller will free operand #0}}
  return %m : memref<4xf32>
}

// CHECK-LABEL: func @a_flag_says_who_owns
// CHECK:         %[[LOOP:.+]]:2 = scf.for {{.*}} iter_args(%{{.+}} = %arg0, %[[OWNED:.+]] = %false)
// CHECK:           scf.if %[[OWNED]]
// CHECK:             memref.dealloc
// CHECK:           scf.yield %alloc, %true
// CHECK:         scf.if %[[LOOP]]#1
// CHECK:           memref.dealloc
func.func @a_flag_says_who_owns(%m: memref<4xf32>, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = scf.for %i = %c0 to %n step %c1 iter_args(%old = %m) -> memref<4xf32> {
    %new = memref.alloc() : memref<4xf32>
    linalg.negf ins(%old : memref<4xf32>) outs(%new : memref<4xf32>)
    scf.yield %new : memref<4xf32>
  }
  %1 = memref.load %0[%c0] : memref<4xf32>
  return %1 : f32
}

// CHECK-LABEL: func @only_a_doubt_compares_addresses
// CHECK-COUNT-2: memref.extract_aligned_pointer_as_index
// CHECK:         memref.dealloc
func.func @only_a_doubt_compares_addresses(%m: memref<4xf32>, %c: i1) -> memref<4xf32> {
  %0 = bufferization.clone %m : memref<4xf32> to memref<4xf32>
  %1 = arith.select %c, %0, %m : memref<4xf32>
  // expected-remark @+1 {{the caller will free operand #0}}
  return %1 : memref<4xf32>
}

// CHECK-LABEL: func private @frees
// CHECK-NEXT:    memref.dealloc
func.func private @frees(%m: memref<4xf32>, %x: f32) -> f32 {
  memref.dealloc %m : memref<4xf32>
  return %x : f32
}

// CHECK-LABEL: func @freed_by_the_callee
func.func @freed_by_the_callee(%x: f32) -> f32 {
  %0 = memref.alloc() : memref<4xf32>
  %1 = call @frees(%0, %x) : (memref<4xf32>, f32) -> f32
  return %1 : f32
}

// CHECK-LABEL: func @kept_as_a_tensor
func.func @kept_as_a_tensor(%x: f32) -> tensor<4xf32> {
  // expected-remark @+1 {{not freed: 'bufferization.to_tensor'}}
  %0 = memref.alloc() : memref<4xf32>
  linalg.fill ins(%x : f32) outs(%0 : memref<4xf32>)
  %1 = bufferization.to_tensor %0 restrict : memref<4xf32> to tensor<4xf32>
  return %1 : tensor<4xf32>
}
