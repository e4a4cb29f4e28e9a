"""Times the XeGPU passes on modules of one size and of ten times that size.

From the root of the repository: python test/bench/xegpu.py [WORKLOAD ...]
"""

import gc
import sys
import time

import pyopt
from pyopt.diagnostics import Source
from pyopt.dialects import gpu
from pyopt.loader import Catalog
from pyopt.passes.xegpu.distribute import Distribute
from pyopt.passes.xegpu.propagate_layout import PropagateLayout
from pyopt.rewrite import Report
from pyopt.text.parser import parse_module

SIZE = 100
TILE, BLOCK = "vector<2x32xf32>", "!xegpu.tensor_desc<2x32xf32>"
START = f"""%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%zero = arith.constant dense<0.0> : vector<2xf32>
%block = xegpu.create_nd_tdesc %data : memref<2x32xf32> -> {BLOCK}
"""


def load(name):
    return f"%{name} = xegpu.load_nd %block[0, 0] : {BLOCK} -> {TILE}\n"


def store(name):
    return f"xegpu.store_nd %{name}, %block[0, 0] : {TILE}, {BLOCK}\n"


def centred(source, name):
    return f"""%{name}.sum = vector.multi_reduction <add>, %{source}, %zero [1] : {TILE} to vector<2xf32>
%{name}.column = vector.shape_cast %{name}.sum : vector<2xf32> to vector<2x1xf32>
%{name}.wide = vector.broadcast %{name}.column : vector<2x1xf32> to {TILE}
%{name} = arith.subf %{source}, %{name}.wide : {TILE}
"""


def row(number):
    return load(f"in{number}") + centred(f"in{number}", f"out{number}") + store(f"out{number}")


def kernel(body, name="k"):
    return f"gpu.func @{name}(%data: memref<2x32xf32>) kernel {{\n{START}{body}gpu.return\n}}\n"


def module(kernels, name="m"):
    return f"gpu.module @{name} {{\n{kernels}}}\n"


def chain(size):
    return module(kernel(load("v0") + "".join(centred(f"v{n}", f"v{n + 1}") for n in range(size)) + store(f"v{size}")))


def stores(size):
    return module(kernel("".join(map(row, range(size)))))


def carried(size):
    """One loop, each of whose values gets its layout from a store of its own."""
    numbers, types = range(size), ", ".join([TILE] * size)
    body = f"%v = arith.constant dense<1.0> : {TILE}\n"
    body += "".join(f"%start{n} = arith.negf %v : {TILE}\n" for n in numbers)
    body += f"{', '.join(f'%end{n}' for n in numbers)} = scf.for %i = %c0 to %c1 step %c1 "
    body += f"iter_args({', '.join(f'%old{n} = %start{n}' for n in numbers)}) -> ({types}) {{\n"
    body += "".join(f"%new{n} = arith.negf %old{n} : {TILE}\n" for n in numbers)
    body += f"scf.yield {', '.join(f'%new{n}' for n in numbers)} : {types}\n}}\n"
    for n in numbers:
        body += f"%block{n} = xegpu.create_nd_tdesc %data : memref<2x32xf32> -> {BLOCK}\n"
        body += store(f"end{n}").replace("%block", f"%block{n}")
    return module(kernel(body))


def regions(size):
    warps = (f"gpu.warp_execute_on_lane_0(%lane)[16] {{\n{row(n)}}}\n" for n in range(size))
    return module(kernel("%lane = gpu.lane_id\n" + "".join(warps)))


def kernels(size):
    return module("".join(kernel(row(0), f"k{n}") for n in range(size)))


def modules(size):
    """The pass runs on each `gpu.module` by itself, as in a nested pipeline."""
    return "".join(module(kernel(row(0)), f"m{n}") for n in range(size))


def seconds(kind, text):
    """Processor time of the pass alone, the best of three runs. As in the command, the cycle collector is off."""
    times = []
    for _ in range(3):
        roots = parse_module(Source("kernels.mlir", text), Catalog()).walk(gpu.GPUModuleOp)
        instance, report = kind(), Report()
        gc.collect()
        gc.disable()
        start = time.process_time()
        for root in roots:
            instance.run(root, report)
        times.append(time.process_time() - start)
        gc.enable()
    return min(times)


if __name__ == "__main__":
    workloads = {one.__name__: one for one in (chain, stores, carried, regions, kernels, modules)}
    for name in sys.argv[1:] or workloads:
        assert not pyopt.parse(workloads[name](2)).apply("xegpu-distribute"), "a refusal would be quick"
        for kind in (PropagateLayout, Distribute):
            short, long = (seconds(kind, workloads[name](size)) for size in (SIZE, 10 * SIZE))
            print(f"{name:8} {kind.name:22} {short:6.3f} s {long:6.3f} s {long / short:5.1f} times", flush=True)
