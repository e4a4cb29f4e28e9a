"""Times the code of `--linalg-to-cpu-pipeline` on one thread, beside BLAS and, if it is on PATH, IREE.

    python test/bench/generated.py [NETWORK or FOLDER...] [--cpu avx2]

A network takes its weights as arguments, so packing them counts. BLAS is NumPy on its matrix products alone. A folder
holds an exported model.mlir, its inputs in0.npy and so on, and its result want0.npy. IREE's figure is the better of
a build with data tiling and one without. All figures are processor time, the best of several runs.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# Without the last two, malloc gives each large buffer back to the system, and a call pays for the page faults.
TUNING = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_MMAP_THRESHOLD_": str(1 << 25), "MALLOC_TRIM_THRESHOLD_": str(1 << 30)}
if __name__ == "__main__" and not TUNING.items() <= os.environ.items():
    # OPENBLAS_CORETYPE could hold BLAS to narrower vectors than the processor has.
    inherited = {name: value for name, value in os.environ.items() if name != "OPENBLAS_CORETYPE"}
    os.execve(sys.executable, [sys.executable, *sys.argv], inherited | TUNING)
sys.path.append(str(Path(__file__).resolve().parents[2] / "examples"))

import native  # noqa: E402
import numpy as np  # noqa: E402
from compare import cost  # noqa: E402
from workloads import Function  # noqa: E402

import pyopt  # noqa: E402

RUNS = 15


class Network(Function):
    def __init__(self):
        super().__init__()
        self.products = []

    def matmul(self, lhs, rhs):
        self.products.append((lhs.shape, rhs.shape))
        return super().matmul(lhs, rhs)

    def relu(self, x):
        return self.pointwise(x, [], "%r = arith.maximumf %a, %zero")

    def text(self, result):
        numbers = {"zero": "0.0", "one": "1.0", "eps": "1.0e-5", "lowest": "-3.0e38"}
        lines = [
            f"func.func @main({', '.join(f'{a.name}: {a.type}' for a in self.arguments)}) -> {result.type} {{",
            *(f"  %{name} = arith.constant {number} : f32" for name, number in numbers.items()),
            *self.lines,
            f"  return {result.name} : {result.type}",
        ]
        return "\n".join([*lines, "}", ""])


def dense(f):
    return f.relu(f.linear(f.argument(384, 1024), 1024))


def ragged(f):
    return f.linear(f.relu(f.linear(f.argument(251, 777), 1530)), 333)


def encoder(f):
    x = f.argument(128, 768)
    orders = (1, 0, 2), (1, 2, 0), (1, 0, 2)
    query, key, value = (f.transpose(f.split_heads(f.linear(x, 768), 12), *order) for order in orders)
    context = f.join_heads(f.transpose(f.matmul(f.softmax(f.matmul(query, key)), value), 1, 0, 2))
    x = f.add_and_norm(f.linear(context, 768), x)
    gate = "%t = math.tanh %a", "%u = arith.addf %t, %one", "%r = arith.mulf %a, %u"
    return f.add_and_norm(f.linear(f.pointwise(f.linear(x, 3072), [], *gate), 768), x)


NETWORKS = {network.__name__: network for network in (dense, ragged, encoder)}


def milliseconds(call):
    def once():
        start = time.process_time()
        call()
        return time.process_time() - start

    return 1000 * min(once() for _ in range(RUNS))


def by_iree(source, inputs, scratch, data_tiling):
    binary = scratch / "model.vmfb"
    flags = "hal-target-device=local", "hal-local-target-device-backends=llvm-cpu", "llvmcpu-target-cpu=host"
    flags += "opt-level=O3", f"opt-data-tiling={data_tiling}"
    flags += ("llvmcpu-stack-allocation-limit=262144",)  # MiniLM passes the default.
    subprocess.run(["iree-compile", source, "-o", binary, *(f"--iree-{flag}" for flag in flags)], check=True)
    for number, input in enumerate(inputs):
        np.save(scratch / f"{number}.npy", input)
    command = ["iree-benchmark-module", f"--module={binary}", "--device=local-sync", "--function=main"]
    command += [f"--input=@{scratch}/{number}.npy" for number in range(len(inputs))]
    command += ["--benchmark_format=json", "--benchmark_min_time=1x", f"--benchmark_repetitions={RUNS}"]
    runs = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))["benchmarks"]
    return min(run["cpu_time"] for run in runs if run["run_type"] == "iteration")


def measure(name, cpu, scratch):
    others = {}
    if name in NETWORKS:
        f, rng = Network(), np.random.default_rng(0)
        (source := scratch / "model.mlir").write_text(f.text(NETWORKS[name](f)))
        inputs = [rng.standard_normal(a.shape, np.float32) / np.float32(a.shape[0] ** 0.5) for a in f.arguments]
        (wanted,) = pyopt.parse(source.read_text()).call("main", *inputs)
        pairs = [[rng.random(shape, np.float32) for shape in shapes] for shapes in f.products]
        others["BLAS"] = milliseconds(lambda: [a @ b for a, b in pairs])
    else:
        source, wanted = Path(name, "model.mlir"), np.load(Path(name, "want0.npy"))
        inputs = [np.load(path) for path in sorted(Path(name).glob("in*.npy"))]
    loops = scratch / "loops.mlir"
    compiling = cost(["pyopt", str(source), f"--linalg-to-cpu-pipeline=cpu={cpu}", "-o", str(loops)])
    function = native.Function(loops, native.build(loops))
    np.testing.assert_allclose(function(*inputs)[0], wanted, rtol=1e-3, atol=1e-4)
    ours = milliseconds(lambda: function(*inputs))
    if shutil.which("iree-compile"):
        others["IREE"] = min(by_iree(source, inputs, scratch, choice) for choice in ("true", "false"))
    beside = "".join(f"; {tool} {it:.1f} ms (ours / its: {ours / it:.2f})" for tool, it in others.items())
    return f"{name}: {ours:.1f} ms{beside}; pyopt itself {compiling}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(NETWORKS))
    parser.add_argument("--cpu", default="avx2")
    options = parser.parse_args()
    for name in options.names:
        with tempfile.TemporaryDirectory() as scratch:
            print(measure(name, options.cpu, Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
