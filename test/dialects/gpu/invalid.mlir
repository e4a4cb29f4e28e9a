// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @f(%i: index, %n: i32) {
  // expected-error @+1 {{must be integer, float, or fixed 1-D vector of them, but got 'index'}}
  %0:2 = gpu.shuffle xor %i, %n, %n : index
  return
}

// -----

func.func @f(%s: f32) {
  // expected-error @+1 {{unsupported reduction type 'f32'}}
  %0 = gpu.subgroup_reduce minsi %s : (f32) -> f32
  return
}

// -----

func.func @f(%s: f32) {
  // expected-error @+1 {{cluster size 3 is not a power of two}}
  %0 = gpu.subgroup_reduce add %s cluster(size = 3) : (f32) -> f32
  return
}

// -----

func.func @f(%i: index, %v: vector<4xf32>) {
  // expected-error @+1 {{with warp size 16}}
  %0 = gpu.warp_execute_on_lane_0(%i)[16] -> vector<1xf32> { gpu.yield %v : vector<4xf32> }
  return
}

// -----

func.func @f(%s: f32, %i: index) {
  // expected-error @+1 {{expected 1 block arguments}}
  gpu.warp_execute_on_lane_0(%i)[16] args(%s : f32) {}
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expected 1 dynamic sizes}}
  %0 = gpu.alloc () : memref<?xf32>
  return
}

// -----

func.func @f(%b: memref<8x8xf32>, %h: memref<8xf32, strided<[2]>>) {
  // expected-error @+1 {{incompatible shape}}
  gpu.memcpy %b, %h : memref<8x8xf32>, memref<8xf32, strided<[2]>>
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @+1 {{'gpu.container_module' attribute}}
  gpu.launch_func @m::@k blocks in (%i, %i, %i) threads in (%i, %i, %i)
  return
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%s: f32) kernel { gpu.return }
  }
  func.func @f(%i: index) {
    // expected-error @+1 {{kernel container 'other' is undefined}}
    gpu.launch_func @other::@k blocks in (%i, %i, %i) threads in (%i, %i, %i) args(%i : index)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%s: f32) kernel { gpu.return }
  }
  func.func @f(%i: index) {
    // expected-error @+1 {{kernel function '@m::@other' is undefined}}
    gpu.launch_func @m::@other blocks in (%i, %i, %i) threads in (%i, %i, %i) args(%i : index)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%s: f32) { gpu.return }
  }
  func.func @f(%i: index) {
    // expected-error @+1 {{missing the 'gpu.kernel' attribute}}
    gpu.launch_func @m::@k blocks in (%i, %i, %i) threads in (%i, %i, %i) args(%i : index)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%s: f32) kernel { gpu.return }
  }
  func.func @f(%i: index) {
    // expected-error @+1 {{has type 'index' at position 0 of its kernel operands}}
    gpu.launch_func @m::@k blocks in (%i, %i, %i) threads in (%i, %i, %i) args(%i : index)
    return
  }
}

// -----

// expected-error @+1 {{expects its parent to be 'gpu.module'}}
gpu.func @k() { gpu.return }

// -----

gpu.module @m {
  // expected-error @+1 {{expected void return type for kernel function}}
  gpu.func @k(%s: f32) -> f32 kernel { gpu.return %s : f32 }
}

// -----

gpu.module @m {
  // expected-error @+1 {{expected memory space workgroup in attribution}}
  gpu.func @k() workgroup(%b : memref<4xf32, #gpu.address_space<private>>) { gpu.return }
}

// -----

gpu.module @m {
  // expected-error @+1 {{expected 3 known sizes}}
  gpu.func @k() attributes {known_block_size = array<i32: 1>} { gpu.return }
}
