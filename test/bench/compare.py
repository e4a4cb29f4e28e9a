"""Times pyopt, beside mlir-opt and xdsl-opt where they are on PATH: `python3 tools/dev.py bench [MEASURE...]`.

Figures are CPU seconds and peak memory of the whole process, the best of several interleaved runs.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
LAUNCH = "from pyopt.tools.launch import opt; opt()"
CLEAN_UP = ["--canonicalize", "--cse"]
WORKLOADS = [("tiny", 1, 9), ("transformer", 48, 3), ("scalar", 10_000, 3), ("distinct", 4000, 3), ("weights", 50, 3)]
"""Each with its size and its number of runs."""
GROWTH = [
    ("scalar", 10_000, CLEAN_UP),
    ("back_edges", 3200, ["--cse"]),
    ("stencils", 200, ["--tile=tile-sizes=60,60 fuse-producers"]),
    ("transformer", 24, CLEAN_UP),
    ("transformer", 24, ["--tile=tile-sizes=5,7,3 fuse-producers", "--pad-tiles"]),
    ("transformer", 24, ["--tile-and-fuse=tile-factor=1"]),
    ("transformer", 24, ["--linalg-generalize-named-ops", "--bubble-expand-shape", "--linalg-fuse-elementwise-ops"]),
    ("transformer", 24, ["--data-tiling-fusion", "--lower-iree-ops"]),
]
MATMULS = """
func.func @main(%a: T, %b: T) -> T {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : T
  %fill = linalg.fill ins(%zero : f32) outs(%empty : T) -> T
  %0 = linalg.matmul ins(%a, %b : T, T) outs(%fill : T) -> T
  %1 = linalg.max ins(%0, %fill : T, T) outs(%empty : T) -> T
  %2 = linalg.matmul ins(%1, %b : T, T) outs(%fill : T) -> T
  return %2 : T
}
""".replace("T", "tensor<2048x2048xf32>")
PRODUCT = """
func.func @main(%a: tensor<128x256xf32>, %b: tensor<256x128xf32>, %c: C) -> C {
  %0 = linalg.matmul ins(%a, %b : tensor<128x256xf32>, tensor<256x128xf32>) outs(%c : C) -> C
  return %0 : C
}
""".replace("C", "tensor<128x128xf32>")
LOWERINGS = {
    "as one op": [],
    "in 4x8x8 tiles": ["--tile=tile-sizes=4,8,8"],
    "as vector code": ["--linalg-to-cpu-pipeline"],
    "in scalar loops": ["--one-shot-bufferize", "--convert-linalg-to-loops"],
}
KERNEL = """
gpu.module @m {
  gpu.func @reverse(%in: GLOBAL, %out: GLOBAL) workgroup(%shared: SHARED) kernel {
    %thread = gpu.thread_id x
    %at = gpu.global_id x
    %x = memref.load %in[%at] : GLOBAL
    memref.store %x, %shared[%thread] : SHARED
    gpu.barrier
    %mirror = affine.apply affine_map<(t) -> (63 - t)>(%thread)
    %y = memref.load %shared[%mirror] : SHARED
    memref.store %y, %out[%at] : GLOBAL
    gpu.return
  }
}
""".replace("GLOBAL", "memref<262144xf32>").replace("SHARED", "memref<64xf32, #gpu.address_space<workgroup>>")
RECURRENCE = """
func.func @main() -> i32 {
  %from = arith.constant 0 : i32
  %to = arith.constant 500000 : i32
  %one = arith.constant 1 : i32
  %factor = arith.constant 1664525 : i32
  %shift = arith.constant 13 : i32
  %last = scf.for %i = %from to %to step %one iter_args(%x = %one) -> i32 : i32 {
    %product = arith.muli %x, %factor : i32
    %sum = arith.addi %product, %i : i32
    %high = arith.shrui %sum, %shift : i32
    %next = arith.xori %sum, %high : i32
    scf.yield %next : i32
  }
  return %last : i32
}
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def cost(command):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def best(commands, runs):
    return [min(costs) for costs in zip(*([cost(command) for command in commands] for _ in range(runs)), strict=True)]


def workload(name, size):
    with open(path := f"{name}-{size}.mlir", "w") as file:
        subprocess.run([sys.executable, HERE / "workloads.py", name, str(size)], stdout=file, check=True)
    return path


