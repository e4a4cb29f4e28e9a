// RUN: pyopt %s --hoist-encodings --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s --check-prefixes=CHECK,HOIST
// RUN: pyopt %s --hoist-encodings=strategy=auto --verify-numerics=strict | FileCheck %s --check-prefixes=CHECK,AUTO
// RUN: pyopt %s --hoist-encodings=strategy=gather --verify-numerics=strict | FileCheck %s --check-prefixes=CHECK,GATHER

!m = tensor<2x2xf32>
util.global private @fixed = dense<[[1.0, 2.0], [3.0, 4.0]]> : !m
util.global private mutable @changing = dense<[[5.0, 6.0], [7.0, 8.0]]> : !m

// CHECK-LABEL: @by_origin
// CHECK:  linalg.transpose ins(%arg0
// GATHER: flow.dispatch.region
// CHECK:  linalg.transpose ins(%cst
// CHECK:  linalg.transpose ins(%fixed
// AUTO:   flow.dispatch.region
// CHECK:  linalg.transpose ins(%changing
// CHECK:  linalg.transpose ins(%arg1
// HOIST:  flow.dispatch.region
// CHECK:  linalg.matmul
func.func @by_origin(%a: !m, %b: !m) -> !m {
  %constant = arith.constant dense<[[0.0, 1.0], [2.0, 3.0]]> : !m
  %fixed = util.global.load @fixed : !m
  %changing = util.global.load @changing : !m
  %r = flow.dispatch.region -> (!m) {
    %e = tensor.empty() : !m
    %lhs = linalg.transpose ins(%a : !m) outs(%e : !m) permutation = [1, 0]
    %0 = linalg.transpose ins(%constant : !m) outs(%e : !m) permutation = [1, 0]
    %1 = linalg.transpose ins(%fixed : !m) outs(%e : !m) permutation = [1, 0]
    %2 = linalg.transpose ins(%changing : !m) outs(%e : !m) permutation = [1, 0]
    %3 = linalg.transpose ins(%b : !m) outs(%e : !m) permutation = [1, 0]
    %mm = linalg.matmul ins(%lhs, %b : !m, !m) outs(%0 : !m) -> !m
    %4 = linalg.add ins(%mm, %1 : !m, !m) outs(%e : !m) -> !m
    %5 = linalg.mul ins(%4, %2 : !m, !m) outs(%e : !m) -> !m
    %6 = linalg.sub ins(%5, %3 : !m, !m) outs(%e : !m) -> !m
    flow.return %6 : !m
  }
  return %r : !m
}

// The pad takes its constant along, and the producer gets the new size.
// CHECK-LABEL: @into_the_producer
// CHECK:      %[[M:.+]] = affine.apply
// CHECK-NEXT: %[[P:.+]] = flow.dispatch.region -> (tensor<?x2xf32>{%[[M]]})
// CHECK-NEXT:   linalg.abs
// CHECK-NEXT:   arith.constant 2.5
// CHECK-NEXT:   tensor.pad
// CHECK:      flow.dispatch.region
// CHECK-NEXT:   linalg.matmul ins(%[[P]],
func.func @into_the_producer(%a: tensor<?x2xf32>, %b: !m) -> tensor<?x2xf32> {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %a, %c0 : tensor<?x2xf32>
  %p = flow.dispatch.region -> (tensor<?x2xf32>{%m}) {
    %0 = linalg.abs ins(%a : tensor<?x2xf32>) outs(%a : tensor<?x2xf32>) -> tensor<?x2xf32>
    flow.return %0 : tensor<?x2xf32>
  }
  %rows = tensor.dim %p, %c0 : tensor<?x2xf32>
  %more = affine.apply affine_map<()[m] -> (m + 1)>()[%rows]
  %acc = tensor.generate %more {
  ^bb0(%i: index, %j: index):
    %one = arith.constant 1.0 : f32
    tensor.yield %one : f32
  } : tensor<?x2xf32>
  %r = flow.dispatch.region -> (tensor<?x2xf32>{%more}) {
    %value = arith.constant 2.5 : f32
    %lhs = tensor.pad %p low[1, 0] high[0, 0] {
    ^bb0(%i: index, %j: index):
      tensor.yield %value : f32
    } : tensor<?x2xf32> to tensor<?x2xf32>
    %mm = linalg.matmul ins(%lhs, %b : tensor<?x2xf32>, !m) outs(%acc : tensor<?x2xf32>) -> tensor<?x2xf32>
    flow.return %mm : tensor<?x2xf32>
  }
  return %r : tensor<?x2xf32>
}

// CHECK-LABEL: @needs_an_inner_value
// CHECK: flow.dispatch.region
// CHECK: tensor.pad
func.func @needs_an_inner_value(%row: tensor<1x2xf32>, %b: !m) -> !m {
  %c0 = arith.constant 0 : index
  %r = flow.dispatch.region -> (!m) {
    %mm = linalg.matmul ins(%b, %b : !m, !m) outs(%b : !m) -> !m
    %corner = tensor.extract %mm[%c0, %c0] : !m
    // expected-remark @+1 {{it needs a value that linalg.matmul gives only later}}
    %bias = tensor.pad %row low[1, 0] high[0, 0] {
    ^bb0(%i: index, %j: index):
      tensor.yield %corner : f32
    } : tensor<1x2xf32> to !m
    %sum = linalg.add ins(%mm, %bias : !m, !m) outs(%b : !m) -> !m
    flow.return %sum : !m
  }
  return %r : !m
}
