// Every op, as mlir-opt 22 prints it. It comes back unchanged, also by way of the generic form.
// RUN: grep -v '^//' %s > %t
// RUN: pyopt %s --mlir-print-local-scope | diff %t -
// RUN: pyopt %s --mlir-print-op-generic | pyopt --mlir-print-local-scope | diff %t -
module attributes {gpu.container_module} {
  gpu.module @m<#gpu.select_object<#nvvm.target>> [#nvvm.target, #rocdl.target] attributes {note} {
    gpu.func @k(%arg0: f32 {demo.note}) workgroup(%arg1 : memref<4xf32, 3> {demo.alignment = 4 : i64}) private(%arg2 : memref<1xf32, #gpu.address_space<private>>) kernel attributes {known_block_size = array<i32: 1, 2, 3>, sym_visibility = "private"} {
      %0 = gpu.subgroup_reduce  add %arg0 uniform cluster(size = 4, stride = 2) : (f32) -> f32
      %1 = gpu.subgroup_reduce  mul %arg0 : (f32) -> f32
      %2 = gpu.lane_id upper_bound 16
      %3 = gpu.subgroup_id upper_bound 4 : index
      gpu.warp_execute_on_lane_0(%2)[16] args(%arg0 : f32) {
      ^bb0(%arg3: f32):
      } {note}
      %thread_id_x = gpu.thread_id  x upper_bound 64
      %block_id_y = gpu.block_id  y
      %global_id_z = gpu.global_id  z
      %block_dim_x = gpu.block_dim  x
      %grid_dim_x = gpu.grid_dim  x
      %4 = gpu.num_subgroups : index
      %5 = gpu.subgroup_size : index
      %c1_i32 = arith.constant 1 : i32
      %shuffleResult, %valid = gpu.shuffle  down %arg0, %c1_i32, %c1_i32 : f32
      %6 = gpu.warp_execute_on_lane_0(%2)[16] -> (vector<1xindex>) {
        %7 = vector.step : vector<16xindex>
        gpu.yield %7 : vector<16xindex>
      }
      gpu.barrier {mapping = [#gpu.thread<linear_dim_0>, #gpu.block<x>, #gpu.mask<15>]}
      gpu.return
    }
  }
  func.func @h(%arg0: index, %arg1: i32, %arg2: f32) {
    %0 = gpu.wait async
    gpu.wait [%0]
    gpu.wait 
    %memref, %asyncToken = gpu.alloc async [%0] host_shared (%arg0) : memref<?xf32>
    gpu.memcpy [%asyncToken] %memref, %memref : memref<?xf32>, memref<?xf32>
    %1 = gpu.dealloc async [%0, %asyncToken] %memref : memref<?xf32>
    %2 = gpu.launch_func async [%0] @m::@k clusters in (%arg1, %arg1, %arg1) blocks in (%arg1, %arg1, %arg1) threads in (%arg1, %arg1, %arg1) : i32 dynamic_shared_memory_size %arg1 args(%arg2 : f32) {note}
    gpu.launch_func <%arg0 : index> @m::@k blocks in (%arg0, %arg0, %arg0) threads in (%arg0, %arg0, %arg0)  args(%arg2 : f32)
    %3 = gpu.launch async [%0] clusters(%arg15, %arg16, %arg17) in (%arg18 = %arg0, %arg19 = %arg0, %arg20 = %arg0) blocks(%arg3, %arg4, %arg5) in (%arg9 = %arg0, %arg10 = %arg0, %arg11 = %arg0) threads(%arg6, %arg7, %arg8) in (%arg12 = %arg0, %arg13 = %arg0, %arg14 = %arg0) dynamic_shared_memory_size %arg1 module(@a) function(@b) workgroup(%arg21 : memref<4xf32, 3>) private(%arg22 : memref<4xf32, 5>) {
      gpu.terminator
    } {note}
    return
  }
}
