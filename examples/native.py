"""Compiles what `--linalg-to-cpu-pipeline` prints with MLIR and LLVM 22, and calls it on NumPy arrays."""

import ctypes
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np

LOWERING = """builtin.module(
    func.func(llvm-request-c-wrappers, lower-vector-multi-reduction, lower-vector-mask),
    convert-vector-to-scf{full-unroll}, expand-strided-metadata, func.func(affine-expand-index-ops), lower-affine,
    convert-math-to-funcs, convert-scf-to-cf, convert-vector-to-llvm{vector-contract-lowering=outerproduct},
    convert-math-to-llvm, convert-math-to-libm, convert-to-llvm, reconcile-unrealized-casts)"""
DTYPES = {"f16": "float16", "f32": "float32", "f64": "float64", "i1": "bool", "index": "int64"}


def build(source: Path) -> Path:
    """Make a shared library for this processor, beside `source`."""
    llvm = Path(shutil.which("mlir-opt") or "mlir-opt").resolve().parent
    target = subprocess.check_output([llvm / "llvm-config", "--host-target"], text=True).strip()
    host = ["-O3", "-mcpu=native", f"-mtriple={target}"]
    steps = {
        ".mlirbc": [llvm / "mlir-opt", f"--pass-pipeline={''.join(LOWERING.split())}", "--emit-bytecode"],
        ".ll": [llvm / "mlir-translate", "--mlir-to-llvmir"],
        ".bc": [llvm / "opt", *host],
        ".o": [llvm / "llc", *host, "-filetype=obj", "-relocation-model=pic"],
        ".so": [os.environ.get("CC", "cc"), "-shared", "-Wl,--no-as-needed", "-lm"],
    }
    for suffix, command in steps.items():
        subprocess.run([*command, source, "-o", source := source.with_suffix(suffix)], check=True)
    return source


class Function:
    """A function of the library whose arguments and results are all memrefs."""

    def __init__(self, source: Path, library: Path, name: str = "main") -> None:
        with source.open() as lines:
            header = next(line for line in lines if re.search(rf"func\.func .*@{name}\(", line))
        results = re.findall(r"memref<((?:[\d?]+x)*)(\w+)>", header.partition("->")[2])
        self.results = [(shape.count("x"), np.dtype(DTYPES.get(kind, f"int{kind[1:]}"))) for shape, kind in results]
        self.entry = ctypes.CDLL(str(library.resolve()))[f"_mlir_ciface_{name}"]
        self.free = ctypes.CDLL(None).free

    def __call__(self, *arrays: np.ndarray) -> list[np.ndarray]:
        """A memref is its allocation, its first element, an offset, its sizes and its strides."""
        arrays = tuple(np.asarray(array, order="C") for array in arrays)
        described = [[a.ctypes.data] * 2 + [0, *a.shape, *(step // a.itemsize for step in a.strides)] for a in arrays]
        words = (ctypes.c_int64 * sum(3 + 2 * rank for rank, _ in self.results))()
        self.entry(*[words] * bool(self.results), *((ctypes.c_int64 * len(each))(*each) for each in described))
        results, rest = [], list(words)
        for rank, dtype in self.results:
            (allocation, start, _, *layout), rest = rest[: 3 + 2 * rank], rest[3 + 2 * rank :]
            results.append(np.empty(layout[:rank], dtype))
            ctypes.memmove(results[-1].ctypes.data, start, results[-1].nbytes)
            self.free(ctypes.c_void_p(allocation))
        return results
