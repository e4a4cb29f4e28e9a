// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @f(%v: !hal.buffer_view) {
  // expected-error @+1 {{has 1 dynamic sizes in its result type, but 0 values}}
  %0 = hal.tensor.import %v : !hal.buffer_view -> tensor<?xf32>
  return
}

// -----

func.func @f(%x: tensor<?xf32>) {
  // expected-error @+1 {{has 1 dynamic sizes in its argument types}}
  flow.dispatch @e::@k(%x) : (tensor<?xf32>) -> ()
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %y: tensor<4xf32>) {
  // expected-error @+1 {{which is not one of its arguments}}
  %0 = flow.dispatch @e::@k(%x) : (tensor<4xf32>) -> %y
  return
}

// -----

flow.executable @e {
  flow.executable.export @k workgroups(%n: index) -> (index, index, index) {
    flow.return %n, %n, %n : index, index, index
  }
}
func.func @f() {
  // expected-error @+1 {{has a workload of 0 values, but the count region takes 1}}
  flow.dispatch @e::@k() : () -> ()
  return
}

// -----

func.func @f(%b: !iree_tensor_ext.dispatch.tensor<readonly:tensor<4xf32>>) {
  // expected-error @+1 {{requires the same element type}}
  %0 = iree_tensor_ext.dispatch.tensor.load %b, offsets = [0], sizes = [4], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4xf32>> -> tensor<4xi32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{expected 1 start indices}}
  %0 = flow.tensor.slice %x[%i, %i for %i] : tensor<4xf32> -> tensor<4xf32>
  return
}
