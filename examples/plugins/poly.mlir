// RUN: pyopt %s --load-plugin %S/poly.py --split-input-file --lower-poly \
// RUN:   --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: func.func @parabola
// CHECK-SAME:    (%[[X:.+]]: tensor<4xf32>)
// CHECK:         %[[THREE:.+]] = arith.constant dense<3.0
// CHECK:         arith.mulf %[[THREE]], %[[X]]
// CHECK-NOT:     poly.eval
func.func @parabola(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = poly.eval [3, -2, 1] at %x : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// CHECK-LABEL: func.func @any_size
// CHECK-NEXT:    poly.eval [2, 1] at %{{.+}} : tensor<?xf32>
func.func @any_size(%x: tensor<?xf32>) -> tensor<?xf32> {
  // expected-remark @+1 {{a constant cannot have the type tensor<?xf32>}}
  %y = poly.eval [2, 1] at %x : tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

func.func @empty(%x: f32) -> f32 {
  // expected-error @+1 {{needs at least one coefficient}}
  %y = poly.eval [] at %x : f32
  return %y : f32
}
