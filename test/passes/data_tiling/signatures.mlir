// RUN: pyopt %s --form-dispatches --materialize-encodings=target=cpu --split-input-file --verify-diagnostics \
// RUN:   --allow-unregistered-dialect | FileCheck %s

#maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
!acc = tensor<?x9xf32, #iree_encoding.encoding<operand_index = 2, op_type = matmul, element_types = [f32, f32, f32], user_indexing_maps = #maps>>

// The number of tiles is all that the dispatch needs.
// CHECK:      util.func private @twice(%arg0: tensor<?x2x8x8xf32>) -> tensor<?x2x8x8xf32>
// CHECK:        %[[TILES:.+]] = tensor.dim %arg0, %{{.*}} : tensor<?x2x8x8xf32>
// CHECK-NEXT:   flow.dispatch.region -> (tensor<?x2x8x8xf32>{%[[TILES]]})
// CHECK:      util.call @twice(%arg0) : (tensor<?x2x8x8xf32>) -> tensor<?x2x8x8xf32>
util.func private @twice(%x: !acc) -> !acc {
  %0 = linalg.add ins(%x, %x : !acc, !acc) outs(%x : !acc) -> !acc
  util.return %0 : !acc
}

util.func @caller(%x: !acc) -> !acc {
  %0 = util.call @twice(%x) : (!acc) -> !acc
  util.return %0 : !acc
}

// -----

#maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
!acc = tensor<?x9xf32, #iree_encoding.encoding<operand_index = 2, op_type = matmul, element_types = [f32, f32, f32], user_indexing_maps = #maps>>

func.func @lost_size(%x: !acc) -> tensor<?x9xf32> {
  %c0 = arith.constant 0 : index
  // expected-error @+1 {{a plain size is needed, but only an encoded argument has it}}
  %m = tensor.dim %x, %c0 : !acc
  %0 = iree_encoding.unset_encoding %x : !acc -> tensor<?x9xf32>{%m}
  return %0 : tensor<?x9xf32>
}

// -----

func.func @unknown_user(%x: tensor<4xf32, #iree_encoding.testing<>>) {
  // expected-error @+1 {{cannot remove the encodings of 'demo.use'}}
  "demo.use"(%x) : (tensor<4xf32, #iree_encoding.testing<>>) -> ()
  return
}
