"""What `--linalg-to-cpu-pipeline` prints is compiled by LLVM as it is, and the recipe in the manual works."""

import importlib.util
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pyopt

EXAMPLES = Path(__file__).parents[2] / "examples"
TORCH_PYTHON = os.environ.get("TORCH_PYTHON", sys.executable if importlib.util.find_spec("torch_mlir") else "")
needs_llvm = pytest.mark.skipif(not shutil.which("mlir-opt"), reason="needs mlir-opt")


@pytest.fixture(scope="module")
def layer():
    """A layer with constant weights and a dynamic batch, its weights, and the loops that it becomes."""
    weights = np.random.default_rng(0).standard_normal((45, 37), np.float32)
    module = pyopt.parse(f"""
        func.func @main(%x: tensor<?x45xf32>, %c: tensor<?x37xf32>) -> tensor<?x37xf32> {{
          %w = arith.constant dense<"0x{weights.tobytes().hex()}"> : tensor<45x37xf32>
          %0 = linalg.matmul ins(%x, %w : tensor<?x45xf32>, tensor<45x37xf32>) outs(%c : tensor<?x37xf32>)
            -> tensor<?x37xf32>
          %1 = math.tanh %0 : tensor<?x37xf32>
          return %1 : tensor<?x37xf32>
        }}""")
    module.apply("linalg-to-cpu-pipeline")
    return weights, module


def check(call, weights, rows):
    x, start = (np.random.default_rng(1).standard_normal((rows, size), np.float32) / 8 for size in (45, 37))
    kept = start.copy()
    np.testing.assert_allclose(call(x, start)[0], np.tanh(x @ weights + kept), atol=1e-5)
    np.testing.assert_array_equal(start, kept)


def test_large_weights_are_stored_as_bytes(layer):
    weights, module = layer
    assert "memref.view" in str(module)
    check(lambda *arrays: module.call("main", *arrays), weights, 7)


@needs_llvm
def test_native_code_gives_numpys_results(layer, tmp_path):
    weights, module = layer
    native = runpy.run_path(str(EXAMPLES / "native.py"))
    (source := tmp_path / "loops.mlir").write_text(str(module))
    function = native["Function"](source, native["build"](source))
    for rows in (0, 1, 6, 101):
        check(function, weights, rows)


@needs_llvm
@pytest.mark.skipif(not TORCH_PYTHON, reason="set TORCH_PYTHON to a Python that has torch-mlir")
def test_the_recipe_from_pytorch():
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    printed = subprocess.check_output(
        [TORCH_PYTHON, "-B", EXAMPLES / "from_pytorch.py"], env=os.environ | {"PATH": path}
    )
    assert printed.endswith(b"the native result is PyTorch's\n")
