// RUN: pyopt-run %s --entry scalars | FileCheck %s
// RUN: pyopt-run %s --entry through_memory | FileCheck %s --check-prefix=MEMORY
// RUN: pyopt %s --canonicalize --linalg-generalize-named-ops --linalg-fuse-elementwise-ops --tile=tile-sizes=2,2,3 \
// RUN:   --verify-numerics=strict | FileCheck %s --check-prefix=FOLD
// RUN: sed 's/complex.conj/complex.neg/' %s > %t
// RUN: not pyopt-run %s --compare %t --entry product

// CHECK:      = (-7+24j)
// CHECK-NEXT: = (2+1j)
// CHECK-NEXT: f32 = 5.0
// CHECK-NEXT: = (-117+44j)
// CHECK-NEXT: i1 = true
// CHECK-NEXT: i64 = 4647714816524288000
// CHECK-NEXT: f32 = 3.0
func.func @scalars() -> (complex<f32>, complex<f32>, f32, complex<f32>, i1, i64, f32) {
  %z = complex.constant [3.0 : f32, 4.0 : f32] : complex<f32>
  %three = arith.constant 3 : i32
  %square = complex.mul %z, %z : complex<f32>
  %root = complex.sqrt %z : complex<f32>
  %size = complex.abs %z : complex<f32>
  %cube = complex.powi %z, %three : complex<f32>, i32
  %bits = complex.bitcast %z : complex<f32> to i64
  %back = complex.bitcast %bits : i64 to complex<f32>
  %same = complex.eq %back, %z : complex<f32>
  // An infinite part leaves the other as it is.
  %real = complex.re %z : complex<f32>
  %inf = arith.constant 0x7F800000 : f32
  %far = complex.create %real, %inf : complex<f32>
  %kept = complex.re %far : complex<f32>
  return %square, %root, %size, %cube, %same, %bits, %kept : complex<f32>, complex<f32>, f32, complex<f32>, i1, i64, f32
}

// MEMORY: = [(1+2j), -1j]
func.func @through_memory() -> tensor<2xcomplex<f64>> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %table = arith.constant dense<[(1.0, 2.0), (3.0, 4.0)]> : tensor<2xcomplex<f64>>
  %z = complex.constant [0.0, -1.0] : complex<f64>
  %buffer = memref.alloc() : memref<2xcomplex<f64>>
  linalg.fill ins(%z : complex<f64>) outs(%buffer : memref<2xcomplex<f64>>)
  %first = tensor.extract %table[%c0] : tensor<2xcomplex<f64>>
  memref.store %first, %buffer[%c0] : memref<2xcomplex<f64>>
  %result = bufferization.to_tensor %buffer : memref<2xcomplex<f64>> to tensor<2xcomplex<f64>>
  return %result : tensor<2xcomplex<f64>>
}

// FOLD-LABEL: func @product
// FOLD:         scf.for
// FOLD:           complex.mul
!matrix = tensor<4x4xcomplex<f32>>
func.func @product(%a: !matrix, %b: !matrix) -> !matrix {
  %zero = complex.constant [0.0 : f32, 0.0 : f32] : complex<f32>
  %empty = tensor.empty() : !matrix
  %conjugate = linalg.map { complex.conj } ins(%b : !matrix) outs(%empty : !matrix)
  %init = linalg.fill ins(%zero : complex<f32>) outs(%empty : !matrix) -> !matrix
  %0 = linalg.matmul ins(%a, %conjugate : !matrix, !matrix) outs(%init : !matrix) -> !matrix
  return %0 : !matrix
}

// FOLD-LABEL: func @folds
// FOLD-NEXT:    return %arg0, %arg1
func.func @folds(%z: complex<f32>, %x: f32) -> (complex<f32>, f32) {
  %0 = complex.neg %z : complex<f32>
  %1 = complex.neg %0 : complex<f32>
  %re = complex.re %1 : complex<f32>
  %im = complex.im %1 : complex<f32>
  %2 = complex.create %re, %im : complex<f32>
  %3 = complex.create %re, %x : complex<f32>
  %4 = complex.im %3 : complex<f32>
  return %2, %4 : complex<f32>, f32
}

// FOLD-LABEL: func @constant_elements
func.func @constant_elements(%flag: i1) -> (tensor<2xcomplex<f32>>, tensor<2xcomplex<f32>>, complex<f32>) {
  %c0 = arith.constant 0 : index
  %y = complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>
  %z = complex.constant [3.0 : f32, 4.0 : f32] : complex<f32>
  %0 = tensor.from_elements %y, %z : tensor<2xcomplex<f32>>
  %1 = tensor.splat %z : tensor<2xcomplex<f32>>
  %2 = tensor.insert %y into %1[%c0] : tensor<2xcomplex<f32>>
  %3 = arith.select %flag, %y, %z : complex<f32>
  return %0, %2, %3 : tensor<2xcomplex<f32>>, tensor<2xcomplex<f32>>, complex<f32>
}
