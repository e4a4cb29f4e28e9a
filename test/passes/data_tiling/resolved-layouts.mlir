// RUN: pyopt %s --materialize-encodings --verify-diagnostics | FileCheck %s
// RUN: pyopt %s --materialize-encodings -o %t
// RUN: pyopt-run %s --entry swizzle --compare %t

#tiles = #iree_encoding.layout<[#iree_cpu.cpu_encoding_resolver<configuration = {encoding_info = {
    innerDimsPos = [1, 0], innerTileSizes = [8, 4], outerDimsPerm = [1, 0]}}>]>
#swizzled = #iree_encoding.layout<[#iree_gpu.gpu_encoding_resolver<configuration = {encoding_info = {
    innerDimsPos = [0, 1], innerTileSizes = [8, 4], outerDimsPerm = [0, 1], swizzle = {
      expandShape = [[["CrossIntrinsic", 2 : i16], ["CrossThread", 4 : i16]], [["Internal", 4 : i16]]],
      permutation = [1, 2, 0]}}}>]>
#scalable = #iree_encoding.layout<[#iree_cpu.cpu_encoding_resolver<configuration = {encoding_info = {
    innerDimsPos = [0], innerTileSizes = [-9223372036854775808], outerDimsPerm = [0]}}>]>

// CHECK-LABEL: func @signature
// CHECK-SAME:    -> tensor<1x8x8x4xf32>
// CHECK:         linalg.pack {{.*}} outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [8, 4]
func.func @signature(%x: tensor<32x8xf32>) -> tensor<32x8xf32, #tiles> {
  %0 = iree_encoding.set_encoding %x : tensor<32x8xf32> -> tensor<32x8xf32, #tiles>
  return %0 : tensor<32x8xf32, #tiles>
}

// CHECK-LABEL: func @swizzle
// CHECK:         linalg.pack
// CHECK:         tensor.expand_shape {{.*}} into tensor<2x3x2x4x4xf32>
// CHECK:         linalg.transpose {{.*}} permutation = [0, 1, 3, 4, 2]
// CHECK:         linalg.unpack
func.func @swizzle(%x: tensor<13x9xf32>) -> tensor<13x9xf32> {
  %0 = iree_encoding.set_encoding %x : tensor<13x9xf32> -> tensor<13x9xf32, #swizzled>
  %1 = iree_encoding.unset_encoding %0 : tensor<13x9xf32, #swizzled> -> tensor<13x9xf32>
  return %1 : tensor<13x9xf32>
}

// CHECK-LABEL: func @not_constant(%{{.+}}: tensor<8xf32>)
// expected-warning @+1 {{the resolved layout of 'tensor<8xf32>' is dropped: its tile sizes are not constants}}
func.func @not_constant(%x: tensor<8xf32, #scalable>) {
  return
}
