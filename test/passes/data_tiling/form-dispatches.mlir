// RUN: pyopt %s --form-dispatches --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s
// RUN: pyopt %s --form-dispatches --form-dispatches | FileCheck %s

!m = tensor<6x6xf32>
#all = affine_map<(m, n) -> (m, n)>
#rows = affine_map<(m, n) -> (m)>

// The chain of the extra operand goes in, that of the LHS stays out, and the destinations are cloned.
// CHECK-LABEL: @chains
// CHECK:      %[[LHS:.+]] = linalg.transpose ins(%arg0
// CHECK:      %[[R:.+]]:2 = flow.dispatch.region -> (tensor<6x6xf32>, tensor<36xf32>) {
// CHECK:        linalg.transpose ins(%arg1
// CHECK:        tensor.empty
// CHECK-NEXT:   linalg.fill
// CHECK-NEXT:   %[[MM:.+]] = linalg.matmul ins(%[[LHS]],
// CHECK:        linalg.add
// CHECK-NEXT:   %[[FLAT:.+]] = tensor.collapse_shape
// CHECK-NEXT:   flow.return %[[MM]], %[[FLAT]]
// CHECK:      return %[[R]]#0, %[[R]]#1
func.func @chains(%a: !m, %b: !m) -> (!m, tensor<36xf32>) {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !m
  %lhs = linalg.transpose ins(%a : !m) outs(%empty : !m) permutation = [1, 0]
  %bias = linalg.transpose ins(%b : !m) outs(%empty : !m) permutation = [1, 0]
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !m) -> !m
  %mm = linalg.matmul ins(%lhs, %b : !m, !m) outs(%zeros : !m) -> !m
  %sum = linalg.add ins(%mm, %bias : !m, !m) outs(%empty : !m) -> !m
  %flat = tensor.collapse_shape %sum [[0, 1]] : !m into tensor<36xf32>
  return %mm, %flat : !m, tensor<36xf32>
}

// CHECK-LABEL: @two_products
// CHECK:      %[[FIRST:.+]] = flow.dispatch.region
// CHECK-NEXT:   linalg.matmul
// CHECK-NEXT:   flow.return
// CHECK:        %[[SECOND:.+]] = linalg.matmul
// CHECK-NEXT:   linalg.add ins(%[[FIRST]], %[[SECOND]]
func.func @two_products(%a: !m, %b: !m) -> !m {
  %0 = linalg.matmul ins(%a, %b : !m, !m) outs(%a : !m) -> !m
  %1 = linalg.matmul ins(%b, %a : !m, !m) outs(%a : !m) -> !m
  %2 = linalg.add ins(%0, %1 : !m, !m) outs(%a : !m) -> !m
  return %2 : !m
}

