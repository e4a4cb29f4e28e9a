// Some casts accept memrefs, on which they have no defined meaning. The check says so, and goes on.
// RUN: pyopt %s --cse --verify-numerics 2>&1 | FileCheck %s

// CHECK: warning: @signed not checked: arith.index_cast: a cast of a memref cannot be run
func.func @signed(%buffer: memref<2xi32>) -> memref<2xindex> {
  %0 = arith.index_cast %buffer : memref<2xi32> to memref<2xindex>
  return %0 : memref<2xindex>
}

// CHECK: warning: @unsigned not checked: arith.index_castui: a cast of a memref cannot be run
func.func @unsigned(%buffer: memref<2xindex>) -> memref<2xi32> {
  %0 = arith.index_castui %buffer : memref<2xindex> to memref<2xi32>
  return %0 : memref<2xi32>
}
