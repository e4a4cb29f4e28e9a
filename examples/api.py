"""Tile a matmul from Python, and see that it still multiplies."""

import numpy as np

import pyopt

module = pyopt.parse(
    """
    func.func @main(%a: tensor<6x5xf32>, %b: tensor<5x8xf32>, %c: tensor<6x8xf32>) -> tensor<6x8xf32> {
      %r = linalg.matmul ins(%a, %b : tensor<6x5xf32>, tensor<5x8xf32>) outs(%c : tensor<6x8xf32>) -> tensor<6x8xf32>
      return %r : tensor<6x8xf32>
    }
    """,
    filename="matmul.mlir",
)
for remark in module.apply("tile{tile-sizes=4,4},cse"):
    print(remark)
assert "scf.for" in str(module)

a, b = np.random.default_rng(0).random((6, 5)), np.ones((5, 8))
(product,) = module.call("main", a, b, np.zeros((6, 8)))
assert np.allclose(product, a @ b)
