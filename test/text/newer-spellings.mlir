// iree-opt's spellings print as they were read. The generic form leads to those of MLIR 22.
// RUN: pyopt %s --canonicalize --cse --verify-numerics=strict | FileCheck %s
// RUN: pyopt %s --mlir-print-op-generic | pyopt | FileCheck %s --check-prefix=OLD

// CHECK: memref.global @ones : memref<4xf32> = dense<1.000000e+00> alignment = 64
// OLD:   memref.global {{.*}} {alignment = 64 : i64}
memref.global @ones : memref<4xf32> = dense<1.0> alignment = 64

// CHECK-LABEL: @memory
// CHECK:       memref.alloc() alignment = 16 {a.note} : memref<8xf32>
// CHECK-NEXT:  vector.store {{.*}}] nontemporal = true alignment = 4 :
// CHECK-NEXT:  memref.load {{.*}}] alignment(16) nontemporal(true) :
// OLD:         memref.alloc() {a.note, alignment = 16 : i64}
// OLD-NEXT:    vector.store {{.*}} {alignment = 4 : i64, nontemporal = true}
// OLD-NEXT:    memref.load {{.*}} {alignment = 16 : i64, nontemporal = true}
func.func @memory(%v: vector<4xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %0 = memref.alloc() alignment = 16 {a.note} : memref<8xf32>
  vector.store %v, %0[%c0] nontemporal = true alignment = 4 : memref<8xf32>, vector<4xf32>
  %1 = memref.load %0[%c0] alignment(16) nontemporal(true) : memref<8xf32>
  return %1 : f32
}

// CHECK-LABEL: @values
// CHECK-NEXT:  vector.extract_strided_slice %arg0 offsets = [1], sizes = [2], strides = [1] :
// CHECK-NEXT:  vector.insert_strided_slice %0, %arg0 offsets = [0], strides = [1] :
// CHECK-NEXT:  vector.scan <add>, %1, %arg1 reduction_dim = 0, inclusive = true :
// CHECK-NEXT:  math.isnan {{.*}} fastmath<afn> :
// CHECK-NEXT:  bufferization.alloc_tensor() copy(%arg2) <{memory_space = 1 : i64}> :
// OLD:         vector.extract_strided_slice {{.*}} {offsets = [1], sizes = [2], strides = [1]}
// OLD-NEXT:    vector.insert_strided_slice {{.*}} {offsets = [0], strides = [1]}
// OLD-NEXT:    vector.scan {{.*}} {inclusive = true, reduction_dim = 0 : i64}
func.func @values(%v: vector<4xf32>, %start: vector<f32>, %t: tensor<2xf32>) -> (vector<4xi1>, tensor<2xf32>) {
  %0 = vector.extract_strided_slice %v offsets = [1], sizes = [2], strides = [1] : vector<4xf32> to vector<2xf32>
  %1 = vector.insert_strided_slice %0, %v offsets = [0], strides = [1] : vector<2xf32> into vector<4xf32>
  %2:2 = vector.scan <add>, %1, %start reduction_dim = 0, inclusive = true : vector<4xf32>, vector<f32>
  %3 = math.isnan %2#0 fastmath<afn> : vector<4xf32>
  %4 = bufferization.alloc_tensor() copy(%t) <{memory_space = 1}> : tensor<2xf32>
  return %3, %4 : vector<4xi1>, tensor<2xf32>
}

// In iree-opt's generic form, more enumerations have brackets and ops have more properties.
// CHECK-LABEL: @generic
// CHECK:       linalg.unpack %arg0 inner_dims_pos = [0] inner_tiles = [2] into %arg1 : tensor
// CHECK-NEXT:  gpu.barrier{{$}}
// CHECK-NEXT:  gpu.barrier {scope = #gpu.barrier_scope<subgroup>}
func.func @generic(%tiles: tensor<2x2xf32>, %flat: tensor<4xf32>) -> tensor<4xf32> attributes {a.b = #gpu.dim<x>} {
  %0 = "linalg.unpack"(%tiles, %flat) <{inner_dims_pos = array<i64: 0>, static_inner_tiles = array<i64: 2>}>
      {operandSegmentSizes = array<i32: 1, 1, 0, 0>} : (tensor<2x2xf32>, tensor<4xf32>) -> tensor<4xf32>
  "gpu.barrier"() <{scope = #gpu.barrier_scope<workgroup>}> : () -> ()
  "gpu.barrier"() <{scope = #gpu.barrier_scope<subgroup>}> : () -> ()
  return %0 : tensor<4xf32>
}
