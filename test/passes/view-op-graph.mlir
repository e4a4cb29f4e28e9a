// RUN: pyopt %s --view-op-graph="print-control-flow-edges max-label-len=20" -o %t 2>&1 | FileCheck %s
// RUN: pyopt %s | diff %t -

// CHECK:      digraph G {
// CHECK:        label = "func.func : ()\lfunction_type: (i32) -\> i32\lsym_name: \"f\"\l";
// CHECK:        [[X:v[0-9]+]] [label = "<res0> %arg0 i32", shape = Mrecord];
// The text of an attribute cannot end the label or add a field to it.
// CHECK-NEXT:   [[SUM:v[0-9]+]] [{{.*}}arith.addi\lover{{.*}}...\ltag: \"\\22\}\|\<b\>&amp;lt;\"\l|{<res0> %0 i32}}"
// CHECK-NEXT:   [[RETURN:v[0-9]+]] [{{.*}}func.return
// CHECK:        [[SUM]] -> [[RETURN]][style = dashed];
// CHECK-NEXT:   [[X]]:res0:s -> [[SUM]]:arg0:n[style = solid];
// CHECK-NEXT:   [[X]]:res0:s -> [[SUM]]:arg1:n[style = solid];
// CHECK-NEXT:   [[SUM]]:res0:s -> [[RETURN]]:arg0:n[style = solid];
func.func @f(%x: i32) -> i32 {
  %sum = arith.addi %x, %x {tag = "\"}|<b>&lt;"} : i32
  return %sum : i32
}
