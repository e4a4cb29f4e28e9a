// Each op is left exactly as it was, with the reason.
// RUN: pyopt %s --allow-unregistered-dialect -o %t
// RUN: pyopt %s --allow-unregistered-dialect --tile=tile-sizes=0,2 --remarks --verify-diagnostics | diff %t -

#id = affine_map<(i, j) -> (i, j)>
!t = tensor<4x4xi32>
!m = memref<4x4xi32>

func.func @nothing(%v: tensor<4xi32>, %none: tensor<0x4xi32>, %x: i32) {
  // expected-remark @+1 {{nothing to tile: none of its 1 loops has a size above 0}}
  %0 = linalg.fill ins(%x : i32) outs(%v : tensor<4xi32>) -> tensor<4xi32>
  // expected-remark @+1 {{nothing to tile: loop d0 has extent 0}}
  %1 = linalg.fill ins(%x : i32) outs(%none : tensor<0x4xi32>) -> tensor<0x4xi32>
  return
}

func.func @maps(%t: !t, %v: tensor<7xi32>) {
  // expected-remark @+1 {{cannot slice an operand along -d1 + 3}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, 3 - j)>, #id], iterator_types = ["parallel", "parallel"]}
      ins(%t : !t) outs(%t : !t) { ^bb0(%x: i32, %o: i32): linalg.yield %x : i32 } -> !t
  // expected-remark @+1 {{cannot slice an operand along d1 floordiv 2}}
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j floordiv 2)>, #id], iterator_types = ["parallel", "parallel"]}
      ins(%t : !t) outs(%t : !t) { ^bb0(%x: i32, %o: i32): linalg.yield %x : i32 } -> !t
  // expected-remark @+1 {{cannot slice an output along d0 + d1}}
  %2 = linalg.generic {indexing_maps = [#id, affine_map<(i, j) -> (i + j)>], iterator_types = ["parallel", "parallel"]}
      ins(%t : !t) outs(%v : tensor<7xi32>) { ^bb0(%x: i32, %o: i32): linalg.yield %x : i32 } -> tensor<7xi32>
  // expected-remark @+1 {{cannot slice an output along d1}}
  %3 = linalg.generic {indexing_maps = [#id, affine_map<(i, j) -> (j, j)>], iterator_types = ["reduction", "parallel"]}
      ins(%t : !t) outs(%t : !t) { ^bb0(%x: i32, %o: i32): linalg.yield %x : i32 } -> !t
  return
}

func.func @order(%t: !t, %s: tensor<i32>) {
  // expected-remark @+1 {{tiling loop d1 changes the reduction order, and output #0}}
  %0 = linalg.generic {indexing_maps = [#id, affine_map<(i, j) -> ()>], iterator_types = ["parallel", "parallel"]}
      ins(%t : !t) outs(%s : tensor<i32>) {
  ^bb0(%x: i32, %o: i32):
    %mixed = arith.xori %x, %o : i32
    %sum = arith.addi %o, %mixed : i32
    linalg.yield %sum : i32
  } -> tensor<i32>
  return
}

memref.global @global : !m

func.func @aliases(%m: !m, %other: !m, %flag: i1) {
  // expected-remark @+1 {{output #0 may alias operand #0}}
  linalg.transpose ins(%m : !m) outs(%m : !m) permutation = [1, 0]
  %view = memref.transpose %m (i, j) -> (j, i) : !m to memref<4x4xi32, strided<[1, 4]>>
  // expected-remark @+1 {{may alias}}
  linalg.copy ins(%view : memref<4x4xi32, strided<[1, 4]>>) outs(%m : !m)
  %either = arith.select %flag, %m, %other : !m
  // expected-remark @+1 {{may alias}}
  linalg.transpose ins(%either : !m) outs(%m : !m) permutation = [1, 0]
  %first = memref.get_global @global : !m
  %second = memref.get_global @global : !m
  // expected-remark @+1 {{may alias}}
  linalg.transpose ins(%first : !m) outs(%second : !m) permutation = [1, 0]
  return
}

func.func @unsupported(%t: !t, %encoded: tensor<4x4xi32, "tag">, %log: memref<i32>, %x: i32) {
  // expected-remark @+1 {{unsupported: the operand type tensor<4x4xi32, "tag"> has an encoding}}
  %0 = linalg.fill ins(%x : i32) outs(%encoded : tensor<4x4xi32, "tag">) -> tensor<4x4xi32, "tag">
  // expected-remark @+1 {{unsupported: 'memref.store' in the body has side effects}}
  %1 = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel", "parallel"]} outs(%t : !t) {
  ^bb0(%o: i32):
    memref.store %o, %log[] : memref<i32>
    linalg.yield %o : i32
  } -> !t
  // expected-remark @+1 {{unsupported: 'my.hash' in the body is unknown}}
  %2 = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel", "parallel"]} outs(%t : !t) {
  ^bb0(%o: i32):
    %hash = "my.hash"(%o) : (i32) -> i32
    linalg.yield %hash : i32
  } -> !t
  // No pass enters an op that it does not know.
  "my.scope"() ({
    %3 = linalg.fill ins(%x : i32) outs(%t : !t) -> !t
    "my.end"(%3) : (!t) -> ()
  }) : () -> ()
  return
}
