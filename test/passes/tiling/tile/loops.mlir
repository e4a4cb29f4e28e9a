// The shape of the nest: tile extents, slices, slice pairs, loop order and scf.forall.
// RUN: pyopt %s --tile=tile-sizes=4,5,8 --verify-numerics=strict --mlir-print-local-scope | FileCheck %s
// RUN: pyopt %s --tile=tile-sizes=0,0,4 --verify-numerics=strict | FileCheck %s --check-prefix=PAIR
// RUN: pyopt %s --tile="tile-sizes=4,5,8 interchange=1,2,0" --verify-numerics=strict | FileCheck %s --check-prefix=ORDER
// RUN: pyopt %s --tile="tile-sizes=4,5,8 interchange=2,1,0 use-for-all=true" --verify-numerics=strict | FileCheck %s --check-prefix=FORALL

// 4 divides m, 5 leaves a rest of n, and 8 is more than k.
// CHECK-LABEL: func @matmul
// CHECK:         scf.for %[[I:[^ ]+]] = %c0 to %c12 step %c4
// CHECK-NEXT:      scf.for %[[J:[^ ]+]] = %c0 to %c7 step %c5
// CHECK-NEXT:        %[[W:.+]] = affine.min affine_map<(d0) -> (-d0 + 7, 5)>(%[[J]])
// CHECK-NEXT:        scf.for %[[K:[^ ]+]] = %c0 to %c6 step %c8 iter_args(%[[C:[^ ]+]] =
// CHECK-NEXT:          tensor.extract_slice %arg0[%[[I]], %[[K]]] [4, 6] [1, 1]
// CHECK-NEXT:          tensor.extract_slice %arg1[%[[K]], %[[J]]] [6, %[[W]]] [1, 1]
// CHECK-NEXT:          tensor.extract_slice %[[C]][%[[I]], %[[J]]] [4, %[[W]]] [1, 1]
// CHECK-NEXT:          %[[SUM:.+]] = linalg.matmul {tag}
// CHECK-NEXT:          tensor.insert_slice %[[SUM]] into %[[C]][%[[I]], %[[J]]] [4, %[[W]]] [1, 1]
// PAIR-LABEL:  func @matmul
// PAIR:          iter_args(%[[C:[^ ]+]] =
// PAIR:            tensor.extract_slice %[[C]][0, 0] [12, 7] [1, 1]
// PAIR:            tensor.insert_slice %{{.+}} into %[[C]][0, 0] [12, 7] [1, 1]
// ORDER-LABEL: func @matmul
// ORDER:         to %c7 step %c5
// ORDER:           to %c6 step %c8
// ORDER:             to %c12 step %c4
// FORALL-LABEL: func @matmul
// FORALL:        scf.forall (%{{.+}}) = (0, 0) to (7, 12) step (5, 4) shared_outs(%[[C:[^ ]+]] =
// FORALL:          %[[TILE:.+]] = tensor.extract_slice %[[C]]
// FORALL:          %[[SUM:.+]] = scf.for {{.*}} = %[[TILE]])
// FORALL:          tensor.parallel_insert_slice %[[SUM]] into %[[C]]
func.func @matmul(%a: tensor<12x6xf32>, %b: tensor<6x7xf32>, %c: tensor<12x7xf32>) -> tensor<12x7xf32> {
  %0 = linalg.matmul {tag} ins(%a, %b : tensor<12x6xf32>, tensor<6x7xf32>) outs(%c : tensor<12x7xf32>) -> tensor<12x7xf32>
  return %0 : tensor<12x7xf32>
}

// CHECK-LABEL: util.func public @rank_zero
// CHECK:         %[[N:.+]] = tensor.dim %arg0
// CHECK:         to %[[N]] step %c4 iter_args(%[[ACC:[^ ]+]] =
// CHECK:           tensor.extract_slice %[[ACC]][] [] []
// CHECK:           tensor.insert_slice %{{.+}} into %[[ACC]][] [] []
// FORALL-LABEL: @rank_zero
// FORALL-NOT:    scf.forall
// FORALL:        util.return
util.func public @rank_zero(%x: tensor<?xi32>, %out: tensor<i32>) -> tensor<i32> {
  %0 = linalg.dot ins(%x, %x : tensor<?xi32>, tensor<?xi32>) outs(%out : tensor<i32>) -> tensor<i32>
  util.return %0 : tensor<i32>
}

// A window of (4 - 1) * 2 + (3 - 1) * 3 + 1 + 1; the constant is not in the offset. The remainder is taken whole.
// CHECK-LABEL: func @windows
// CHECK:         scf.for %[[I:[^ ]+]] =
// CHECK:           %[[START:.+]] = affine.apply affine_map<(d0) -> (d0 * 2)>(%[[I]])
// CHECK:           tensor.extract_slice %arg0[%[[START]], 0] [14, 4] [1, 1]
// CHECK:           linalg.generic {{.*}} ins(%{{.+}}, %arg1 :
// CHECK:             %[[LOCAL:.+]] = linalg.index 0
// CHECK-NEXT:        affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%[[I]])[%[[LOCAL]]]
func.func @windows(%x: tensor<22x4xi32>, %w: tensor<3x7xi32>, %out: tensor<8x1x1xi32>) -> tensor<8x1x1xi32> {
  %0 = linalg.generic {
      indexing_maps = [affine_map<(i, a, b, k, l) -> (i * 2 + k * 3 + 1, l mod 4)>,
                       affine_map<(i, a, b, k, l) -> (k, l)>, affine_map<(i, a, b, k, l) -> (i, a, b)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]}
      ins(%x, %w : tensor<22x4xi32>, tensor<3x7xi32>) outs(%out : tensor<8x1x1xi32>) {
  ^bb0(%p: i32, %q: i32, %acc: i32):
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i32
    %t = arith.muli %p, %n : i32
    %r = arith.addi %acc, %t : i32
    linalg.yield %r : i32
  } -> tensor<8x1x1xi32>
  return %0 : tensor<8x1x1xi32>
}

// CHECK-LABEL: func @in_place
// CHECK-NOT:     iter_args
// CHECK:         %[[VIEW:.+]] = memref.subview {{.*}} to memref<4x5xf32, strided<[10, 1], offset: ?>>
// CHECK-NEXT:    linalg.square ins(%[[VIEW]] : {{.*}}) outs(%[[VIEW]] :
func.func @in_place(%m: memref<8x10xf32>) {
  linalg.square ins(%m : memref<8x10xf32>) outs(%m : memref<8x10xf32>)
  return
}

// CHECK-LABEL: func @untiled_buffer
// CHECK:         linalg.dot {{.*}} outs(%arg1 : memref<f32>)
func.func @untiled_buffer(%x: memref<9xf32>, %out: memref<f32>) {
  linalg.dot ins(%x, %x : memref<9xf32>, memref<9xf32>) outs(%out : memref<f32>)
  return
}
