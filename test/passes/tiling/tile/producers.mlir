// RUN: pyopt %s --tile="tile-sizes=4,4,4 fuse-producers=true op=linalg.matmul" --verify-numerics=strict | FileCheck %s
// RUN: pyopt %s --tile="tile-sizes=4,4,4 interchange=2,0,1 fuse-producers=true op=linalg.matmul" --verify-numerics=strict \
// RUN:   | FileCheck %s --check-prefix=KFIRST

!t = tensor<10x10xf32>

// The producers of the output run once, above the reduction loop and in the carried value.
// CHECK-LABEL: func @output_chain
// CHECK-NOT:     linalg.
// CHECK:         scf.for {{.*}} = %arg1)
// CHECK:           scf.for {{.*}} iter_args(%[[OUT:[^ ]+]] =
// CHECK:             %[[TILE:.+]] = tensor.extract_slice %[[OUT]]
// CHECK-NEXT:        %[[FILL:.+]] = linalg.fill {{.*}} outs(%[[TILE]] :
// CHECK-NEXT:        %[[EXP:.+]] = linalg.exp ins(%[[FILL]] : {{.*}} outs(%[[FILL]] :
// CHECK-NEXT:        %[[SUM:.+]] = scf.for {{.*}} iter_args(%[[ACC:[^ ]+]] = %[[EXP]])
// CHECK:               linalg.abs
// CHECK:               tensor.extract_slice %[[ACC]][0, 0]
// CHECK:             tensor.insert_slice %[[SUM]] into %[[OUT]]
// KFIRST-LABEL: func @output_chain
// KFIRST:        %[[EXP:.+]] = linalg.exp {{.*}} -> tensor<10x10xf32>
// KFIRST-NEXT:   arith.constant
// KFIRST:        scf.for {{.*}} = %[[EXP]])
func.func @output_chain(%a: !t, %c: !t) -> !t {
  %one = arith.constant 1.0 : f32
  %abs = linalg.abs ins(%a : !t) outs(%a : !t) -> !t
  %fill = linalg.fill ins(%one : f32) outs(%c : !t) -> !t
  %exp = linalg.exp ins(%fill : !t) outs(%fill : !t) -> !t
  %0 = linalg.matmul ins(%abs, %a : !t, !t) outs(%exp : !t) -> !t
  return %0 : !t
}

// One value is read in two places and is the output too. The original stays for its other user.
// CHECK-LABEL: func @three_roles
// CHECK:         %[[WHOLE:.+]] = linalg.negf {{.*}} -> tensor<10x10xf32>
// CHECK-COUNT-3: linalg.negf {{.*}} -> tensor<?x?xf32>
// CHECK:         return %{{.+}}, %[[WHOLE]]
func.func @three_roles(%a: !t) -> (!t, !t) {
  %neg = linalg.negf ins(%a : !t) outs(%a : !t) -> !t
  %0 = linalg.matmul ins(%neg, %neg : !t, !t) outs(%neg : !t) -> !t
  return %0, %neg : !t, !t
}

// CHECK-LABEL: func @dim_is_no_user
// CHECK-NOT:     linalg.
// CHECK:         %[[ROWS:.+]] = tensor.dim %arg1
// CHECK:         scf.for
// CHECK:           cf.assert
// CHECK:         return %{{.+}}, %[[ROWS]]
func.func @dim_is_no_user(%a: !t, %c: tensor<?x10xf32>) -> (tensor<?x10xf32>, index) {
  %c0 = arith.constant 0 : index
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      outs(%c : tensor<?x10xf32>) {
  ^bb0(%x: f32):
    %is_number = arith.cmpf ord, %x, %x : f32
    cf.assert %is_number, "NaN"
    linalg.yield %x : f32
  } -> tensor<?x10xf32>
  %n = tensor.dim %rows, %c0 : tensor<?x10xf32>
  %0 = linalg.matmul ins(%rows, %a : tensor<?x10xf32>, !t) outs(%c : tensor<?x10xf32>) -> tensor<?x10xf32>
  return %0, %n : tensor<?x10xf32>, index
}

// Neither a diagonal nor a softmax across the tiles can be computed from a slice.
// CHECK-LABEL: func @not_fusable
// CHECK:         linalg.generic
// CHECK:         linalg.softmax
// CHECK:         scf.for
// CHECK-NOT:     linalg.{{generic|softmax}}
func.func @not_fusable(%a: !t) -> !t {
  %diagonal = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]} outs(%a : !t) {
  ^bb0(%x: f32):
    %y = arith.negf %x : f32
    linalg.yield %y : f32
  } -> !t
  %soft = linalg.softmax dimension(0) ins(%a : !t) outs(%a : !t) -> !t
  %0 = linalg.matmul ins(%soft, %diagonal : !t, !t) outs(%a : !t) -> !t
  return %0 : !t
}
