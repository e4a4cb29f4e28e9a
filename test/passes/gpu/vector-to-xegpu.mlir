// RUN: pyopt %s --convert-vector-to-xegpu --remarks --verify-diagnostics --verify-numerics=strict | FileCheck %s
// RUN: pyopt %s --convert-vector-to-xegpu --xegpu-distribute --verify-numerics=strict -o %t

#lhs = affine_map<(m, n, k) -> (m, k)>
#rhs = affine_map<(m, n, k) -> (n, k)>
#sum = affine_map<(m, n, k) -> (m, n)>
#product = {indexing_maps = [#lhs, #rhs, #sum], iterator_types = ["parallel", "parallel", "reduction"]}

module attributes {gpu.container_module} {
  // CHECK-LABEL: func @host
  // CHECK:         threads in (%c16,
  // CHECK:         vector.load
  func.func @host(%a: memref<20x40xf16>, %c: memref<2x8x16xf32>) -> vector<4xf16> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    gpu.launch_func @kernels::@product blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%a : memref<20x40xf16>, %c : memref<2x8x16xf32>)
    %0 = vector.load %a[%c0, %c0] : memref<20x40xf16>, vector<4xf16>
    return %0 : vector<4xf16>
  }

  gpu.module @kernels [#xevm.target] {
    // CHECK-LABEL: func @product
    // CHECK-SAME:    known_block_size = array<i32: 16, 1, 1>
    // CHECK-COUNT-2: xegpu.load_nd
    // CHECK-NOT:     arith.extf
    // CHECK:         vector.transpose
    // CHECK:         xegpu.dpas {{.*}} : vector<8x16xf16>, vector<16x16xf16>, vector<8x16xf32>
    // CHECK:         xegpu.create_nd_tdesc {{.*}} : i64
    // CHECK:         xegpu.store_nd
    gpu.func @product(%a: memref<20x40xf16>, %c: memref<2x8x16xf32>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c32 = arith.constant 32 : index
      %zero = arith.constant 0.0 : f16
      %zeros = arith.constant dense<0.0> : vector<8x16xf32>
      %0 = vector.transfer_read %a[%c0, %c32], %zero : memref<20x40xf16>, vector<8x16xf16>
      %1 = vector.load %a[%c1, %c0] : memref<20x40xf16>, vector<16x16xf16>
      %2 = arith.extf %0 : vector<8x16xf16> to vector<8x16xf32>
      %3 = arith.extf %1 : vector<16x16xf16> to vector<16x16xf32>
      %4 = vector.contract #product %2, %3, %zeros : vector<8x16xf32>, vector<16x16xf32> into vector<8x16xf32>
      vector.transfer_write %4, %c[%c1, %c0, %c0] : vector<8x16xf32>, memref<2x8x16xf32>
      gpu.return
    }

    // CHECK-LABEL: func @no_blocks
    // CHECK:         %[[READ:.+]] = xegpu.load %
    // CHECK:         arith.select %{{.+}}, %[[READ]]
    // CHECK:         xegpu.store %
    gpu.func @no_blocks(%a: memref<3x16xf32>, %b: memref<16x3xf32>) kernel {
      %c0 = arith.constant 0 : index
      %one = arith.constant 1.0 : f32
      // expected-remark @+1 {{its padding is not zero}}
      %0 = vector.transfer_read %a[%c0, %c0], %one : memref<3x16xf32>, vector<4x16xf32>
      // expected-remark @+1 {{its rows are not known to be 64 bytes or more}}
      vector.transfer_write %0, %b[%c0, %c0] {permutation_map = affine_map<(i, j) -> (j, i)>}
          : vector<4x16xf32>, memref<16x3xf32>
      gpu.return
    }

    // CHECK-LABEL: func @by_index
    // CHECK:         xegpu.load %arg0[
    // CHECK:         xegpu.store
    gpu.func @by_index(%a: memref<40xf32>, %b: memref<2x32xf32>, %old: f32) kernel {
      %c1 = arith.constant 1 : index
      %step = vector.step : vector<16xindex>
      %even = arith.addi %step, %step : vector<16xindex>
      %some = vector.constant_mask [9] : vector<16xi1>
      %all = vector.constant_mask [16] : vector<16xi1>
      %others = vector.broadcast %old : f32 to vector<16xf32>
      %0 = vector.gather %a[%c1][%even], %some, %others
          : memref<40xf32>, vector<16xindex>, vector<16xi1>, vector<16xf32> into vector<16xf32>
      vector.scatter %b[%c1, %c1][%even], %all, %0 : memref<2x32xf32>, vector<16xindex>, vector<16xi1>, vector<16xf32>
      gpu.return
    }

    // CHECK-LABEL: func @for_one_thread
    // CHECK-NOT:     xegpu.
    // expected-remark @+1 {{with 'gpu.thread_id', each thread may have vectors of its own}}
    gpu.func @for_one_thread(%a: memref<16x4xf32>) kernel {
      %c0 = arith.constant 0 : index
      %id = gpu.thread_id x
      %ones = arith.constant dense<1.0> : vector<4xf32>
      vector.store %ones, %a[%id, %c0] : memref<16x4xf32>, vector<4xf32>
      gpu.return
    }

    // CHECK-LABEL: func @single_precision
    // CHECK-NOT:     xegpu.
    // expected-remark @+1 {{dpas does not add products of 'f32' and 'f32' to 'f32'}}
    gpu.func @single_precision(%a: memref<16x16xf32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
      %c0 = arith.constant 0 : index
      %0 = vector.load %a[%c0, %c0] : memref<16x16xf32>, vector<16x16xf32>
      %1 = vector.contract #product %0, %0, %0 : vector<16x16xf32>, vector<16x16xf32> into vector<16x16xf32>
      vector.store %1, %a[%c0, %c0] : memref<16x16xf32>, vector<16x16xf32>
      gpu.return
    }
  }
}
