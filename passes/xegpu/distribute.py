"""`--xegpu-distribute`."""

from __future__ import annotations

from functools import partial

import pyopt.passes.xegpu.rules  # noqa: F401
from pyopt.decl import FunctionLike
from pyopt.dialects import gpu
from pyopt.dialects.gpu import levels
from pyopt.ir import Operation
from pyopt.passes.xegpu.emit import LaneBuilder
from pyopt.passes.xegpu.hardware import CHIPS, DEFAULT_CHIP, chip_name
from pyopt.passes.xegpu.launches import Launches
from pyopt.passes.xegpu.layouts import Scattered
from pyopt.passes.xegpu.lowering import Lowering, has_vectors, layouts_of
from pyopt.passes.xegpu.units import (
    Refusal,
    Unit,
    attempt,
    blaming,
    functions_in,
    state_subgroup_size,
    units_of,
)
from pyopt.passes.xegpu.warp_regions import distribute_warp_regions
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter


class Distribute(Pass, name="xegpu-distribute", aliases=["xegpu-subgroup-distribute"]):
    """Turn subgroup-level XeGPU kernels and warp regions into the code that one lane runs."""

    _launches: Launches | None = None

    def run(self, root: Operation, report: Report) -> None:
        self._launches = Launches.around(root, self._launches)
        rewriter, launches = Rewriter(report), self._launches
        for function in functions_in(root):
            units = units_of(function)
            if units and (name := chip_name(function)) not in (None, *CHIPS):
                report.warning(function, f"the chip '{name}' is not known, so the limits of '{DEFAULT_CHIP}' are kept")
            if units and units[0].root is not function:
                distribute_warp_regions(function, units, launches, rewriter)
            elif units and isinstance(function, gpu.GPUFuncOp):
                attempt(units[0], partial(_kernel, function, launches, rewriter), report)
            else:
                _say_why_not(function, report)


def _say_why_not(function: FunctionLike, report: Report) -> None:
    ops = function.walk()
    tile = next(filter(levels.is_on_tiles, ops), None)
    is_kernel = isinstance(function, gpu.GPUFuncOp)
    # A gather with many offsets may be a lane's own, so only the other tile ops are a fault in lane-level code.
    whole = next((op for op in ops if levels.is_on_tiles(op) and not isinstance(op, Scattered)), None)
    if is_kernel and whole and (culprit := next(filter(levels.needs_lanes, ops), None)):
        reason = f"unsupported op: it is lane-level code, but '{whole.name}' in this kernel works on a whole tile"
        report.warning(culprit, str(Refusal(culprit, reason)))
    elif is_kernel:
        report.remark(function, "this kernel is lane-level code already")
    elif tile and not any(map(levels.needs_lanes, ops)):
        is_on_device = tile.enclosing(gpu.LaunchOp) or tile.enclosing(gpu.GPUModuleOp)
        say = report.warning if is_on_device else report.remark
        say(tile, str(Refusal(tile, "it is not in a gpu.func; outline the kernel or inline the function first")))


def _kernel(function: gpu.GPUFuncOp, launches: Launches, rewriter: Rewriter, unit: Unit) -> None:
    """Vectors in the signature stay whole, in every lane. Descriptors there lose their layouts."""
    lowering = Lowering(layouts_of(unit), LaneBuilder(unit.lanes, None), lambda value: value)
    with blaming(function):
        body = lowering.region(function.region)
        if has_tiles := any(map(has_vectors, lowering.layouts.ops)):
            launches.check_whole_subgroups(function, unit.lanes)
    lowering.replace_body(function, body, rewriter)
    if unit.chip and has_tiles:
        state_subgroup_size(function, unit.lanes, rewriter)
    rewriter.report.count("kernels distributed")
