// RUN: pyopt %s --gpu-launch-sink-index-computations --gpu-kernel-outlining --xevm-attach-target='chip=pvc module=l$' \
// RUN:   --remarks --verify-diagnostics --verify-numerics | FileCheck %s
// RUN: not pyopt %s --xevm-attach-target='module=+' 2>&1 | FileCheck %s --check-prefix=PATTERN
// PATTERN: option 'module' of pass 'xevm-attach-target' is no regular expression

// CHECK: module attributes {gpu.container_module}
memref.global "private" @state : memref<f32> = dense<1.0>

func.func private @twice(%x: f32) -> f32 {
  %y = arith.addf %x, %x : f32
  return %y : f32
}

// CHECK-LABEL: func @scale(
// CHECK:         gpu.launch_func @scale_kernel::@scale_kernel {{.*}} args(%arg0 : memref<?xf32>)
// CHECK:         gpu.launch_func @scale_kernel_0::@scale_kernel
// CHECK:       gpu.module @scale_kernel [#xevm.target<chip = "pvc">]
// CHECK-NEXT:    gpu.func @scale_kernel(%{{.*}}: memref<?xf32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>}
// CHECK:           memref.dim
// CHECK:         func.func private @twice
// CHECK:       gpu.module @scale_kernel_0 {
// CHECK-NEXT:    workgroup(%{{.*}} : memref<1xf32, 3>) kernel
func.func @scale(%a: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f32
  %n = memref.dim %a, %c0 : memref<?xf32>
  gpu.launch blocks(%i, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %inside = arith.cmpi ult, %i, %n : index
    scf.if %inside {
      %x = memref.load %a[%i] : memref<?xf32>
      %y = func.call @twice(%x) : (f32) -> f32
      memref.store %y, %a[%i] : memref<?xf32>
    }
    gpu.terminator
  }
  gpu.launch blocks(%i, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1)
      workgroup(%shared : memref<1xf32, 3>) {
    memref.store %one, %shared[%tx] : memref<1xf32, 3>
    gpu.terminator
  }
  return
}

// CHECK-LABEL: func @a_variable_is_not_copied
// CHECK:         gpu.launch blocks
func.func @a_variable_is_not_copied(%x: f32) {
  %c1 = arith.constant 1 : index
  // expected-remark @+1 {{it uses @state}}
  gpu.launch blocks(%i, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %state = memref.get_global @state : memref<f32>
    memref.store %x, %state[] : memref<f32>
    gpu.terminator
  }
  return
}
