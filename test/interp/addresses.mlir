// Addresses tell buffers apart, and lead back to them.
// RUN: pyopt-run %s --entry compared | FileCheck %s --check-prefix=COMPARED
// RUN: pyopt-run %s --entry followed | FileCheck %s --check-prefix=FOLLOWED
// RUN: not pyopt-run %s --entry stray 2>&1 | FileCheck %s --check-prefix=STRAY

// COMPARED: result 0: i1 = true
// COMPARED: result 1: i1 = false
func.func @compared(%a: memref<8xf32>, %b: memref<8xf32>) -> (i1, i1) {
  %part = memref.subview %a[2] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 2>>
  %of_a = memref.extract_aligned_pointer_as_index %a : memref<8xf32> -> index
  %of_b = memref.extract_aligned_pointer_as_index %b : memref<8xf32> -> index
  %of_part = memref.extract_aligned_pointer_as_index %part : memref<4xf32, strided<[1], offset: 2>> -> index
  %same = arith.cmpi eq, %of_a, %of_part : index
  %other = arith.cmpi eq, %of_a, %of_b : index
  return %same, %other : i1, i1
}

memref.global constant @numbers : memref<6xi32> = dense<[10, 11, 12, 13, 14, 15]>

func.func private @load(%bytes: i64) -> (vector<2x2xi32>, vector<2xi32>) {
  %m = memref.get_global @numbers : memref<6xi32>
  %index = memref.extract_aligned_pointer_as_index %m : memref<6xi32> -> index
  %start = arith.index_cast %index : index to i64
  %at = arith.addi %start, %bytes : i64
  %d = xegpu.create_nd_tdesc %at, shape : [2, 2], strides : [2, 1] : i64 -> !xegpu.tensor_desc<2x2xi32>
  %block = xegpu.load_nd %d[0, 0] : !xegpu.tensor_desc<2x2xi32> -> vector<2x2xi32>
  %offsets = arith.constant dense<[3, -1]> : vector<2xindex>
  %mask = arith.constant dense<true> : vector<2xi1>
  %gathered = xegpu.load %at[%offsets], %mask : i64, vector<2xindex>, vector<2xi1> -> vector<2xi32>
  return %block, %gathered : vector<2x2xi32>, vector<2xi32>
}

// FOLLOWED: = {{\[}}[12, 13], [14, 15]]
// FOLLOWED: = [15, 11]
func.func @followed() -> (vector<2x2xi32>, vector<2xi32>) {
  %bytes = arith.constant 8 : i64
  %r:2 = call @load(%bytes) : (i64) -> (vector<2x2xi32>, vector<2xi32>)
  return %r#0, %r#1 : vector<2x2xi32>, vector<2xi32>
}

// STRAY: error: xegpu.create_nd_tdesc: the address 0x{{.*}} is in no buffer
func.func @stray() {
  %bytes = arith.constant 64 : i64
  %r:2 = call @load(%bytes) : (i64) -> (vector<2x2xi32>, vector<2xi32>)
  return
}
