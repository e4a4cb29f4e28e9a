// Unknown ops in custom syntax keep their text, follow renaming, and stay put while passes work around them.
// RUN: pyopt %s --allow-unregistered-dialect --split-input-file --verify-diagnostics --canonicalize --cse -o %t
// RUN: FileCheck %s < %t
// RUN: pyopt %t --allow-unregistered-dialect --split-input-file --mlir-print-op-generic --mlir-print-debuginfo \
// RUN:   | pyopt --allow-unregistered-dialect --split-input-file | FileCheck %s

// CHECK:       #map = affine_map<(d0) -> (d0 + 1)>
// CHECK-LABEL: func.func @around
// CHECK-NEXT:    %0 = arith.muli %arg0, %arg0
// CHECK-NEXT:    %1:2 = acme.split %0 by #map {note = "%same // #shift"} : i32 -> !acme.pair<i32>{%0}
// CHECK-NEXT:    %2 = acme.unused(%0, %1#1) <fast> : i32
// CHECK-NEXT:    %3 = acme.unused(%0, %1#1) <fast> : i32
// CHECK-NEXT:    return %1#0 : i32
#shift = affine_map<(i) -> (i + 1)>
!word = i32
func.func @around(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %square = arith.muli %x, %x : i32
  %again = arith.muli %x, %x : i32
  %same = arith.addi %again, %zero : i32
  %low, %high = acme.split %same by #shift {note = "%same // #shift"}  // a comment
      : !word -> !acme.pair<!word>{%square}
  %a = acme.unused(
    %square, %high
  ) <fast> : i32 loc("a.py":1:2)
  %b = acme.unused(%square, %high) <fast> : i32
  return %low : i32
}

// -----

// The header names the arguments of both regions. No pass enters them.
// CHECK-LABEL: func.func @regions
// CHECK-NEXT:    acme.while(%[[I:.+]] = %arg0) : i32 cond {
// CHECK-NEXT:      arith.addi %[[I]], %[[I]]
// CHECK-NEXT:      arith.addi %[[I]], %[[I]]
// CHECK-NEXT:      yield
// CHECK-NEXT:    } do {
// CHECK-NEXT:      acme.yield %[[I]]
// CHECK-NEXT:    } attributes {acme.unrolled}
// CHECK-NEXT:    acme.map ins(%arg0 : i32) {
// CHECK-NEXT:    ^bb0(%[[E:.+]]: i32):
// CHECK-NEXT:      acme.yield %[[E]]
// CHECK-NEXT:    } -> i32
func.func @regions(%x: i32) {
  acme.while(%i = %x) : i32 cond {
    %0 = arith.addi %i, %i : i32
    %1 = arith.addi %i, %i : i32
    yield
  } do {
    acme.yield %i
  } attributes {acme.unrolled}
  acme.map ins(%x : i32) {
  ^body(%element: i32):
    acme.yield %element
  } -> i32
  return
}

// -----

// CHECK:      acme.import @log(%level: i32)
// CHECK-NEXT: acme.func @branches(%[[C:.+]]: i1) {
// CHECK-NEXT:   acme.cond_br %[[C]], ^bb1(%[[C]] : i1), ^bb2
// CHECK-NEXT: ^bb1(%{{.+}}: i1):
// CHECK-NEXT:   acme.br ^bb2
// CHECK-NEXT: ^bb2:
// CHECK-NEXT:   func.call @log() : () -> ()
// CHECK:      acme.global dense_resource<table>
// CHECK-NEXT: acme.global #acme.packed<dense_resource<bits> : tensor<1xi8>>
// CHECK:      table: "0x0100000007"
// CHECK-NEXT: bits: "0x0100000009"
acme.import @log(%level: i32)
acme.func @branches(%flag: i1) {
  acme.cond_br %flag, ^yes(%flag : i1), ^done
^yes(%copy: i1):
  acme.br ^done
^done:
  func.call @log() : () -> ()
  acme.return
}
#packed = #acme.packed<
  dense_resource<bits> : tensor<1xi8>>
acme.global dense_resource<table> : tensor<1xi8>
acme.global #packed
{-# dialect_resources: {builtin: {table: "0x0100000007", bits: "0x0100000009"}} #-}

// -----

func.func @known_uses_must_agree() {
  // expected-note @below {{prior use here}}
  %0 = acme.value
  %1 = arith.addi %0, %0 : i32
  // expected-error @below {{expects different type}}
  %2 = arith.addf %0, %0 : f32
  return
}

// -----

// expected-error @below {{use of undeclared SSA value name '%missing'}}
acme.use %missing

// -----

// expected-error @below {{undefined symbol alias id 'map'}}
acme.use #map

// -----

// expected-error @below {{unbalanced '('}}
acme.use (1, 2]

// -----

// expected-error @below {{custom op 'arith.adddi' is unknown; did you mean 'arith.addi'?}}
arith.adddi
