// RUN: pyopt-run %s --entry grows | FileCheck %s --check-prefix=GROWS
// RUN: not pyopt-run %s --entry stale 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: pyopt-run %s --entry owners --input 0 | FileCheck %s --check-prefix=OWNERS
// RUN: not pyopt-run %s --entry owners --input 1 2>&1 | FileCheck %s --check-prefix=FREED
// FREED: error: memref.load: the memory is used after its dealloc

// GROWS: = [7, 7, {{[^7]+}}]
func.func @grows() -> memref<3xi32> {
  %old = memref.alloc() : memref<2xi32>
  %seven = memref.alloca_scope -> i32 {
    %0 = arith.constant 7 : i32
    memref.alloca_scope.return %0 : i32
  }
  linalg.fill ins(%seven : i32) outs(%old : memref<2xi32>)
  %new = memref.realloc %old : memref<2xi32> to memref<3xi32>
  return %new : memref<3xi32>
}

func.func @stale(%i: index) -> i32 {
  %old = memref.alloc() : memref<9xi32>
  %new = memref.realloc %old : memref<9xi32> to memref<1xi32>
  %x = memref.load %old[%i] : memref<9xi32>
  return %x : i32
}

// A buffer that is listed twice is freed once, and one that is retained through a view is not freed.
// OWNERS:      i1 = true
// OWNERS-NEXT: i1 = false
func.func @owners(%free: i1) -> (i1, i1) {
  %true = arith.constant true
  %kept = memref.alloc() : memref<i32>
  %twice = memref.alloc() : memref<i32>
  %maybe = memref.alloc() : memref<i32>
  %other = memref.alloc() : memref<i32>
  %view = memref.cast %kept : memref<i32> to memref<*xi32>
  %0:2 = bufferization.dealloc (%kept, %twice, %twice, %maybe : memref<i32>, memref<i32>, memref<i32>, memref<i32>)
      if (%true, %true, %true, %free) retain (%view, %other : memref<*xi32>, memref<i32>)
  %a = memref.load %kept[] : memref<i32>
  %b = memref.load %maybe[] : memref<i32>
  return %0#0, %0#1 : i1, i1
}
