// RUN: pyopt %s --linalg-to-xegpu-pipeline=chip=pvc --verify-numerics=strict | FileCheck %s

#each = affine_map<(i) -> (i)>

// The host only allocates, launches and frees.
// CHECK:       func.func @main(%{{.*}}: memref<5x8xbf16>, %{{.*}}: memref<8x9xbf16>) -> memref<5xf32>
// CHECK-NOT:     {{memref.load|memref.store|arith.addf}}
// CHECK-COUNT-3: gpu.launch_func
// CHECK-NOT:     gpu.launch_func
// CHECK:       gpu.module {{.*}} [#xevm.target<chip = "pvc">]
// CHECK:         xegpu.dpas {{.*}} : vector<8xbf16>, vector<16xbf16>, vector<8xf32>
// CHECK:       gpu.module
// CHECK-COUNT-4: gpu.shuffle
// CHECK:       gpu.module
// CHECK:         gpu.thread_id
// CHECK:         scf.for
func.func @main(%a: tensor<5x8xbf16>, %b: tensor<8x9xbf16>) -> tensor<5xf32> {
  %zero = arith.constant 0.0 : f32
  %0 = tensor.empty() : tensor<5x9xf32>
  %1 = linalg.fill ins(%zero : f32) outs(%0 : tensor<5x9xf32>) -> tensor<5x9xf32>
  %2 = linalg.matmul ins(%a, %b : tensor<5x8xbf16>, tensor<8x9xbf16>) outs(%1 : tensor<5x9xf32>) -> tensor<5x9xf32>
  %3 = tensor.empty() : tensor<5xf32>
  %4 = linalg.fill ins(%zero : f32) outs(%3 : tensor<5xf32>) -> tensor<5xf32>
  %5 = linalg.reduce { arith.addf } ins(%2 : tensor<5x9xf32>) outs(%4 : tensor<5xf32>) dimensions = [1]
  %6 = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%3 : tensor<5xf32>) {
  ^bb0(%unused: f32):
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %i = linalg.index 0 : index
    %before = scf.for %j = %c0 to %i step %c1 iter_args(%sum = %zero) -> f32 {
      %term = tensor.extract %5[%j] : tensor<5xf32>
      %new = arith.addf %sum, %term : f32
      scf.yield %new : f32
    }
    linalg.yield %before : f32
  } -> tensor<5xf32>
  return %6 : tensor<5xf32>
}
