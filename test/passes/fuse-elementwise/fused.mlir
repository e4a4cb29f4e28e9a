// RUN: pyopt %s --linalg-fuse-elementwise-ops --verify-numerics=strict --mlir-print-local-scope -o %t
// RUN: FileCheck %s < %t
// RUN: pyopt %t --linalg-fuse-elementwise-ops --mlir-print-local-scope | diff %t -

#id = affine_map<(i) -> (i)>
#unary = {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
#binary = {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]}
!t = tensor<6xi32>
!any = tensor<?xi32>

// The bodies follow each other in the order of the block. What describes the old body goes; other attributes stay.
// CHECK-LABEL: func public @diamond
// CHECK-NEXT:    %[[EMPTY:.+]] = tensor.empty()
// CHECK-NEXT:    %[[R:.+]] = linalg.generic {indexing_maps = {{.*}}["parallel"]} ins(%arg0 : tensor<6xi32>) outs(%[[EMPTY]] : {{.*}} {tag}
// CHECK-NEXT:    ^bb0(%in: i32, %out: i32):
// CHECK-NEXT:      %[[TOP:.+]] = arith.muli %in, %in
// CHECK-NEXT:      %[[LEFT:.+]] = arith.addi %[[TOP]], %[[TOP]]
// CHECK-NEXT:      %[[RIGHT:.+]] = arith.xori %[[TOP]], %in
// CHECK-NEXT:      %[[BOTTOM:.+]] = arith.subi %[[RIGHT]], %[[LEFT]]
// CHECK-NEXT:      linalg.yield %[[BOTTOM]]
// CHECK-NEXT:    }
// CHECK-NEXT:    return %[[R]]
util.func public @diamond(%x: !t) -> !t {
  %own = tensor.empty() : !t
  %top = linalg.generic #unary ins(%x : !t) outs(%own : !t) {
  ^bb0(%a: i32, %o: i32):
    %v = arith.muli %a, %a : i32
    linalg.yield %v : i32
  } -> !t
  %left = linalg.generic #unary ins(%top : !t) outs(%top : !t) {
  ^bb0(%a: i32, %o: i32):
    %v = arith.addi %a, %a : i32
    linalg.yield %v : i32
  } -> !t
  %right = linalg.generic #binary ins(%top, %x : !t, !t) outs(%own : !t) {
  ^bb0(%a: i32, %b: i32, %o: i32):
    %v = arith.xori %a, %b : i32
    linalg.yield %v : i32
  } -> !t
  %e = tensor.empty() : !t
  %r = linalg.generic {doc = "a - b", library_call = "subtract", indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]}
      ins(%right, %left : !t, !t) outs(%e : !t) attrs = {tag} {
  ^bb0(%a: i32, %b: i32, %o: i32):
    %v = arith.subi %a, %b : i32
    linalg.yield %v : i32
  } -> !t
  util.return %r : !t
}

// The producer writes transposed, and the consumer sums over a sliding window.
// CHECK-LABEL: func @maps_compose
// CHECK-NEXT:    linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0)>, affine_map<(d0, d1, d2) -> (d2)>,
// CHECK-SAME:      ins(%arg0, %arg1 : tensor<5xindex>, tensor<3xindex>)
// CHECK-NEXT:    ^bb0
// CHECK-NEXT:      %[[J:.+]] = linalg.index 1
// CHECK-NEXT:      %[[K:.+]] = linalg.index 2
// CHECK-NEXT:      affine.apply affine_map<()[s0, s1] -> (s0 + s1)>()[%[[J]], %[[K]]]
// CHECK-NOT:     linalg.generic
func.func @maps_compose(%x: tensor<5xindex>, %window: tensor<3xindex>, %init: tensor<5x4xindex>) -> tensor<5x4xindex> {
  %e = tensor.empty() : tensor<6x5xindex>
  %t = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j, i)>], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<5xindex>) outs(%e : tensor<6x5xindex>) {
  ^bb0(%a: index, %o: index):
    %j = linalg.index 1 : index
    %v = arith.subi %a, %j : index
    linalg.yield %v : index
  } -> tensor<6x5xindex>
  %r = linalg.generic {iterator_types = ["parallel", "parallel", "reduction"],
      indexing_maps = [affine_map<(i, j, k) -> (j + k, i)>, affine_map<(i, j, k) -> (k)>, affine_map<(i, j, k) -> (i, j)>]}
      ins(%t, %window : tensor<6x5xindex>, tensor<3xindex>) outs(%init : tensor<5x4xindex>) {
  ^bb0(%a: index, %w: index, %o: index):
    %p = arith.muli %a, %w : index
    %v = arith.addi %o, %p : index
    linalg.yield %v : index
  } -> tensor<5x4xindex>
  return %r : tensor<5x4xindex>
}

// CHECK-LABEL: func @measured_in_a_loop
// CHECK:         scf.for
// CHECK-NEXT:      %[[N:.+]] = tensor.dim %arg2
// CHECK-NEXT:      %[[EMPTY:.+]] = tensor.empty(%[[N]])
// CHECK-NEXT:      %[[R:.+]]:2 = linalg.generic {{.*}} ins(%arg2 : tensor<?xi32>) outs(%[[EMPTY]], %[[EMPTY]] :
// CHECK-NOT:       linalg.generic
// CHECK:           arith.addi %[[R]]#0, %[[R]]#1
func.func @measured_in_a_loop(%x: !any) -> !any {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %last = scf.for %step = %c0 to %c2 step %c1 iter_args(%carried = %x) -> !any {
    %t = linalg.generic #unary ins(%carried : !any) outs(%carried : !any) {
    ^bb0(%a: i32, %o: i32):
      %v = arith.addi %a, %a : i32
      linalg.yield %v : i32
    } -> !any
    %n = tensor.dim %t, %c0 : !any
    %e = tensor.empty(%n) : !any
    %r:2 = linalg.generic #binary ins(%t : !any) outs(%e, %e : !any, !any) {
    ^bb0(%a: i32, %o: i32, %p: i32):
      linalg.yield %a, %a : i32, i32
    } -> (!any, !any)
    %sum = arith.addi %r#0, %r#1 : !any
    scf.yield %sum : !any
  }
  return %last : !any
}

// %first can fuse only after %second, whose init it is, has fused further up.
// CHECK-LABEL: func @freed_init
// CHECK-NEXT:    linalg.generic {{.*}} ins(%arg0 :
// CHECK:         linalg.generic {{.*}} ins(%arg0 :
// CHECK-NOT:     linalg.generic
func.func @freed_init(%x: !t) -> (!t, !t) {
  %first = linalg.generic #unary ins(%x : !t) outs(%x : !t) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !t
  %second = linalg.generic #unary ins(%x : !t) outs(%first : !t) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !t
  %upper = linalg.generic #unary ins(%second : !t) outs(%x : !t) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !t
  %lower = linalg.generic #unary ins(%first : !t) outs(%x : !t) { ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 } -> !t
  return %upper, %lower : !t, !t
}
