// RUN: pyopt %s --bubble-expand-shape --verify-numerics=strict --mlir-print-local-scope -o %t
// RUN: FileCheck %s < %t
// RUN: pyopt %t --bubble-expand-shape --mlir-print-local-scope | diff %t -

#flat = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
!flat = tensor<12xi32>
!grid = tensor<3x4xi32>

// CHECK-LABEL: func @table_keeps_its_shape
// CHECK:         %[[T:.+]] = linalg.generic {{.*}} outs(%{{.+}} : tensor<3x4xi32>)
// CHECK:         %[[TABLE:.+]] = tensor.collapse_shape %[[T]]
// CHECK-NEXT:    linalg.generic {{.*}} ins(%[[T]] : tensor<3x4xi32>)
// CHECK:           tensor.extract %[[TABLE]]
func.func @table_keeps_its_shape(%x: !flat) -> !grid {
  %t = linalg.generic #flat ins(%x : !flat) outs(%x : !flat) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !flat
  %reversed = linalg.generic #flat ins(%t : !flat) outs(%x : !flat) {
  ^bb0(%a: i32, %o: i32):
    %i = linalg.index 0 : index
    %j = affine.apply affine_map<(i) -> (11 - i)>(%i)
    %b = tensor.extract %t[%j] : !flat
    linalg.yield %b : i32
  } -> !flat
  %r = tensor.expand_shape %reversed [[0, 1]] output_shape [3, 4] : !flat into !grid
  return %r : !grid
}

// The reshape rises to the top of the loop's body, and does not leave it.
// CHECK-LABEL: func @loop_body
// CHECK:         %[[T:.+]] = linalg.generic {{.*}} outs(%arg0 : tensor<12xi32>)
// CHECK:         scf.for
// CHECK-NEXT:      %[[IN:.+]] = tensor.expand_shape %[[T]]
// CHECK-NEXT:      %[[SUM:.+]] = linalg.generic {{.*}} ins(%[[IN]] : tensor<3x4xi32>) outs(%arg3 :
// CHECK:           scf.yield %[[SUM]]
func.func @loop_body(%x: !flat, %init: !grid) -> !grid {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %t = linalg.generic #flat ins(%x : !flat) outs(%x : !flat) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !flat
  %r = scf.for %step = %c0 to %c3 step %c1 iter_args(%carried = %init) -> !grid {
    %flat = tensor.collapse_shape %carried [[0, 1]] : !grid into !flat
    %sum = linalg.generic #flat ins(%t : !flat) outs(%flat : !flat) {
    ^bb0(%a: i32, %o: i32):
      %b = arith.addi %a, %o : i32
      linalg.yield %b : i32
    } -> !flat
    %next = tensor.expand_shape %sum [[0, 1]] output_shape [3, 4] : !flat into !grid
    scf.yield %next : !grid
  }
  return %r : !grid
}

// CHECK-LABEL: func @later_block
// CHECK:         %[[T:.+]] = linalg.generic {{.*}} outs(%{{.+}} : tensor<3x4xi32>)
// CHECK:         %[[FLAT:.+]] = tensor.collapse_shape %[[T]]
// CHECK-NEXT:    cf.br ^bb1
// CHECK:         return %[[FLAT]], %[[T]]
func.func @later_block(%x: !flat) -> (!flat, !grid) {
  %t = linalg.generic #flat ins(%x : !flat) outs(%x : !flat) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !flat
  %grid = tensor.expand_shape %t [[0, 1]] output_shape [3, 4] : !flat into !grid
  cf.br ^next
^next:
  return %t, %grid : !flat, !grid
}

// CHECK-LABEL: func @parallel_insert
// CHECK:         scf.forall
// CHECK:           %[[T:.+]] = linalg.generic {{.*}} ins(%arg0 : tensor<3x4xi32>)
// CHECK:           %[[FLAT:.+]] = tensor.collapse_shape %[[T]]
// CHECK-NEXT:      scf.forall.in_parallel
// CHECK-NEXT:        tensor.parallel_insert_slice %[[FLAT]]
func.func @parallel_insert(%x: !grid, %init: tensor<2x12xi32>) -> tensor<2x12xi32> {
  %r = scf.forall (%i) in (2) shared_outs(%out = %init) -> tensor<2x12xi32> {
    %flat = tensor.collapse_shape %x [[0, 1]] : !grid into !flat
    %row = tensor.extract_slice %out[%i, 0] [1, 12] [1, 1] : tensor<2x12xi32> to !flat
    %t = linalg.generic #flat ins(%flat : !flat) outs(%row : !flat) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !flat
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %t into %out[%i, 0] [1, 12] [1, 1] : !flat into tensor<2x12xi32>
    }
  }
  return %r : tensor<2x12xi32>
}
