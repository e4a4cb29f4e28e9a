// iree-opt writes some properties as `<name = value>`. The ops of IREE always print so; the others as they were read.
// RUN: pyopt %s --split-input-file --verify-diagnostics -o %t
// RUN: FileCheck %s < %t
// RUN: pyopt %t --split-input-file --mlir-print-op-generic | pyopt --split-input-file | FileCheck %s --check-prefix=OLD

// CHECK-LABEL: @calls
// CHECK-NEXT:  call @calls(%arg0, %arg1) <arg_attrs = [{a.b}, {}], no_inline> {a.note} :
// CHECK-NEXT:  call_indirect %arg1(%arg0) res_attrs = [{a.c}] :
// OLD:         call @calls(%arg0, %arg1) {a.note, arg_attrs = [{a.b}, {}], no_inline} :
// OLD-NEXT:    call_indirect %arg1(%arg0) {res_attrs = [{a.c}]} :
func.func private @calls(%a: i32, %f: (i32) -> i32) {
  call @calls(%a, %f) <no_inline, arg_attrs = [{a.b}, {}]> {a.note} : (i32, (i32) -> i32) -> ()
  %0 = call_indirect %f(%a) res_attrs = [{a.c}] : (i32) -> i32
  return
}

// CHECK:      util.global @older <inlining_policy = #util.inline.never> : i32
// CHECK-NEXT: util.global @braced <inlining_policy = #util.inline.never> : i32
// CHECK:      util.call @tied(%arg0) <arg_attrs = [{a.b}], res_attrs = [{a.c}]> : (i32) -> %arg0
util.global @older {inlining_policy = #util.inline.never} : i32
util.global @braced <{inlining_policy = #util.inline.never}> : i32
util.func @tied(%a: i32) -> %a {
  %0 = util.call @tied(%a) <arg_attrs = [{a.b}], res_attrs = [{a.c}]> : (i32) -> %a
  util.return %0 : i32
}

// -----
// expected-error @+1 {{takes each of inlining_policy at most once in '<...>', but found 'policy'}}
util.global @g <policy = 1> : i32
