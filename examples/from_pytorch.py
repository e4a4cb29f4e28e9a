"""From a PyTorch model to a native call. Needs torch and torch-mlir here, and pyopt and mlir-opt 22 on PATH."""

import subprocess
import tempfile
from pathlib import Path

import native
import numpy as np
import torch
from torch_mlir import fx

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(64, 200), torch.nn.GELU(), torch.nn.Linear(200, 10), torch.nn.Softmax(1))
batch = torch.export.Dim("batch")
exported = fx.export_and_import(model, torch.randn(4, 64), output_type="linalg-on-tensors", dynamic_shapes=[{0: batch}])

with tempfile.TemporaryDirectory() as folder:
    source, loops = Path(folder, "model.mlir"), Path(folder, "loops.mlir")
    source.write_text(str(exported))
    subprocess.run(["pyopt", source, "--linalg-to-cpu-pipeline", "--verify-numerics", "-o", loops], check=True)
    main = native.Function(loops, native.build(loops))

x = torch.randn(37, 64)
(result,) = main(x.numpy())
np.testing.assert_allclose(result, model(x).detach().numpy(), rtol=1e-4)
print("the native result is PyTorch's")
