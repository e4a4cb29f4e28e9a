// RUN: pyopt %s --allow-unregistered-dialect --data-tiling-fusion=target=cpu | FileCheck %s
// RUN: pyopt %s --allow-unregistered-dialect --combine-layout-ops --lower-iree-ops | FileCheck %s --check-prefix=LOWERED

!m = tensor<?x?xf32>

// CHECK-LABEL: @branches
// CHECK: ^bb1
// CHECK:   scf.for
// CHECK:     flow.dispatch.region
// CHECK:       %[[MM:.+]] = linalg.mmt4d
// CHECK:       linalg.generic {{.*}} ins(%[[MM]],
// CHECK: ^bb2:
// CHECK-NEXT: linalg.matmul
// CHECK-NEXT: linalg.transpose
func.func @branches(%a: !m, %n: index) -> !m {
  %start = tensor.cast %a : !m to !m
  cf.br ^loop
^loop:
  %r = scf.for %i = %n to %n step %n iter_args(%x = %start) -> !m {
    %0 = linalg.matmul ins(%x, %start : !m, !m) outs(%x : !m) -> !m
    %1 = linalg.add ins(%0, %start : !m, !m) outs(%x : !m) -> !m
    scf.yield %1 : !m
  }
  return %r : !m
^unreachable:
  %y = linalg.matmul ins(%z, %z : !m, !m) outs(%z : !m) -> !m
  %z = linalg.transpose ins(%z : !m) outs(%y : !m) permutation = [1, 0]
  return %z : !m
}

// CHECK-LABEL: @unknown_ops
// CHECK:      "demo.region"
// CHECK-NEXT:   linalg.matmul
// CHECK:      linalg.mmt4d
// CHECK:      linalg.generic {{.*}} : tensor<?x?xf32>) outs
// CHECK:        "demo.scalar"
func.func @unknown_ops(%a: !m) -> !m {
  %0 = "demo.region"() ({
    %inner = linalg.matmul ins(%a, %a : !m, !m) outs(%a : !m) -> !m
    "demo.yield"(%inner) : (!m) -> ()
  }) : () -> !m
  %1 = linalg.matmul ins(%0, %a : !m, !m) outs(%a : !m) -> !m
  %2 = linalg.generic {indexing_maps = [affine_map<(m, n) -> (m, n)>, affine_map<(m, n) -> (m, n)>],
                       iterator_types = ["parallel", "parallel"]} ins(%1 : !m) outs(%a : !m) {
  ^bb0(%x: f32, %out: f32):
    %y = "demo.scalar"(%x) : (f32) -> f32
    linalg.yield %y : f32
  } -> !m
  return %2 : !m
}

// LOWERED-LABEL: @iree_ops_in_an_unknown_op
// LOWERED:      "demo.region"
// LOWERED-NEXT:   iree_encoding.set_encoding
func.func @iree_ops_in_an_unknown_op(%a: tensor<4xf32>) {
  "demo.region"() ({
    %0 = iree_encoding.set_encoding %a : tensor<4xf32> -> tensor<4xf32, #iree_encoding.testing<>>
    "demo.yield"(%0) : (tensor<4xf32, #iree_encoding.testing<>>) -> ()
  }) : () -> ()
  return
}
