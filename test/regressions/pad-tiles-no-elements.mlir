// No slice of a tensor with a static size of 0 is valid, so a padded result could not be cut back.
// RUN: pyopt %s --pad-tiles --remarks --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @no_rows
// CHECK-NOT:   tensor.pad
// CHECK:       linalg.abs
func.func @no_rows(%t: tensor<0x?xf32>, %n: index) -> tensor<0x?xf32> {
  %size = affine.min affine_map<(n) -> (n, 4)>(%n)
  %e = tensor.empty(%size) : tensor<0x?xf32>
  // expected-remark @+1 {{nothing to pad: an operand of type tensor<0x?xf32> has no elements}}
  %0 = linalg.abs ins(%t : tensor<0x?xf32>) outs(%e : tensor<0x?xf32>) -> tensor<0x?xf32>
  return %0 : tensor<0x?xf32>
}
