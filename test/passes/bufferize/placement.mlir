// RUN: pyopt %s --buffer-loop-hoisting --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s
// RUN: pyopt %s --promote-buffers-to-stack=max-alloc-size-in-bytes=16 --verify-numerics=strict | FileCheck %s --check-prefix=STACK

// CHECK-LABEL: func @scratch
// CHECK:         memref.alloc() : memref<4xf32>
// CHECK-NEXT:    %[[LARGEST:.+]] = memref.alloc() : memref<4xf32>
// CHECK-NEXT:    scf.for
// CHECK:           memref.reinterpret_cast %[[LARGEST]]
// CHECK:         }
// CHECK-NEXT:    memref.dealloc
// STACK-LABEL: func @scratch
// STACK:         memref.alloca() : memref<4xf32>
// STACK-NEXT:    scf.for
// STACK:           memref.alloc(%{{.+}}) : memref<?xf32>
// STACK-NOT:     memref.dealloc
func.func @scratch(%m: memref<10xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c10 = arith.constant 10 : index
  scf.for %i = %c0 to %c10 step %c4 {
    %fixed = memref.alloc() : memref<4xf32>
    linalg.fill ins(%x : f32) outs(%fixed : memref<4xf32>)
    %y = memref.load %fixed[%c0] : memref<4xf32>
    memref.dealloc %fixed : memref<4xf32>
    %size = affine.min affine_map<(i) -> (4, 10 - i)>(%i)
    %tile = memref.alloc(%size) : memref<?xf32>
    linalg.fill ins(%y : f32) outs(%tile : memref<?xf32>)
    %part = memref.subview %m[%i] [%size] [1] : memref<10xf32> to memref<?xf32, strided<[1], offset: ?>>
    memref.copy %tile, %part : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
  }
  return
}

// CHECK-LABEL: func @handed_on
// CHECK:         scf.for
// CHECK-NEXT:      memref.alloc
// STACK-LABEL: func @handed_on
// STACK-NOT:     memref.alloca
func.func @handed_on(%m: memref<4xf32>, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = scf.for %i = %c0 to %n step %c1 iter_args(%old = %m) -> memref<4xf32> {
    // expected-remark @+1 {{the loop hands it on}}
    %new = memref.alloc() : memref<4xf32>
    linalg.negf ins(%old : memref<4xf32>) outs(%new : memref<4xf32>)
    scf.yield %new : memref<4xf32>
  }
  %1 = memref.load %0[%c0] : memref<4xf32>
  return %1 : f32
}

// CHECK-LABEL: func @each_parallel_step_has_its_own
// CHECK:         scf.forall
// CHECK-NEXT:      memref.alloc
// STACK-LABEL: func @each_parallel_step_has_its_own
// STACK:         scf.forall
// STACK-NEXT:      memref.alloca
// STACK:         memref.alloc()
func.func @each_parallel_step_has_its_own(%m: memref<4xindex>) -> memref<2xindex> {
  scf.forall (%i) in (4) {
    %own = memref.alloc() : memref<index>
    memref.store %i, %own[] : memref<index>
    %0 = memref.load %own[] : memref<index>
    memref.store %0, %m[%i] : memref<4xindex>
  }
  %returned = memref.alloc() : memref<2xindex>
  %c1 = arith.constant 1 : index
  linalg.fill ins(%c1 : index) outs(%returned : memref<2xindex>)
  return %returned : memref<2xindex>
}

func.func private @frees(%m: memref<4xf32>, %x: f32) -> f32 {
  memref.dealloc %m : memref<4xf32>
  return %x : f32
}

// CHECK-LABEL: func @freed_by_the_callee
// CHECK:         scf.for
// CHECK-NEXT:      memref.alloc
// STACK-LABEL: func @freed_by_the_callee
// STACK-NOT:     memref.alloca
func.func @freed_by_the_callee(%x: f32, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    // expected-remark @+1 {{may free it}}
    %0 = memref.alloc() : memref<4xf32>
    %1 = func.call @frees(%0, %x) : (memref<4xf32>, f32) -> f32
  }
  return %x : f32
}
