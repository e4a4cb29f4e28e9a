// RUN: pyopt-run %s --entry outlined | FileCheck %s --check-prefix=OUTLINED
// RUN: pyopt-run %s --entry in_place | FileCheck %s --check-prefix=TIED
// RUN: pyopt-run %s --entry between | FileCheck %s --check-prefix=BETWEEN
// RUN: pyopt-run %s --entry fenced --input 3 | FileCheck %s --check-prefix=FENCED
// RUN: not pyopt-run %s --entry overwrites 2>&1 | FileCheck %s --check-prefix=OVERWRITES
// RUN: not pyopt-run %s --entry wrong_size 2>&1 | FileCheck %s --check-prefix=SIZE

!in = !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xi32>>
!out = !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?xi32>>
!both = !iree_tensor_ext.dispatch.tensor<readwrite:tensor<3x2xi32>>

flow.executable private @kernels {
  flow.executable.export public @square workgroups(%n: index) -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%n)
    flow.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @square(%from: !in, %size: index, %to: !out) {
      %n = iree_tensor_ext.dispatch.workload.ordinal %size, 0 : index
      %tied = flow.dispatch.tie_shape %from : !in{%n}
      %0 = iree_tensor_ext.dispatch.tensor.load %tied, offsets = [0], sizes = [%n], strides = [1] : !in{%n} -> tensor<?xi32>
      %1 = arith.muli %0, %0 : tensor<?xi32>
      iree_tensor_ext.dispatch.tensor.store %1, %to, offsets = [0], sizes = [%n], strides = [1] : tensor<?xi32> -> !out{%n}
      return
    }
  }
}

util.func private @wrapped(%view: !hal.buffer_view) -> !hal.buffer_view {
  %n = hal.buffer_view.dim<%view : !hal.buffer_view>[0] : index
  %0 = hal.tensor.import %view "input0" : !hal.buffer_view -> tensor<?xi32>{%n}
  %1 = iree_tensor_ext.compute_barrier.start %0 : tensor<?xi32>{%n} -> tensor<?xi32>
  %2 = flow.dispatch @kernels::@square[%n](%1, %n) : (tensor<?xi32>{%n}, index) -> tensor<?xi32>{%n}
  %3 = hal.tensor.export %2 "output0" : tensor<?xi32>{%n} -> !hal.buffer_view
  util.return %3 : !hal.buffer_view
}

// OUTLINED: = [1, 4, 9]
util.func public @outlined() -> tensor<3xi32> {
  %0 = flow.tensor.constant dense<[1, 2, 3]> : tensor<3xi32>
  %1 = hal.tensor.export %0 : tensor<3xi32> -> !hal.buffer_view
  %2 = util.call @wrapped(%1) : (!hal.buffer_view) -> !hal.buffer_view
  %3 = hal.tensor.import %2 : !hal.buffer_view -> tensor<3xi32>
  util.return %3 : tensor<3xi32>
}

// Two workgroups each double a row. The tied argument keeps its value.
// TIED:      = {{\[\[}}2, 4], [6, 8], [5, 6]]
// TIED-NEXT: = {{\[\[}}1, 2], [3, 4], [5, 6]]
util.func public @in_place() -> (tensor<3x2xi32>, tensor<3x2xi32>) {
  %two = arith.constant 2 : index
  %0 = arith.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi32>
  %1 = flow.dispatch.workgroups[%two](%0) : (tensor<3x2xi32>) -> %0 = (%rows: !both) {
    %id = flow.dispatch.workgroup.id[0] : index
    %row = iree_tensor_ext.dispatch.tensor.load %rows, offsets = [%id, 0], sizes = [1, 2], strides = [1, 1] : !both -> tensor<2xi32>
    %twice = arith.addi %row, %row : tensor<2xi32>
    iree_tensor_ext.dispatch.tensor.store %twice, %rows, offsets = [%id, 0], sizes = [1, 2], strides = [1, 1] : tensor<2xi32> -> !both
    flow.return
  }
  util.return %1, %0 : tensor<3x2xi32>, tensor<3x2xi32>
}

// BETWEEN:      = {{\[\[}}1, 2], [3, 1]]
// BETWEEN-NEXT: = [513, 259]
// BETWEEN-NEXT: i8 = 3
util.func public @between() -> (tensor<2x2xi8>, tensor<2xi16>, i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1 : i8
  %ones = flow.tensor.splat %one : tensor<4xi8>
  %table = flow.tensor.dynamic_constant dense<[9, 2, 3]> : tensor<3xi8> -> tensor<?xi8>
  %part = flow.tensor.slice %table[%c1 for %c2] : tensor<?xi8>{%c3} -> tensor<?xi8>{%c2}
  %flat = flow.tensor.update %part, %ones[%c1] : tensor<?xi8>{%c2} -> %ones as tensor<4xi8>
  %square = flow.tensor.reshape %flat : tensor<4xi8> -> tensor<2x2xi8>
  %words = flow.tensor.bitcast %square : tensor<2x2xi8> -> tensor<2xi16>
  %element = flow.tensor.load %square[%c1, %c0] : tensor<2x2xi8>
  util.return %square, %words, %element : tensor<2x2xi8>, tensor<2xi16>, i8
}

// SIZE: error: flow.tensor.tie_shape: the sizes of the tensor and its declaration disagree: 3 and 2
util.func public @wrong_size() -> tensor<?xi8> {
  %c2 = arith.constant 2 : index
  %0 = flow.tensor.dynamic_constant dense<1> : tensor<3xi8> -> tensor<?xi8>
  %1 = flow.tensor.tie_shape %0 : tensor<?xi8>{%c2}
  util.return %1 : tensor<?xi8>
}

// FENCED: = [3, 3]
util.func public @fenced(%storage: !hal.buffer, %x: i32, %wait: !hal.fence, %signal: !hal.fence) -> tensor<2xi32> {
  %0 = flow.tensor.splat %x : tensor<2xi32>
  %1 = hal.tensor.alias wait(%wait) => %0 : tensor<2xi32> to %storage : !hal.buffer
  %2 = hal.tensor.barrier join(%1 : tensor<2xi32>) => %signal : !hal.fence
  util.return %2 : tensor<2xi32>
}

// OVERWRITES: hal.tensor.alias: it can be run only if the storage is an argument that nothing reads
util.func public @overwrites(%view: !hal.buffer_view) {
  %0 = hal.tensor.import %view : !hal.buffer_view -> tensor<2xi32>
  %1 = hal.tensor.alias %0 : tensor<2xi32> to %view : !hal.buffer_view
  util.return
}
