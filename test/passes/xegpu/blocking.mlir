// RUN: pyopt %s --xegpu-blocking --verify-diagnostics --verify-numerics=strict | FileCheck %s

#a = #xegpu.layout<inst_data = [8, 16]>
#b = #xegpu.layout<inst_data = [16, 16]>
gpu.module @m {
  // CHECK-LABEL: @product
  // CHECK-COUNT-4: xegpu.load_nd {{.*}}<8x16xf16> -> vector<8x16xf16>
  // CHECK-COUNT-2: xegpu.load_nd {{.*}}<16x16xf16> -> vector<16x16xf16>
  // CHECK-COUNT-4: xegpu.dpas {{.*}} : vector<8x16xf16>, vector<16x16xf16>
  // CHECK-COUNT-2: arith.negf %{{[0-9]+}} : vector<8x16xf32>
  // CHECK-COUNT-2: xegpu.store_nd {{.*}} : vector<8x16xf32>
  gpu.func @product(%a: memref<16x32xf16>, %b: memref<32x16xf16>, %c: memref<16x16xf32>) kernel {
    %a_block = xegpu.create_nd_tdesc %a : memref<16x32xf16> -> !xegpu.tensor_desc<16x32xf16, #a>
    %b_block = xegpu.create_nd_tdesc %b : memref<32x16xf16> -> !xegpu.tensor_desc<32x16xf16, #b>
    %c_block = xegpu.create_nd_tdesc %c : memref<16x16xf32> -> !xegpu.tensor_desc<16x16xf32, #a>
    %lhs = xegpu.load_nd %a_block[0, 0] : !xegpu.tensor_desc<16x32xf16, #a> -> vector<16x32xf16>
    %rhs = xegpu.load_nd %b_block[0, 0] : !xegpu.tensor_desc<32x16xf16, #b> -> vector<32x16xf16>
    %sum = xegpu.dpas %lhs, %rhs {layout_a = #a, layout_b = #b, layout_cd = #a}
      : vector<16x32xf16>, vector<32x16xf16> -> vector<16x16xf32>
    %negated = arith.negf %sum {layout_result_0 = #a} : vector<16x16xf32>
    xegpu.store_nd %negated, %c_block[0, 0] : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32, #a>
    gpu.return
  }

  // CHECK-LABEL: @workgroup
  // CHECK-NEXT: vector.step {{.*}} : vector<64xindex>
  // expected-warning @+1 {{run --xegpu-wg-to-sg-distribute first}}
  gpu.func @workgroup(%m: memref<64xi32>) kernel {
    %v = vector.step {layout_result_0 = #xegpu.layout<sg_layout = [2], sg_data = [32], inst_data = [16]>} : vector<64xindex>
    gpu.return
  }
}
