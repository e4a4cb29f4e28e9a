// The error is about the spelling that got furthest.
// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @todays(%x: f32, %t: tensor<4xf32>) {
  // expected-error @below {{expected ')' or ',', but found '->'}}
  %0 = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32> -> tensor<4xf32>
}

// -----

func.func @older(%x: f32, %t: tensor<4xf32>) {
  // expected-error @below {{expected ',', but found '->'}}
  %0 = linalg.fill(%x, %t) : f32 -> tensor<4xf32>
}

// -----

func.func @ambiguous_sizes(%t: tensor<?xf32>) {
  // expected-error @below {{needs an output_shape}}
  %0 = tensor.expand_shape %t [[0, 1]] : tensor<?xf32> into tensor<?x?xf32>
}

// -----

// expected-error @below {{has sizes that are not those of its type}}
%0 = linalg.init_tensor [4] : tensor<8xf32>

// -----

func.func @converting(%a: tensor<4xf16>, %b: tensor<4xf32>) {
  // expected-error @below {{converted its operands}}
  %0 = linalg.elemwise_unary ins(%a : tensor<4xf16>) outs(%b : tensor<4xf32>) -> tensor<4xf32>
}

// -----

func.func @permuting(%a: memref<4x4xf32>) {
  // expected-error @below {{write linalg.transpose}}
  linalg.copy(%a, %a) {inputPermutation = affine_map<(i, j) -> (j, i)>} : memref<4x4xf32>, memref<4x4xf32>
}

// -----

// expected-error @below {{scf.for or scf.forall}}
linalg.tiled_loop (%i) = (%a) to (%b) step (%c) {}
