"""Times each pass of --linalg-to-xegpu-pipeline on a chain of layers, and on one that is ten times as long.

From the root of the repository: python test/bench/xegpu_pipeline.py
"""

import gc
import time
from collections import Counter

from pyopt.diagnostics import Source
from pyopt.loader import Catalog
from pyopt.passes.pipelines.xegpu import LinalgToXeGpuPipeline
from pyopt.rewrite import Report
from pyopt.text.parser import parse_module

LAYERS = 20
HALF, WIDE, WEIGHT = "tensor<?x64xf16>", "tensor<?x64xf32>", "tensor<64x64xf16>"


def layer(n):
    """One kernel of each kind: a product, a row, and a thread for each element."""
    return f"""%product{n} = linalg.matmul ins(%x{n}, %weight : {HALF}, {WEIGHT}) outs(%bias : {WIDE}) -> {WIDE}
%odds{n} = linalg.softmax dimension(1) ins(%product{n} : {WIDE}) outs(%bias : {WIDE}) -> {WIDE}
%down{n} = linalg.softmax dimension(0) ins(%odds{n} : {WIDE}) outs(%bias : {WIDE}) -> {WIDE}
%x{n + 1} = linalg.copy ins(%down{n} : {WIDE}) outs(%x0 : {HALF}) -> {HALF}
"""


def seconds(count):
    """Processor time by pass. As in the command, the cycle collector is off."""
    head = f"func.func @main(%x0: {HALF}, %weight: {WEIGHT}, %bias: {WIDE}) -> {HALF} {{\n"
    text = f"{head}{''.join(map(layer, range(count)))}return %x{count} : {HALF}\n}}"
    root, times = parse_module(Source("layers.mlir", text), Catalog()), Counter()
    gc.disable()
    for each in LinalgToXeGpuPipeline().passes():
        start = time.process_time()
        each.run(root, Report())
        times[each.name] += time.process_time() - start
    gc.enable()
    times["all"] = times.total()
    return times


if __name__ == "__main__":
    seconds(1)
    short, long = seconds(LAYERS), seconds(10 * LAYERS)
    for name, total in long.most_common():
        print(f"{name:36} {short[name]:6.3f} s {total:6.3f} s {total / short[name]:5.1f} times")
