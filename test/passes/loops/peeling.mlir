// RUN: pyopt %s --scf-for-loop-peeling --verify-numerics=strict | FileCheck %s
// RUN: pyopt %s --scf-for-loop-peeling=skip-partial=false --verify-numerics=strict | FileCheck %s --check-prefix=ALL
// RUN: pyopt %s --scf-for-loop-peeling=peel-front --verify-numerics=strict | FileCheck %s --check-prefix=FRONT
// RUN: pyopt %s --scf-for-loop-peeling --remarks --verify-diagnostics -o %t

// CHECK-LABEL: func @tiles
// CHECK:         %[[SPLIT:.+]] = affine.apply
// CHECK:         scf.for %{{.+}} = %c0 to %[[SPLIT]] step %c4
// CHECK-NEXT:      tensor.extract_slice %{{.+}}[%{{.+}}] [%c4] [1]
// CHECK:         scf.for %{{.+}} = %[[SPLIT]] to %dim step %c4
// CHECK-NEXT:      affine.apply
// FRONT-LABEL: func @tiles
// FRONT:         %[[SPLIT:.+]] = affine.min
// FRONT:         scf.for %{{.+}} = %c0 to %[[SPLIT]] step %c4
// FRONT:         scf.for %{{.+}} = %[[SPLIT]] to %dim step %c4
func.func @tiles(%t: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = tensor.dim %t, %c0 : tensor<?xf32>
  %r = scf.for %i = %c0 to %n step %c4 iter_args(%a = %t) -> tensor<?xf32> {
    %size = affine.min affine_map<(i)[n] -> (4, n - i)>(%i)[%n]
    %tile = tensor.extract_slice %a[%i] [%size] [1] : tensor<?xf32> to tensor<?xf32>
    %new = arith.negf %tile : tensor<?xf32>
    %next = tensor.insert_slice %new into %a[%i] [%size] [1] : tensor<?xf32> into tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// CHECK-LABEL: func @a_range_that_may_be_empty
// CHECK:         affine.max
// CHECK-COUNT-3: scf.for
// CHECK:         scf.for
// CHECK:         scf.for
// CHECK-NOT:     scf.for
// CHECK:         return
// ALL-LABEL:   func @a_range_that_may_be_empty
// ALL-COUNT-6:   scf.for
// ALL-NEXT:        arith.addi
func.func @a_range_that_may_be_empty(%from: tensor<?xf32>, %to: tensor<?xf32>, %end: i8) -> i8 {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %low = arith.constant -100 : i8
  %high = arith.constant 100 : i8
  %seven = arith.constant 7 : i8
  %lower = tensor.dim %from, %c0 : tensor<?xf32>
  %upper = tensor.dim %to, %c0 : tensor<?xf32>
  %limit = arith.minsi %end, %high : i8
  %r = scf.for %i = %lower to %upper step %c4 iter_args(%a = %end) -> i8 {
    %s = scf.for %j = %low to %limit step %seven iter_args(%b = %a) -> i8 : i8 {
      %next = arith.addi %b, %j : i8
      scf.yield %next : i8
    }
    scf.yield %s : i8
  }
  return %r : i8
}

// CHECK-LABEL: func @whole_steps
func.func @whole_steps(%x: index) -> index {
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  // expected-remark @+1 {{not peeled: its step divides its range}}
  %r = scf.for %i = %c4 to %c16 step %c4 iter_args(%a = %x) -> index {
    %next = arith.addi %a, %i : index
    scf.yield %next : index
  }
  return %r : index
}
