// RUN: pyopt %s --split-input-file --xegpu-propagate-layout --verify-numerics=strict --verify-diagnostics -o %t
// RUN: FileCheck %s < %t
// A second run finds nothing to add.
// RUN: pyopt %t --split-input-file --xegpu-propagate-layout -o %t.again
// RUN: diff %t %t.again

// CHECK-LABEL: @dpas
// CHECK: <8x16xf16, #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>>
// CHECK: <16x16xf16, #xegpu.layout<lane_layout = [1, 16], lane_data = [2, 1]>>
// CHECK: xegpu.dpas {{.*}}layout_a = {{.*}}layout_b = {{.*}}layout_cd = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>
gpu.module @m {
  gpu.func @dpas(%lhs: memref<8x16xf16>, %rhs: memref<16x16xf16>, %out: memref<8x16xf32>) kernel {
    %lhs_block = xegpu.create_nd_tdesc %lhs : memref<8x16xf16> -> !xegpu.tensor_desc<8x16xf16>
    %a = xegpu.load_nd %lhs_block[0, 0] : !xegpu.tensor_desc<8x16xf16> -> vector<8x16xf16>
    %rhs_block = xegpu.create_nd_tdesc %rhs : memref<16x16xf16> -> !xegpu.tensor_desc<16x16xf16>
    %b = xegpu.load_nd %rhs_block[0, 0] : !xegpu.tensor_desc<16x16xf16> -> vector<16x16xf16>
    %c = xegpu.dpas %a, %b : vector<8x16xf16>, vector<16x16xf16> -> vector<8x16xf32>
    %out_block = xegpu.create_nd_tdesc %out : memref<8x16xf32> -> !xegpu.tensor_desc<8x16xf32>
    xegpu.store_nd %c, %out_block[0, 0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @defaults
// CHECK: <32xf32, #xegpu.layout<lane_layout = [16], lane_data = [1]>>
// CHECK: <2x32xi8, #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 2]>>
// CHECK: <8x4xf32, #xegpu.layout<lane_layout = [4, 4], lane_data = [1, 1]>>
// CHECK: arith.constant {layout_result_0 = #xegpu.slice<#xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>, dims = [1]>}
gpu.module @m {
  gpu.func @defaults(%flat: memref<32xf32>, %bytes: memref<2x32xi8>, %narrow: memref<8x4xf32>) kernel {
    %flat_block = xegpu.create_nd_tdesc %flat : memref<32xf32> -> !xegpu.tensor_desc<32xf32>
    %a = xegpu.load_nd %flat_block[0] : !xegpu.tensor_desc<32xf32> -> vector<32xf32>
    %bytes_block = xegpu.create_nd_tdesc %bytes : memref<2x32xi8> -> !xegpu.tensor_desc<2x32xi8>
    %b = xegpu.load_nd %bytes_block[0, 0] : !xegpu.tensor_desc<2x32xi8> -> vector<2x32xi8>
    %narrow_block = xegpu.create_nd_tdesc %narrow : memref<8x4xf32> -> !xegpu.tensor_desc<8x4xf32>
    %c = xegpu.load_nd %narrow_block[0, 0] : !xegpu.tensor_desc<8x4xf32> -> vector<8x4xf32>
    %short = arith.constant dense<1.0> : vector<3xf32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @chunks
// CHECK: vector.step {layout_result_0 = #xegpu.layout<lane_layout = [16], lane_data = [1]>}
// CHECK: xegpu.load {{.*}}layout = #xegpu.layout<lane_layout = [16, 1], lane_data = [1, 2]>
gpu.module @m {
  gpu.func @chunks(%in: memref<32xf16>) kernel {
    %offsets = vector.step : vector<16xindex>
    %mask = vector.constant_mask [16] : vector<16xi1>
    %v = xegpu.load %in[%offsets], %mask <{chunk_size = 4}> : memref<32xf16>, vector<16xindex>, vector<16xi1> -> vector<16x4xf16>
    gpu.return
  }
}

// -----

#grid = #xegpu.layout<lane_layout = [2, 8], lane_data = [1, 1]>
// CHECK-LABEL: @forward
// CHECK: vector.transpose {{.*}}#xegpu.layout<lane_layout = [8, 2], lane_data = [1, 1], order = [0, 1]>
// CHECK: vector.multi_reduction {{.*}}#xegpu.slice<#xegpu.layout<lane_layout = [2, 8], lane_data = [1, 1]>, dims = [0]>
// CHECK: vector.extract {{.*}}#xegpu.slice<#xegpu.layout<lane_layout = [2, 8], lane_data = [1, 1]>, dims = [0]>
// CHECK: vector.insert {{.*}}#xegpu.layout<lane_layout = [2, 8], lane_data = [1, 1]>
// CHECK: vector.extract_strided_slice {{.*}}#xegpu.layout<lane_layout = [2, 8], lane_data = [1, 1]>
// CHECK-NOT: convert_layout
gpu.module @m {
  gpu.func @forward(%in: memref<4x16xf32>) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<4x16xf32> -> !xegpu.tensor_desc<4x16xf32, #grid>
    %v = xegpu.load_nd %in_block[0, 0] : !xegpu.tensor_desc<4x16xf32, #grid> -> vector<4x16xf32>
    %t = vector.transpose %v, [1, 0] : vector<4x16xf32> to vector<16x4xf32>
    %acc = arith.constant dense<0.0> : vector<16xf32>
    %sums = vector.multi_reduction <add>, %v, %acc [0] : vector<4x16xf32> to vector<16xf32>
    %row = vector.extract %v[1] : vector<16xf32> from vector<4x16xf32>
    %put = vector.insert %sums, %v[3] : vector<16xf32> into vector<4x16xf32>
    %part = vector.extract_strided_slice %put {offsets = [2], sizes = [2], strides = [1]} : vector<4x16xf32> to vector<2x16xf32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @backward
// CHECK: <2x32xi16, #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 2]>>
// CHECK: vector.bitcast {{.*}}#xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>
// CHECK: vector.multi_reduction {{.*}}#xegpu.slice<#xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>, dims = [1]>
// CHECK: <16xi32, #xegpu.layout<lane_layout = [16], lane_data = [1]>>
// CHECK-NOT: convert_layout
gpu.module @m {
  gpu.func @backward(%in: memref<2x32xi16>, %biases: memref<16xi32>, %out: memref<2x16xi32>) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<2x32xi16> -> !xegpu.tensor_desc<2x32xi16>
    %halves = xegpu.load_nd %in_block[0, 0] : !xegpu.tensor_desc<2x32xi16> -> vector<2x32xi16>
    %v = vector.bitcast %halves : vector<2x32xi16> to vector<2x16xi32>
    %acc = arith.constant dense<0> : vector<2xi32>
    %sums = vector.multi_reduction <add>, %v, %acc [1] : vector<2x16xi32> to vector<2xi32>
    %column = vector.shape_cast %sums : vector<2xi32> to vector<2x1xi32>
    %wide = vector.broadcast %column : vector<2x1xi32> to vector<2x16xi32>
    %biases_block = xegpu.create_nd_tdesc %biases : memref<16xi32> -> !xegpu.tensor_desc<16xi32>
    %bias = xegpu.load_nd %biases_block[0] : !xegpu.tensor_desc<16xi32> -> vector<16xi32>
    %tall = vector.broadcast %bias : vector<16xi32> to vector<2x16xi32>
    %r = arith.addi %wide, %tall : vector<2x16xi32>
    %out_block = xegpu.create_nd_tdesc %out : memref<2x16xi32> -> !xegpu.tensor_desc<2x16xi32>
    xegpu.store_nd %r, %out_block[0, 0] : vector<2x16xi32>, !xegpu.tensor_desc<2x16xi32>
    gpu.return
  }
}

// -----

#pairs = #xegpu.layout<lane_layout = [16], lane_data = [2]>
// CHECK-LABEL: @loop
// CHECK: arith.constant {layout_result_0 = #xegpu.layout<lane_layout = [16], lane_data = [2]>}
// CHECK: arith.addf {{.*}}lane_data = [2]
// CHECK: } {layout_result_0 = #xegpu.layout<lane_layout = [16], lane_data = [2]>}
// CHECK-NOT: convert_layout
gpu.module @m {
  gpu.func @loop(%out: memref<32xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %one = arith.constant dense<1.0> : vector<32xf32>
    %r = scf.for %i = %c0 to %c1 step %c1 iter_args(%a = %one) -> vector<32xf32> {
      %twice = arith.addf %a, %a : vector<32xf32>
      scf.yield %twice : vector<32xf32>
    }
    %out_block = xegpu.create_nd_tdesc %out : memref<32xf32> -> !xegpu.tensor_desc<32xf32, #pairs>
    xegpu.store_nd %r, %out_block[0] : vector<32xf32>, !xegpu.tensor_desc<32xf32, #pairs>
    gpu.return
  }
}

// -----

#line = #xegpu.layout<lane_layout = [16], lane_data = [1]>
#pairs = #xegpu.layout<lane_layout = [16], lane_data = [2]>
// CHECK-LABEL: @conflicts
// CHECK: xegpu.convert_layout {{.*}}input_layout = {{.*}}lane_data = [2]>, target_layout = {{.*}}lane_data = [1]>
// CHECK: arith.constant {layout_result_0 = #xegpu.layout<lane_layout = [16], lane_data = [1]>}
// CHECK: arith.addi
// CHECK: xegpu.convert_layout {{.*}} : vector<32xi64>
gpu.module @m {
  gpu.func @conflicts(%in: memref<32xi32>, %out: memref<32xi32>) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<32xi32> -> !xegpu.tensor_desc<32xi32, #pairs>
    %v = xegpu.load_nd %in_block[0] : !xegpu.tensor_desc<32xi32, #pairs> -> vector<32xi32>
    %one = arith.constant {layout_result_0 = #pairs} dense<1> : vector<32xi32>
    %r = arith.addi %v, %one {layout_result_0 = #line} : vector<32xi32>
    %indices = arith.index_cast %r {layout_result_0 = #line} : vector<32xi32> to vector<32xindex>
    %back = arith.index_cast %indices {layout_result_0 = #pairs} : vector<32xindex> to vector<32xi32>
    %out_block = xegpu.create_nd_tdesc %out : memref<32xi32> -> !xegpu.tensor_desc<32xi32>
    xegpu.store_nd %back, %out_block[0] : vector<32xi32>, !xegpu.tensor_desc<32xi32>
    gpu.return
  }
}

// -----

#line = #xegpu.layout<lane_layout = [16], lane_data = [1]>
#pairs = #xegpu.layout<lane_layout = [16], lane_data = [2]>
// A layout in the type would win over one of the two that are given.
// CHECK-LABEL: @given_layouts_never_change
// CHECK: xegpu.create_nd_tdesc {{.*}} -> !xegpu.tensor_desc<32xf32>
gpu.module @m {
  gpu.func @given_layouts_never_change(%data: memref<32xf32>) kernel {
    %block = xegpu.create_nd_tdesc %data : memref<32xf32> -> !xegpu.tensor_desc<32xf32>
    %v = xegpu.load_nd %block[0] <{layout = #pairs}> : !xegpu.tensor_desc<32xf32> -> vector<32xf32>
    xegpu.store_nd %v, %block[1] <{layout = #line}> : vector<32xf32>, !xegpu.tensor_desc<32xf32>
    gpu.return
  }
}

// -----

#cols = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>
#pairs = #xegpu.layout<lane_layout = [16], lane_data = [2]>
// CHECK-LABEL: @nothing_is_inserted_between_given_layouts
// CHECK-NOT: convert_layout
gpu.module @m {
  gpu.func @nothing_is_inserted_between_given_layouts(%in: memref<32xf32>) kernel {
    %in_block = xegpu.create_nd_tdesc %in : memref<32xf32> -> !xegpu.tensor_desc<32xf32, #pairs>
    %v = xegpu.load_nd %in_block[0] : !xegpu.tensor_desc<32xf32, #pairs> -> vector<32xf32>
    %r = vector.shape_cast %v {layout_result_0 = #cols} : vector<32xf32> to vector<1x32xf32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @invalid_layout
// CHECK: vector.step : vector<16xindex>
gpu.module @m {
  gpu.func @invalid_layout(%unused: memref<f32>) kernel {
    %untouched = vector.step : vector<16xindex>
    // expected-warning @+1 {{invalid layout}}
    %v = vector.step {layout_result_0 = #xegpu.layout<lane_layout = [0]>} : vector<16xindex>
    gpu.return
  }
}
