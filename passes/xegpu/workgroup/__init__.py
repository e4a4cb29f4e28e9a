"""`--xegpu-wg-to-sg-distribute`.

Subgroups share a workgroup's tile as lanes share a subgroup's, so this uses the layouts and rules for lanes, in which
a "lane" is then a subgroup. What differs is that subgroups talk through shared memory, and do not run in lockstep.
"""

from __future__ import annotations

from functools import partial

import pyopt.passes.xegpu.workgroup.rules  # noqa: F401
from pyopt.diagnostics import Decline
from pyopt.dialects import gpu, xegpu
from pyopt.dialects.gpu import levels
from pyopt.ir import Operation
from pyopt.ir.walks import known_ops
from pyopt.passes.xegpu.inference import infer_layouts
from pyopt.passes.xegpu.launches import Launches
from pyopt.passes.xegpu.units import Refusal, Unit, attempt, blaming, functions_in, units_of
from pyopt.passes.xegpu.workgroup.barriers import needing_barriers
from pyopt.passes.xegpu.workgroup.layouts import WorkgroupLayouts
from pyopt.passes.xegpu.workgroup.lowering import SubgroupBuilder, WorkgroupLowering
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter

MOST_SUBGROUPS = 1024


class WorkgroupToSubgroup(Pass, name="xegpu-wg-to-sg-distribute"):
    """Turn XeGPU kernels whose layouts have an `sg_layout` into the code that one subgroup runs."""

    _launches: Launches | None = None

    def run(self, root: Operation, report: Report) -> None:
        self._launches = Launches.around(root, self._launches)
        for function in functions_in(root):
            if not levels.subgroups_named(function.walk()):
                continue
            units = units_of(function)
            if not units or units[0].root is not function:
                culprit = next(filter(levels.needs_lanes, function.walk()))
                report.warning(culprit, str(Refusal(culprit, "it is lane-level code, in a kernel with an sg_layout")))
            elif isinstance(function, gpu.GPUFuncOp):
                attempt(units[0], partial(_kernel, function, self._launches, Rewriter(report)), report)
            elif tile := next(filter(levels.is_on_tiles, function.walk()), None):
                report.warning(tile, str(Refusal(tile, "it is not in a gpu.func")))
            else:
                _drop_layouts(function, Rewriter(report))


def _drop_layouts(host: Operation, rewriter: Rewriter) -> None:
    """Outlining leaves copies of a kernel's constants behind, and on the host their layouts mean nothing."""
    for op in known_ops(host):
        if stale := [name for name, value in op.attributes.items if isinstance(value, xegpu.DistributeLayout)]:
            rewriter.set_attributes(op, dict.fromkeys(stale))


def _kernel(function: gpu.GPUFuncOp, launches: Launches, rewriter: Rewriter, unit: Unit) -> None:
    ops, sizes = unit.ops(), launches.block_sizes(function)
    count = levels.subgroups_named(ops)
    if op := levels.telling_subgroups_apart(ops):
        raise Refusal(op, "unsupported op: code with an sg_layout runs once, for all subgroups")
    with blaming(function):
        if len(function.region.blocks) > 1:
            raise Decline("unsupported op: it has several blocks")
        if not 0 < count <= MOST_SUBGROUPS:
            raise Decline(f"invalid layout: it names {count} subgroups, and the limit is {MOST_SUBGROUPS}")
        threads = count * unit.lanes
        if (fewest := min(filter(None, sizes), default=threads)) < threads:
            raise Decline(f"its block size is {fewest}, but its layouts need {count} subgroups of {unit.lanes} lanes")
        is_exact = all(size == threads for size in sizes) and (function.is_kernel or bool(sizes))
        layouts = infer_layouts(WorkgroupLayouts(unit._replace(lanes=count)))
        lowering = WorkgroupLowering(layouts, SubgroupBuilder(count, is_exact=is_exact), unit.lanes)
        lowering.after_barrier = needing_barriers(function, layouts, is_exact=is_exact)
        body = lowering.region(function.region)
    lowering.replace_body(function, body, rewriter)
    if is_exact and not sizes:
        rewriter.update(function, known_block_size=(threads, 1, 1))
    rewriter.report.count("kernels distributed")
