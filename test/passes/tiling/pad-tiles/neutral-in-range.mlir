// The padding is a number that the type has and that the op's flags allow. Where there is none, the op is masked.
// RUN: pyopt %s --tile=tile-sizes=0,4 --pad-tiles --verify-numerics | FileCheck %s

// CHECK-LABEL: func @no_infinity
// CHECK:         %[[PAD:.+]] = arith.constant -4.480000e+02
// CHECK:         tensor.yield %[[PAD]]
func.func @no_infinity(%x: tensor<2x6xf8E4M3FN>, %out: tensor<2xf8E4M3FN>) -> tensor<2xf8E4M3FN> {
  %0 = linalg.reduce ins(%x : tensor<2x6xf8E4M3FN>) outs(%out : tensor<2xf8E4M3FN>) dimensions = [1] (%a: f8E4M3FN, %b: f8E4M3FN) {
    %r = arith.maximumf %a, %b : f8E4M3FN
    linalg.yield %r : f8E4M3FN
  }
  return %0 : tensor<2xf8E4M3FN>
}

// CHECK-LABEL: func @no_negative_zero
// CHECK:         %[[PAD:.+]] = arith.constant 2.400000e+02
// CHECK:         tensor.yield %[[PAD]]
func.func @no_negative_zero(%x: tensor<2x6xf8E4M3FNUZ>, %out: tensor<2xf8E4M3FNUZ>) -> tensor<2xf8E4M3FNUZ> {
  %0 = linalg.reduce ins(%x : tensor<2x6xf8E4M3FNUZ>) outs(%out : tensor<2xf8E4M3FNUZ>) dimensions = [1] (%a: f8E4M3FNUZ, %b: f8E4M3FNUZ) {
    %r = arith.minimumf %a, %b : f8E4M3FNUZ
    linalg.yield %r : f8E4M3FNUZ
  }
  return %0 : tensor<2xf8E4M3FNUZ>
}

// CHECK-LABEL: func @no_nan
// CHECK:         %[[PAD:.+]] = arith.constant -6.000000e+00
// CHECK:         tensor.yield %[[PAD]]
func.func @no_nan(%x: tensor<2x6xf4E2M1FN>, %out: tensor<2xf4E2M1FN>) -> tensor<2xf4E2M1FN> {
  %0 = linalg.reduce ins(%x : tensor<2x6xf4E2M1FN>) outs(%out : tensor<2xf4E2M1FN>) dimensions = [1] (%a: f4E2M1FN, %b: f4E2M1FN) {
    %r = arith.maxnumf %a, %b : f4E2M1FN
    linalg.yield %r : f4E2M1FN
  }
  return %0 : tensor<2xf4E2M1FN>
}

// CHECK-LABEL: func @promises_no_nan
// CHECK:         %[[PAD:.+]] = arith.constant 0xFF800000
// CHECK:         tensor.yield %[[PAD]]
func.func @promises_no_nan(%x: tensor<2x6xf32>, %out: tensor<2xf32>) -> tensor<2xf32> {
  %0 = linalg.reduce ins(%x : tensor<2x6xf32>) outs(%out : tensor<2xf32>) dimensions = [1] (%a: f32, %b: f32) {
    %r = arith.maxnumf %a, %b fastmath<nnan> : f32
    linalg.yield %r : f32
  }
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func @promises_finite
// CHECK:         %[[PAD:.+]] = arith.constant 6.550400e+04
// CHECK:         tensor.yield %[[PAD]]
func.func @promises_finite(%x: tensor<2x6xf16>, %out: tensor<2xf16>) -> tensor<2xf16> {
  %0 = linalg.reduce ins(%x : tensor<2x6xf16>) outs(%out : tensor<2xf16>) dimensions = [1] (%a: f16, %b: f16) {
    %r = arith.minnumf %a, %b fastmath<fast> : f16
    linalg.yield %r : f16
  }
  return %0 : tensor<2xf16>
}

// CHECK-LABEL: func @promises_no_infinity
// CHECK:         %[[PAD:.+]] = arith.constant -3.40282347E+38
// CHECK:         tensor.yield %[[PAD]]
func.func @promises_no_infinity(%x: tensor<2x6xf32>, %out: tensor<2xf32>) -> tensor<2xf32> {
  %0 = linalg.reduce ins(%x : tensor<2x6xf32>) outs(%out : tensor<2xf32>) dimensions = [1] (%a: f32, %b: f32) {
    %r = arith.maximumf %a, %b fastmath<ninf> : f32
    linalg.yield %r : f32
  }
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func @keeps_the_sign_of_zero
// CHECK:         %[[PAD:.+]] = arith.constant -0.000000e+00
// CHECK:         tensor.yield %[[PAD]]
func.func @keeps_the_sign_of_zero(%x: tensor<2x6xf32>, %out: tensor<2xf32>) -> tensor<2xf32> {
  %0 = linalg.reduce ins(%x : tensor<2x6xf32>) outs(%out : tensor<2xf32>) dimensions = [1] (%a: f32, %b: f32) {
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  }
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func @no_zero
// CHECK:         arith.select
func.func @no_zero(%x: tensor<2x6xf8E8M0FNU>, %out: tensor<2xf8E8M0FNU>) -> tensor<2xf8E8M0FNU> {
  %0 = linalg.reduce ins(%x : tensor<2x6xf8E8M0FNU>) outs(%out : tensor<2xf8E8M0FNU>) dimensions = [1] (%a: f8E8M0FNU, %b: f8E8M0FNU) {
    %r = arith.addf %a, %b : f8E8M0FNU
    linalg.yield %r : f8E8M0FNU
  }
  return %0 : tensor<2xf8E8M0FNU>
}

// CHECK-LABEL: func @true_is_minus_one
// CHECK:         arith.select
func.func @true_is_minus_one(%x: tensor<2x6xi1>, %out: tensor<2xi1>) -> tensor<2xi1> {
  %0 = linalg.reduce ins(%x : tensor<2x6xi1>) outs(%out : tensor<2xi1>) dimensions = [1] (%a: i1, %b: i1) {
    %r = arith.muli %a, %b overflow<nsw> : i1
    linalg.yield %r : i1
  }
  return %0 : tensor<2xi1>
}
