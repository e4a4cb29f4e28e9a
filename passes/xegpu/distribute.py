"""`--xegpu-distribute`."""

from __future__ import annotations

from functools import partial

import pyopt.passes.xegpu.rules  # noqa: F401
from pyopt import ir
from pyopt.dialects import gpu
from pyopt.ir import Operation
from pyopt.passes.xegpu.emit import LaneBuilder
from pyopt.passes.xegpu.launches import Launches
from pyopt.passes.xegpu.lowering import Lowering, has_vectors, without_layout
from pyopt.passes.xegpu.units import (
    Unit,
    attempt,
    blaming,
    functions_in,
    units_of,
)
from pyopt.passes.xegpu.warp_regions import distribute_warp_regions
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter


class Distribute(Pass, name="xegpu-distribute", aliases=["xegpu-subgroup-distribute"]):
    """Turn subgroup-level XeGPU kernels and warp regions into the code that one lane runs."""

    _launches: Launches | None = None

    def run(self, root: Operation, report: Report) -> None:
        # A nested pipeline comes here once for each `gpu.module`, so the file is searched only the first time.
        top = [root, *root.ancestors()][-1]
        if self._launches is None or self._launches.top is not top:
            self._launches = Launches(top)
        rewriter, launches = Rewriter(report), self._launches
        for function in functions_in(root):
            units = units_of(function)
            if units and units[0].root is not function:
                distribute_warp_regions(function, units, launches, rewriter)
            elif units and isinstance(function, gpu.GPUFuncOp):
                attempt(units[0], partial(_kernel, function, launches, rewriter), report)


def _kernel(function: gpu.GPUFuncOp, launches: Launches, rewriter: Rewriter, unit: Unit) -> None:
    """Vectors in the signature stay whole, in every lane. Descriptors there lose their layouts."""
    builder = LaneBuilder(unit.lanes, None)
    lowering = Lowering(unit, builder, lambda value: value)
    with blaming(function):
        body = lowering.region(function.region)
        if any(map(has_vectors, lowering.layouts.ops)):
            launches.check_whole_subgroups(function, unit.lanes)
    builder.drop_unused_glue()

    entry = body.blocks[0]
    rewriter.set_at_start(entry)
    for op in builder.prologue.ops:
        rewriter.move(op)
    signature = function.signature
    inputs, results = (tuple(map(without_layout, types)) for types in (signature.inputs, signature.results))
    rewriter.update(function, function_type=ir.FunctionType(inputs, results))
    rewriter.replace_region(function.region, body)
    rewriter.report.count("kernels distributed")
