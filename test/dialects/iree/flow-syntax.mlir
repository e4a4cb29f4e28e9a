// The text below is what iree-opt prints. Both forms read back as the same text.
// RUN: grep -v '^//' %s > %t
// RUN: pyopt %s | diff %t -
// RUN: pyopt %s --mlir-print-op-generic | pyopt | diff %t -
module {
  flow.executable private @ex {
    flow.executable.export public @e workgroups(%arg0: index) -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0)
      flow.return %x, %y, %z : index, index, index
    } attributes {note}
    flow.executable.export public @e2 as("al")  attributes {note}
    flow.executable.export public @e2 
    builtin.module {
      func.func @e() {
        return
      }
      func.func @e2() {
        return
      }
    }
  }
  flow.executable public @ex2 attributes {note} {
  }
  util.func public @f(%arg0: !hal.buffer_view, %arg1: !hal.fence, %arg2: index, %arg3: !hal.buffer, %arg4: f32) {
    %0 = hal.buffer_view.dim<%arg0 : !hal.buffer_view>[0] : index
    %1 = hal.buffer_view.rank<%arg0 : !hal.buffer_view> : index
    %2 = hal.tensor.import on(#hal.device.promise<@a>) wait(%arg1) => %arg0 "hi" : !hal.buffer_view -> tensor<?xf32> as tensor<?xi32>{%0} {note}
    %3 = hal.tensor.import consume %arg0 : !hal.buffer_view -> tensor<?xf32>{%0}
    %4 = hal.tensor.export on(#hal.device.promise<@a>) %2 "o" : tensor<?xf32> as tensor<?xi32>{%0} -> !hal.buffer_view {note}
    %5 = hal.tensor.export %2 : tensor<?xi32>{%0} -> !hal.buffer_view
    %6 = flow.dispatch @ex::@e[%arg2](%3, %arg2) {note} : (tensor<?xf32>{%0}, index) -> %3{%0}
    flow.dispatch @ex::@al() : () -> ()
    %7 = flow.dispatch.workgroups[%arg2](%3, %arg2) : (tensor<?xf32>{%0}, index) -> tensor<?xf32>{%0} attributes {note} =
        (%arg5: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>, %arg6: index, %arg7: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?xf32>>) {
      %32 = iree_tensor_ext.dispatch.workload.ordinal %arg6, 0 : index
      %workgroup_id_0 = flow.dispatch.workgroup.id[0] : index
      %workgroup_count_1 = flow.dispatch.workgroup.count[1] : index
      %workgroup_size_2 = flow.dispatch.workgroup.size[2] : index
      %33 = flow.dispatch.tie_shape %arg5 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>{%32}
      %34 = iree_tensor_ext.dispatch.tensor.load %33, offsets = [0], sizes = [%32], strides = [1] {note} : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>{%32} -> tensor<?xf32>
      iree_tensor_ext.dispatch.tensor.store %34, %arg7, offsets = [0], sizes = [%32], strides = [1] {note} : tensor<?xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?xf32>>{%32}
      flow.return
    } count(%arg5: index) -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg5)
      flow.return %x, %y, %z : index, index, index
    }
    %8 = flow.dispatch.workgroups() : () -> tensor<f32> =
        (%arg5: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<f32>>) {
      flow.return
    }
    %9 = iree_tensor_ext.compute_barrier.start %3 : tensor<?xf32>{%0} -> tensor<?xf32> attributes {note}
    %10 = iree_tensor_ext.bitcast %3 : tensor<?xf32>{%0} -> tensor<?xi32>{%0} attributes {note}
    %11 = flow.tensor.constant {note} dense<1> : tensor<2xi32>
    %12 = flow.tensor.dynamic_constant dense<1> : tensor<2xi32> -> tensor<?xi32>
    %13 = flow.tensor.tie_shape %3 : tensor<?xf32>{%0}
    %14 = flow.tensor.reshape %3 : tensor<?xf32>{%0} -> tensor<?x1xf32>{%0} attributes {note}
    %15 = flow.tensor.bitcast %3 : tensor<?xf32>{%0} -> tensor<?xi32>{%0} attributes {note}
    %16 = flow.tensor.load %3[%arg2] : tensor<?xf32>{%0} attributes {note}
    %17 = flow.tensor.store %arg4, %3[%arg2] : tensor<?xf32>{%0} attributes {note}
    %18 = flow.tensor.alloca : tensor<?xf32>{%0} attributes {note}
    %19 = flow.tensor.empty : tensor<?xf32>{%0} attributes {note}
    %20 = flow.tensor.splat %arg4 : tensor<?xf32>{%0} attributes {note}
    %21 = flow.tensor.clone %3 : tensor<?xf32>{%0} attributes {note}
    %22 = flow.tensor.barrier %3 : tensor<?xf32>{%0} on #hal.device.promise<@a> attributes {note}
    %23 = flow.tensor.transfer %3 : tensor<?xf32>{%0} to #hal.device.promise<@a> attributes {note}
    %24 = flow.tensor.slice %3[%arg2 for %arg2] : tensor<?xf32>{%0} -> tensor<?xf32>{%arg2} attributes {note}
    %25 = flow.tensor.update %24, %3[%arg2] : tensor<?xf32>{%arg2} -> %3 as tensor<?xf32>{%0} attributes {note}
    %26 = flow.tensor.encode %3 : tensor<?xf32>{%0} -> tensor<?xf32, #iree_encoding.identity>{%0} attributes {note}
    flow.tensor.trace "x" = [%3 : tensor<?xf32>{%0}, %11 : tensor<2xi32>]
    %result_x, %result_y, %result_z = iree_tensor_ext.dispatch.workgroup_count_split_reduction_modifier workgroups(%arg2, %arg2, %arg2) workload(%arg2)
    %27 = hal.tensor.import %arg3 offset(%arg2) "x" : !hal.buffer -> tensor<2xf32>
    %28:2 = flow.dispatch {@ex::@e, @ex::@e}[%arg2](%3) : (tensor<?xf32>{%0}) -> (%3 as tensor<?xi32>{%0}, tensor<4xf32>)
    %29 = hal.tensor.alias on(#hal.device.promise<@a>) wait(%arg1) => %3 : tensor<?xf32>{%0} to %arg3 : !hal.buffer {note}
    %30 = hal.tensor.alias %27 : tensor<2xf32> to %arg0 : !hal.buffer_view
    %31:2 = hal.tensor.barrier join(%29, %30 : tensor<?xf32>, tensor<2xf32>) => %arg1 : !hal.fence attributes {note}
    util.return
  }
}

