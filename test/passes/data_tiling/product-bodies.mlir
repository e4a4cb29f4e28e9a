// linalg.mmt4d multiplies and adds, but on i1 it takes `and` and `or`. Only a body that does the same is a contraction.
// RUN: pyopt %s --data-tiling-fusion=target=cpu --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s

!words = tensor<5x5xi32>
!bits = tensor<5x5xi1>
!indices = tensor<5x5xindex>
#product = {
  indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}

// CHECK-LABEL: @masks
// CHECK-NOT:   linalg.mmt4d
func.func @masks(%a: !words, %b: !words, %c: !words) -> !words {
  // expected-remark @+1 {{an mma sums with arith.ori if, and only if, its elements are i1}}
  %0 = linalg.generic #product ins(%a, %b : !words, !words) outs(%c : !words) {
  ^bb0(%x: i32, %y: i32, %out: i32):
    %both = arith.andi %x, %y : i32
    %any = arith.ori %out, %both : i32
    linalg.yield %any : i32
  } -> !words
  return %0 : !words
}

// CHECK-LABEL: @parity
// CHECK-NOT:   linalg.mmt4d
func.func @parity(%a: !bits, %b: !bits, %c: !bits) -> !bits {
  // expected-remark @+1 {{an mma sums with arith.ori}}
  %0 = linalg.generic #product ins(%a, %b : !bits, !bits) outs(%c : !bits) {
  ^bb0(%x: i1, %y: i1, %out: i1):
    %both = arith.muli %x, %y : i1
    %sum = arith.addi %out, %both : i1
    linalg.yield %sum : i1
  } -> !bits
  return %0 : !bits
}

// CHECK-LABEL: @indices
// CHECK-NOT:   linalg.mmt4d
func.func @indices(%a: !indices) -> !indices {
  // expected-remark @+1 {{no mma has elements of type 'index'}}
  %0 = linalg.generic #product ins(%a, %a : !indices, !indices) outs(%a : !indices) {
  ^bb0(%x: index, %y: index, %out: index):
    %product = arith.muli %x, %y : index
    %sum = arith.addi %out, %product : index
    linalg.yield %sum : index
  } -> !indices
  return %0 : !indices
}

// CHECK-LABEL: @paths
// CHECK:       linalg.mmt4d
func.func @paths(%a: !bits, %b: !bits, %c: !bits) -> !bits {
  %0 = linalg.matmul ins(%a, %b : !bits, !bits) outs(%c : !bits) -> !bits
  return %0 : !bits
}
