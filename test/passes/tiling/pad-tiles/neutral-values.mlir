// A plain reduction is padded with the value that changes nothing.
// RUN: pyopt %s --tile=tile-sizes=4,4 --pad-tiles --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: func @mulf
// CHECK:         arith.constant 1.000000e+00 : f32
// CHECK:         linalg.reduce {{.*}} : tensor<4x4xf32>) outs(
func.func @mulf(%x: tensor<5x6xf32>, %out: tensor<5xf32>) -> tensor<5xf32> {
  %0 = linalg.reduce { arith.mulf } ins(%x : tensor<5x6xf32>) outs(%out : tensor<5xf32>) dimensions = [1]
  return %0 : tensor<5xf32>
}

// CHECK-LABEL: func @maximumf
// CHECK:         arith.constant 0xFF800000 : f32
// CHECK:         linalg.reduce {{.*}} : tensor<4x4xf32>) outs(
func.func @maximumf(%x: tensor<5x6xf32>, %out: tensor<5xf32>) -> tensor<5xf32> {
  %0 = linalg.reduce { arith.maximumf } ins(%x : tensor<5x6xf32>) outs(%out : tensor<5xf32>) dimensions = [1]
  return %0 : tensor<5xf32>
}

// CHECK-LABEL: func @minimumf
// CHECK:         arith.constant 0x7F800000 : f32
// CHECK:         linalg.reduce {{.*}} : tensor<4x4xf32>) outs(
func.func @minimumf(%x: tensor<5x6xf32>, %out: tensor<5xf32>) -> tensor<5xf32> {
  %0 = linalg.reduce { arith.minimumf } ins(%x : tensor<5x6xf32>) outs(%out : tensor<5xf32>) dimensions = [1]
  return %0 : tensor<5xf32>
}

// CHECK-LABEL: func @maxnumf
// CHECK:         arith.constant 0x7FC00000 : f32
// CHECK:         linalg.reduce {{.*}} : tensor<4x4xf32>) outs(
func.func @maxnumf(%x: tensor<5x6xf32>, %out: tensor<5xf32>) -> tensor<5xf32> {
  %0 = linalg.reduce { arith.maxnumf } ins(%x : tensor<5x6xf32>) outs(%out : tensor<5xf32>) dimensions = [1]
  return %0 : tensor<5xf32>
}

// CHECK-LABEL: func @maxsi
// CHECK:         arith.constant -128 : i8
// CHECK:         linalg.reduce {{.*}} : tensor<4x4xi8>) outs(
func.func @maxsi(%x: tensor<5x6xi8>, %out: tensor<5xi8>) -> tensor<5xi8> {
  %0 = linalg.reduce { arith.maxsi } ins(%x : tensor<5x6xi8>) outs(%out : tensor<5xi8>) dimensions = [1]
  return %0 : tensor<5xi8>
}

// CHECK-LABEL: func @minsi
// CHECK:         arith.constant 127 : i8
// CHECK:         linalg.reduce {{.*}} : tensor<4x4xi8>) outs(
func.func @minsi(%x: tensor<5x6xi8>, %out: tensor<5xi8>) -> tensor<5xi8> {
  %0 = linalg.reduce { arith.minsi } ins(%x : tensor<5x6xi8>) outs(%out : tensor<5xi8>) dimensions = [1]
  return %0 : tensor<5xi8>
}

// CHECK-LABEL: func @minui
// CHECK:         arith.constant -1 : i8
// CHECK:         linalg.reduce {{.*}} : tensor<4x4xi8>) outs(
func.func @minui(%x: tensor<5x6xi8>, %out: tensor<5xi8>) -> tensor<5xi8> {
  %0 = linalg.reduce { arith.minui } ins(%x : tensor<5x6xi8>) outs(%out : tensor<5xi8>) dimensions = [1]
  return %0 : tensor<5xi8>
}

// CHECK-LABEL: func @andi
// CHECK:         arith.constant -1 : i8
// CHECK:         linalg.reduce {{.*}} : tensor<4x4xi8>) outs(
func.func @andi(%x: tensor<5x6xi8>, %out: tensor<5xi8>) -> tensor<5xi8> {
  %0 = linalg.reduce { arith.andi } ins(%x : tensor<5x6xi8>) outs(%out : tensor<5xi8>) dimensions = [1]
  return %0 : tensor<5xi8>
}

// CHECK-LABEL: func @xori
// CHECK:         arith.constant 0 : i8
// CHECK:         linalg.reduce {{.*}} : tensor<4x4xi8>) outs(
func.func @xori(%x: tensor<5x6xi8>, %out: tensor<5xi8>) -> tensor<5xi8> {
  %0 = linalg.reduce { arith.xori } ins(%x : tensor<5x6xi8>) outs(%out : tensor<5xi8>) dimensions = [1]
  return %0 : tensor<5xi8>
}
