// A product takes in a transpose, which costs nothing to repeat, but no arithmetic.
// RUN: pyopt %s --linalg-generalize-named-ops=keep=linalg.fill --linalg-fuse-elementwise-ops=repeat-work=false \
// RUN:   --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s

!t = tensor<4x4xf32>

// CHECK: linalg.fill
// CHECK: %[[ABS:.+]] = linalg.generic
// CHECK: linalg.generic {{.*}} ins(%arg1, %[[ABS]] :
func.func @f(%a: !t, %b: !t, %start: f32) -> !t {
  %out = linalg.fill ins(%start : f32) outs(%a : !t) -> !t
  // expected-remark @+1 {{each step of loop d1 of its consumer would repeat its work}}
  %0 = linalg.abs ins(%a : !t) outs(%a : !t) -> !t
  %1 = linalg.transpose ins(%b : !t) outs(%a : !t) permutation = [1, 0]
  %2 = linalg.matmul ins(%0, %1 : !t, !t) outs(%out : !t) -> !t
  return %2 : !t
}