// The last op needs the row sums of the first product, so it cannot join that. Nothing keeps the other from waiting.
// CHECK-LABEL: @cycle
// CHECK:      linalg.matmul ins(%arg1, %arg0
// CHECK-NEXT: flow.return
// CHECK:      linalg.reduce
// CHECK-NEXT: flow.return
// CHECK:      flow.dispatch.region
// CHECK-NEXT: linalg.generic
// CHECK:      flow.dispatch.region
// CHECK-NEXT: linalg.matmul ins(%arg0, %arg1
// CHECK-NEXT: linalg.add
func.func @cycle(%a: !m, %b: !m, %v: tensor<6xf32>) -> !m {
  %early = linalg.matmul ins(%a, %b : !m, !m) outs(%a : !m) -> !m
  %mm = linalg.matmul ins(%b, %a : !m, !m) outs(%a : !m) -> !m
  // expected-remark @+1 {{it has a reduction loop}}
  %sums = linalg.reduce { arith.addf } ins(%mm : !m) outs(%v : tensor<6xf32>) dimensions = [1]
  // expected-remark @+1 {{computed after the product has left its dispatch}}
  %centered = linalg.generic {indexing_maps = [#all, #rows, #all], iterator_types = ["parallel", "parallel"]}
      ins(%mm, %sums : !m, tensor<6xf32>) outs(%a : !m) {
  ^bb0(%x: f32, %sum: f32, %out: f32):
    %d = arith.subf %x, %sum : f32
    linalg.yield %d : f32
  } -> !m
  %total = linalg.add ins(%early, %centered : !m, !m) outs(%a : !m) -> !m
  return %total : !m
}

// The first product is needed outside, but not for the second one's sums: its dispatch can wait for them.
// CHECK-LABEL: @no_cycle
// CHECK:      linalg.matmul ins(%arg1, %arg0
// CHECK-NEXT: flow.return
// CHECK:      linalg.reduce
// CHECK-NEXT: flow.return
// CHECK:      %[[FIRST:.+]] = linalg.matmul ins(%arg0, %arg1
// CHECK-NEXT: linalg.generic {{.*}} ins(%[[FIRST]],
// CHECK:      arith.negf
// CHECK:      linalg.add
func.func @no_cycle(%a: !m, %b: !m, %v: tensor<6xf32>) -> !m {
  %first = linalg.matmul ins(%a, %b : !m, !m) outs(%a : !m) -> !m
  %negated = arith.negf %first : !m
  %second = linalg.matmul ins(%b, %a : !m, !m) outs(%a : !m) -> !m
  // expected-remark @+1 {{it has a reduction loop}}
  %sums = linalg.reduce { arith.addf } ins(%second : !m) outs(%v : tensor<6xf32>) dimensions = [1]
  %centered = linalg.generic {indexing_maps = [#all, #rows, #all], iterator_types = ["parallel", "parallel"]}
      ins(%first, %sums : !m, tensor<6xf32>) outs(%a : !m) {
  ^bb0(%x: f32, %sum: f32, %out: f32):
    %d = arith.subf %x, %sum : f32
    linalg.yield %d : f32
  } -> !m
  // expected-remark @+1 {{computed after the product has left its dispatch}}
  %total = linalg.add ins(%centered, %negated : !m, !m) outs(%a : !m) -> !m
  return %total : !m
}

// The load must follow the store, which needs the product.
util.global private mutable @state = dense<1.0> : !m
// CHECK-LABEL: @cycle_through_memory
// CHECK:      linalg.matmul
// CHECK-NEXT: flow.return
// CHECK:      util.global.store
// CHECK-NEXT: util.global.load
// CHECK-NEXT: flow.dispatch.region
util.func @cycle_through_memory(%a: !m) -> !m {
  %mm = linalg.matmul ins(%a, %a : !m, !m) outs(%a : !m) -> !m
  util.global.store %mm, @state : !m
  %loaded = util.global.load @state : !m
  // expected-remark @+1 {{computed after the product has left its dispatch}}
  %sum = linalg.add ins(%mm, %loaded : !m, !m) outs(%a : !m) -> !m
  util.return %sum : !m
}

// A size is no use of the product, and an earlier user moves below the dispatch.
// CHECK-LABEL: @sizes
// CHECK:      %[[M:.+]] = tensor.dim %arg0
// CHECK-NEXT: %[[R:.+]]:2 = flow.dispatch.region -> (tensor<?x6xf32>{%[[M]]}, tensor<?x6xf32>{%[[M]]})
// CHECK:        tensor.empty(%[[M]])
// CHECK-NEXT:   linalg.exp
// CHECK:      arith.negf %[[R]]#0
func.func @sizes(%a: tensor<?x6xf32>, %b: !m) -> (tensor<?x6xf32>, tensor<?x6xf32>) {
  %c0 = arith.constant 0 : index
  %mm = linalg.matmul ins(%a, %b : tensor<?x6xf32>, !m) outs(%a : tensor<?x6xf32>) -> tensor<?x6xf32>
  %negated = arith.negf %mm : tensor<?x6xf32>
  %rows = tensor.dim %mm, %c0 : tensor<?x6xf32>
  %empty = tensor.empty(%rows) : tensor<?x6xf32>
  %exp = linalg.exp ins(%mm : tensor<?x6xf32>) outs(%empty : tensor<?x6xf32>) -> tensor<?x6xf32>
  return %negated, %exp : tensor<?x6xf32>, tensor<?x6xf32>
}
