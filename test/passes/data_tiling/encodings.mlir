// RUN: pyopt %s --set-encoding --propagate-encodings --remarks --verify-diagnostics --verify-numerics=strict \
// RUN:   --mlir-print-local-scope | FileCheck %s

#all = affine_map<(m, n) -> (m, n)>

// CHECK-LABEL: @operands
// CHECK:      %[[M:.+]] = tensor.dim %arg0
// CHECK:      set_encoding %arg0 encoding_dims{%[[M]]} {{.*}}operand_index = 0 : index{{.*}}iteration_sizes = [?, 5, 3]
// CHECK-NEXT: set_encoding %arg1 encoding_dims{%[[M]]} {{.*}}operand_index = 1 : index
// CHECK-NEXT: tensor.empty(%[[M]]) {{.*}}operand_index = 2 : index
// CHECK-NEXT: linalg.fill
// CHECK-NEXT: %[[MM:.+]] = linalg.matmul
// CHECK-NEXT: %[[PLAIN:.+]] = iree_encoding.unset_encoding %[[MM]]
// CHECK-NEXT: %[[BIAS:.+]] = iree_encoding.set_encoding %arg2 {{.*}}(d0, d1)>, affine_map<(d0, d1) -> (0, d1)>]]
// CHECK-NEXT: tensor.empty(%[[M]]) : tensor<5x?xf16, {{.*}}(d0, d1)>, affine_map<(d0, d1) -> (d1, d0)>]]
// CHECK-NEXT: %[[SUM:.+]] = linalg.generic {{.*}} ins(%[[BIAS]], %[[MM]] :
// CHECK:      %[[OUT:.+]] = iree_encoding.unset_encoding %[[SUM]] {{.*}} -> tensor<5x?xf16>{%[[M]]}
// CHECK-NEXT: return %[[PLAIN]], %[[OUT]]
func.func @operands(%a: tensor<?x3xf32>, %b: tensor<3x5xf32>, %bias: tensor<1x5xf32>) -> (tensor<?x5xf32>, tensor<5x?xf16>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %m = tensor.dim %a, %c0 : tensor<?x3xf32>
  %empty = tensor.empty(%m) : tensor<?x5xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x5xf32>) -> tensor<?x5xf32>
  %mm = linalg.matmul ins(%a, %b : tensor<?x3xf32>, tensor<3x5xf32>) outs(%zeros : tensor<?x5xf32>) -> tensor<?x5xf32>
  %out = tensor.empty(%m) : tensor<5x?xf16>
  %sum = linalg.generic {indexing_maps = [affine_map<(m, n) -> (0, n)>, #all, affine_map<(m, n) -> (n, m)>],
                         iterator_types = ["parallel", "parallel"]}
      ins(%bias, %mm : tensor<1x5xf32>, tensor<?x5xf32>) outs(%out : tensor<5x?xf16>) {
  ^bb0(%x: f32, %y: f32, %o: f16):
    %s = arith.addf %x, %y : f32
    %h = arith.truncf %s : f32 to f16
    linalg.yield %h : f16
  } -> tensor<5x?xf16>
  return %mm, %sum : tensor<?x5xf32>, tensor<5x?xf16>
}

// CHECK-LABEL: @left_alone
// CHECK-NOT: encoding
func.func @left_alone(%a: tensor<4x4xi8>, %c: tensor<4x4xi32>, %v: tensor<4xi32>, %s: tensor<i32>)
    -> (tensor<4x4xi32>, tensor<i32>, tensor<4x4xi32>) {
  // expected-remark @+1 {{as signed numbers, but this product has arith.extui}}
  %0 = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %a : tensor<4x4xi8>, tensor<4x4xi8>)
      outs(%c : tensor<4x4xi32>) -> tensor<4x4xi32>
  // expected-remark @+1 {{expected one K loop, one M or N loop or one of each}}
  %1 = linalg.dot ins(%v, %v : tensor<4xi32>, tensor<4xi32>) outs(%s : tensor<i32>) -> tensor<i32>
  // expected-remark @+1 {{its compilation_info was chosen for the plain layout}}
  %2 = linalg.matmul {compilation_info = #iree_codegen.compilation_info<lowering_config = #iree_codegen.lowering_config<>>}
      ins(%a, %a : tensor<4x4xi8>, tensor<4x4xi8>) outs(%c : tensor<4x4xi32>) -> tensor<4x4xi32>
  return %0, %1, %2 : tensor<4x4xi32>, tensor<i32>, tensor<4x4xi32>
}

!m = tensor<4x4xi32>

// CHECK-LABEL: @not_consumers
// CHECK:     unset_encoding {{.*}} -> tensor<4x4xi32>{{$}}
// CHECK-NOT: encoding
func.func @not_consumers(%a: !m, %v: tensor<4xi32>, %cube: tensor<4x4x2xi32>, %c: i1) -> (!m, tensor<4xi32>, tensor<4x4x2xi32>, !m) {
  %mm = linalg.matmul ins(%a, %a : !m, !m) outs(%a : !m) -> !m
  %threes = arith.constant dense<3> : !m
  // expected-remark @+1 {{until the tiles are known, because arith.divsi could divide by zero in the padding}}
  %0 = linalg.div ins(%mm, %threes : !m, !m) outs(%a : !m) -> !m
  // expected-remark @+1 {{it has a reduction loop}}
  %1 = linalg.reduce { arith.addi } ins(%mm : !m) outs(%v : tensor<4xi32>) dimensions = [1]
  // expected-remark @+1 {{expected the map of the product to be a permutation}}
  %2 = linalg.broadcast ins(%mm : !m) outs(%cube : tensor<4x4x2xi32>) dimensions = [2]
  %3 = scf.if %c -> !m {
    // expected-remark @+1 {{made plain in another block}}
    %sum = linalg.add ins(%mm, %a : !m, !m) outs(%a : !m) -> !m
    scf.yield %sum : !m
  } else {
    scf.yield %a : !m
  }
  return %0, %1, %2, %3 : !m, tensor<4xi32>, tensor<4x4x2xi32>, !m
}
