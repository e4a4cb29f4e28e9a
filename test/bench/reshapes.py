"""Measures how the time of bubbling and of fusion grows, and the reshapes that bubbling leaves beside iree-opt.

From the root of the repository, with iree-opt on PATH: python test/bench/reshapes.py
"""

import gc
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1]))

from property.reshape_graphs import RandomGraph, diamonds, fan_in, fan_out, reused_inits

from pyopt.diagnostics import Source
from pyopt.dialects import linalg, tensor
from pyopt.loader import Catalog
from pyopt.passes.bubble_expand_shape import BubbleExpandShape
from pyopt.passes.fuse_elementwise import FuseElementwise
from pyopt.rewrite import Report
from pyopt.text.parser import parse_module

GRAPHS = 300
IREE_OPT = ["iree-opt", "--pass-pipeline=builtin.module(func.func(iree-dispatch-creation-bubble-up-expand-shapes,cse))"]
PYOPT = [sys.executable, "-m", "pyopt", "--bubble-expand-shape", "--cse"]


def read(text):
    return parse_module(Source("graph.mlir", text), Catalog())


def reshapes_between_linalg_ops(text):
    """The reshapes on a path of nothing but reshapes from one linalg op, other than a fill, to another."""
    found = set()
    for user in read(text).walk(linalg.StructuredOp):
        for value in user.operands:
            chain = []
            while isinstance(value.producer, tensor.GroupingOp):
                chain.append(value.producer)
                value = value.producer.src
            if isinstance(value.producer, linalg.StructuredOp) and not isinstance(value.producer, linalg.FillOp):
                found.update(chain)
    return len(found)


def run(command, text, timeout=None):
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True, timeout=timeout).stdout


def compare_with_iree():
    graphs, theirs = [], 0
    for seed in range(GRAPHS):
        graph = str(RandomGraph(seed))
        try:
            theirs += reshapes_between_linalg_ops(run(IREE_OPT, graph, timeout=10))
            graphs.append(graph)
        except subprocess.SubprocessError as fault:
            print(f"seed {seed} is left out: iree-opt ended with {type(fault).__name__}")
    text = "".join(graphs)
    before, ours = reshapes_between_linalg_ops(text), reshapes_between_linalg_ops(run(PYOPT, text))
    print(f"{len(graphs)} graphs: {before} reshapes before, iree-opt {theirs}, pyopt {ours} ({ours / theirs:.0%})")


def seconds(kind, text):
    """Processor time of the pass alone. As in the command, the cycle collector is off."""
    (function,) = read(text).regions[0].blocks[0].ops
    gc.collect()
    gc.disable()
    start = time.process_time()
    kind().run(function, Report())
    end = time.process_time()
    gc.enable()
    return end - start


def show_growth(kind, graph):
    """The median of three runs of each size, taken in turns."""
    texts = graph(200), graph(2000)
    short, long = map(median, zip(*([seconds(kind, text) for text in texts] for _ in range(3)), strict=True))
    print(f"{kind.name}, {graph.__name__}: 200 take {short:.3f} s, 2000 take {long:.3f} s ({long / short:.1f} times)")


if __name__ == "__main__":
    show_growth(BubbleExpandShape, diamonds)
    for graph in (diamonds, fan_in, fan_out, reused_inits):
        show_growth(FuseElementwise, graph)
    compare_with_iree()
