// Under the flag, an op that was once unknown stays text if its spelling is another. Without it, that is an error.
// RUN: pyopt %s --allow-unregistered-dialect | FileCheck %s
// RUN: not pyopt %s 2>&1 | FileCheck %s --check-prefix=STRICT
// STRICT: error: expected '(', but found '%n'

// CHECK-LABEL: func @older
// CHECK-NEXT:    = iree_tensor_ext.dispatch.workgroup_count_from_slice %arg0
// CHECK-NEXT:    = tm_tensor.sort along 0 of %arg1 {
// CHECK:           tm_tensor.yield
func.func @older(%n: index, %t: tensor<4xi1>) -> index {
  %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice %n
  %0 = tm_tensor.sort along 0 of %t {
  ^bb0(%a: i1, %b: i1):
    tm_tensor.yield %a : i1
  }
  return %x : index
}

// A dispatch may use the names of values outside for its own.
// CHECK-LABEL: func @shadows
// CHECK:           index.add %arg1, %arg1
// CHECK:         return %arg0
func.func @shadows(%n: index) -> index {
  flow.dispatch.workgroups(%n) : (index) -> () = (%n: index) {
    %0 = index.add %n, %n
    flow.return
  }
  return %n : index
}
