// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{dimension mismatch (4 vs. 2)}}
  %0 = vector.broadcast %v : vector<4xf32> to vector<4x2xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{dimension mismatch (4 vs. [4])}}
  %0 = vector.broadcast %v : vector<4xf32> to vector<[4]xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{expected 4 elements in the result, but found 8}}
  %0 = vector.shape_cast %v : vector<4xf32> to vector<2x4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{expected 128 bits in a row of the result, but found 64}}
  %0 = vector.bitcast %v : vector<4xf32> to vector<4xf16>
  return
}

// -----

func.func @f(%a: vector<2x4xf32>) {
  // expected-error @+1 {{expected a permutation of 2 dimensions, but found [1, 1]}}
  %0 = vector.transpose %a, [1, 1] : vector<2x4xf32> to vector<4x4xf32>
  return
}

// -----

func.func @f(%a: vector<2x4xf32>) {
  // expected-error @+1 {{expected index #0 to be below 2}}
  %0 = vector.extract %a[2] : vector<4xf32> from vector<2x4xf32>
  return
}

// -----

func.func @f(%a: vector<2x4xf32>) {
  // expected-error @+1 {{expected the result to have type 'vector<4xf32>', but it has 'f32'}}
  %0 = vector.extract %a[1] : f32 from vector<2x4xf32>
  return
}

// -----

func.func @f(%s: f32, %a: vector<2x4xf32>) {
  // expected-error @+1 {{expected 2 indices, but found 1}}
  %0 = vector.insert %s, %a[1] : f32 into vector<2x4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{within [0, 4) in dimension 0, but found [3, 5)}}
  %0 = vector.extract_strided_slice %v {offsets = [3], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %a: vector<2x4xf32>) {
  // expected-error @+1 {{expected every stride to be 1, but found [2]}}
  %0 = vector.insert_strided_slice %v, %a {offsets = [0, 0], strides = [2]} : vector<4xf32> into vector<2x4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{mask index 8 is out of range}}
  %0 = vector.shuffle %v, %v [8] : vector<4xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{must have type 'vector<8xf32>'}}
  %0 = vector.interleave %v, %v : vector<4xf32> -> vector<4xf32>
  return
}

// -----

func.func @f(%s: f32) {
  // expected-error @+1 {{expected 4 elements for 'vector<4xf32>', but found 1}}
  %0 = vector.from_elements %s : vector<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{to have type 'vector<4xindex>'}}
  %0 = vector.step : vector<4xi32>
  return
}

// -----

func.func @f(%s: f32) {
  // expected-error @+1 {{no value and no punctuation beside a string}}
  vector.print %s : f32 str "x"
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{unsupported reduction type 'f32' for kind 'xor'}}
  %0 = vector.reduction <xor>, %v : vector<4xf32> into f32
  return
}

// -----

func.func @f(%a: vector<2x4xf32>) {
  // expected-error @+1 {{expected 0 or 1, but found 2}}
  %0 = vector.reduction <add>, %a : vector<2x4xf32> into f32
  return
}

// -----

func.func @f(%v: vector<4xf32>, %a: vector<2x4xf32>) {
  // expected-error @+1 {{to have type 'vector<2xf32>'}}
  %0 = vector.multi_reduction <add>, %a, %v [1] : vector<2x4xf32> to vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %a: vector<2x4xf32>) {
  // expected-error @+1 {{reduction dimension below 2, but found 2}}
  %0:2 = vector.scan <add>, %a, %v {inclusive = true, reduction_dim = 2} : vector<2x4xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %w: vector<[4]xf32>) {
  // expected-error @+1 {{both or only #2 operand dim to be scalable}}
  %0 = vector.outerproduct %w, %v : vector<[4]xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %a: vector<2x4xf32>) {
  // expected-error @+1 {{at least one contracting dimension pair}}
  %0 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "parallel"]} %a, %v, %v : vector<2x4xf32>, vector<4xf32> into vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %a: vector<2x4xf32>) {
  // expected-error @+1 {{to have type 'vector<2xf32>'}}
  %0 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]} %a, %v, %v : vector<2x4xf32>, vector<4xf32> into vector<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{all bounds to be zero if one is}}
  %0 = vector.constant_mask [0, 1] : vector<2x4xi1>
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @+1 {{expected 2 operands}}
  %0 = vector.create_mask %i : vector<2x4xi1>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %m: vector<4xi1>) {
  // expected-error @+1 {{an op that can be masked, but found 'arith.negf'}}
  %0 = vector.mask %m { arith.negf %v : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  return
}

// -----

func.func @f(%s: f32, %a: vector<2x4xf32>, %m: vector<4xi1>) {
  // expected-error @+1 {{the mask to have type 'vector<2x4xi1>'}}
  %0 = vector.mask %m { vector.multi_reduction <add>, %a, %s [0, 1] : vector<2x4xf32> to f32 } : vector<4xi1> -> f32
  return
}

// -----

func.func @f(%i: index, %b: memref<8x8xf32>) {
  // expected-error @+1 {{expected 2 indices for 'memref<8x8xf32>', but found 1}}
  %0 = vector.load %b[%i] : memref<8x8xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%i: index, %v: vector<4xf32>, %h: memref<8xf32, strided<[2]>>) {
  // expected-error @+1 {{most minor memref dim must have unit stride}}
  vector.store %v, %h[%i] : memref<8xf32, strided<[2]>>, vector<4xf32>
  return
}

// -----

func.func @f(%i: index, %a: vector<2x4xf32>, %b: memref<8x8xf32>, %m: vector<4xi1>) {
  // expected-error @+1 {{expected 'vector<4xi1>' to have the shape of 'vector<2x4xf32>'}}
  vector.maskedstore %b[%i, %i], %m, %a : memref<8x8xf32>, vector<4xi1>, vector<2x4xf32>
  return
}

// -----

func.func @f(%s: f32, %i: index, %b: memref<8x8xf32>) {
  // expected-error @+1 {{expected 2 entries in in_bounds, but found 1}}
  %0 = vector.transfer_read %b[%i, %i], %s {in_bounds = [true]} : memref<8x8xf32>, vector<2x4xf32>
  return
}

// -----

func.func @f(%s: f32, %i: index, %b: memref<8x8xf32>) {
  // expected-error @+1 {{to be 0 or another dimension}}
  %0 = vector.transfer_read %b[%i, %i], %s {permutation_map = affine_map<(i, j) -> (i + j)>} : memref<8x8xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%i: index, %v: vector<4xf32>, %b: memref<8x8xf32>) {
  // expected-error @+1 {{should not have broadcast dimensions}}
  vector.transfer_write %v, %b[%i, %i] {permutation_map = affine_map<(i, j) -> (0)>} : vector<4xf32>, memref<8x8xf32>
  return
}