def peers():
    flags = {"pyopt": CLEAN_UP, "mlir-opt": CLEAN_UP, "xdsl-opt": ["-p", "canonicalize,cse"]}
    tools = [tool for tool in flags if shutil.which(tool)]
    for name, size, runs in WORKLOADS:
        path = workload(name, size)
        ours, *others = best([[tool, path, *flags[tool]] for tool in tools], runs)
        beside = (
            f"; {tool} {it} (ours / its: {ours.seconds / it.seconds:.3g})"
            for tool, it in zip(tools[1:], others, strict=True)
        )
        yield f"{name} {size}: pyopt {ours}{''.join(beside)}"


def growth():
    for name, size, flags in GROWTH:
        small, large = best([["pyopt", workload(name, n), *flags] for n in (size, 10 * size)], 2)
        yield f"{name} {size} to {10 * size}, {' '.join(flags)}: {large.seconds / small.seconds:.1f} times, {large}"


def interpreter():
    Path("matmuls.mlir").write_text(MATMULS)
    make = "import numpy as np; np.save('a', np.random.default_rng(0).random((2048, 2048), np.float32))"
    subprocess.run([sys.executable, "-c", make], check=True)
    by_hand = "import numpy as np; a = np.load('a.npy'); b = np.load('a.npy'); np.save('r', np.maximum(a @ b, 0) @ b)"
    run = ["pyopt-run", "matmuls.mlir", "--input", "a.npy", "--input", "a.npy", "--output-dir", "."]
    ours, numpy = best([run, [sys.executable, "-c", by_hand]], 3)
    yield f"two 2048x2048 matmuls: pyopt-run {ours}; NumPy {numpy} (ours / its: {ours.seconds / numpy.seconds:.2f})"


def loops():
    """One product in several forms, a launch of many blocks, and a loop whose steps cannot be a batch."""
    Path("product.mlir").write_text(PRODUCT)
    for name, flags in LOWERINGS.items():
        subprocess.run(["pyopt", "product.mlir", *flags, "-o", "lowered.mlir"], check=True)
        yield f"a 128x256x128 matmul, {name}: {best([['pyopt-run', 'lowered.mlir']], 3)[0]}"
    Path("kernel.mlir").write_text(KERNEL)
    (launch,) = best([["pyopt-run", "kernel.mlir", "--grid=4096,1,1", "--block=64,1,1"]], 3)
    yield f"4096 blocks of 64 threads: {launch}"
    Path("recurrence.mlir").write_text(RECURRENCE)
    by_hand = "import numpy\nx = 1\nfor i in range(500000):\n  x = (x * 1664525 + i) & 0xFFFFFFFF\n  x ^= x >> 13"
    ours, python = best([["pyopt-run", "recurrence.mlir"], [sys.executable, "-c", by_hand]], 3)
    yield f"a recurrence of 2 million ops: pyopt-run {ours}; Python {python}"


def models(folders):
    """Checking a pass on each, and with IREE on PATH, following that compiler to `flow`."""
    for folder in folders:
        model = str(folder / "model.mlir")
        yield f"{folder.name}, checked: {cost(['pyopt', model, '--tile-and-fuse', '--verify-numerics=strict'])}"
        if shutil.which("iree-compile") and "minilm" in folder.name:
            compiler = ["iree-compile", model, "--compile-to=flow", "-o", os.devnull]
            yield f"{folder.name}, blamed: {cost(['pyopt-blame', '--bisect', '--', *compiler])}; IREE {cost(compiler)}"


def first_run():
    """With no place to keep the parser's tables, so that each run builds them."""
    program = f"from pyopt.text import table_cache; table_cache._cache_folders = list; {LAUNCH}"
    (ours,) = best([[sys.executable, "-c", program, workload("tiny", 1), *CLEAN_UP]], 3)
    yield f"tiny with no cache: {ours}"


def main():
    measures = {"peers": peers, "growth": growth, "interpreter": interpreter, "loops": loops, "first-run": first_run}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", nargs="*", help=f"any of {', '.join(measures)}; by default all")
    parser.add_argument("--models", nargs="+", default=[], metavar="FOLDER", help="only those, from real_models.py")
    options = parser.parse_args()
    if folders := [Path(each).resolve() for each in options.models]:
        measures = {"models": lambda: models(folders)}
    names = options.measure or list(measures)
    if unknown := set(names) - set(measures):
        parser.error(f"there is no measure '{min(unknown)}'")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for line in (line for name in names for line in measures[name]()):
            print(line, flush=True)


if __name__ == "__main__":
    main()
