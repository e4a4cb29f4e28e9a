"""`--map-forall-to-gpu`."""

from __future__ import annotations

from math import prod

from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Effect, Op, Size
from pyopt.diagnostics import Decline
from pyopt.dialects import gpu, scf
from pyopt.dialects.gpu import levels
from pyopt.ir import Operation
from pyopt.ir.walks import known_ops, ops_inside
from pyopt.passes.gpu.mapping import axes_of, is_mapped_to, launch_blocks, map_to_threads
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter, rewrite_each

_MOST_THREADS = 1024
_THREADS_IF_UNKNOWN = 32


class MapForallToGpu(Pass, name="map-forall-to-gpu"):
    """Turn each outermost scf.forall on buffers into a gpu.launch, with one block for each step.

    The loops inside it that have a `#gpu.thread` mapping set the size of a block, and its threads take their steps.
    """

    def run(self, root: Operation, report: Report) -> None:
        if not any(isinstance(op, gpu.GPUModuleOp | gpu.LaunchOp) for op in (root, *root.ancestors())):
            on_host = known_ops(root, skip=(scf.ForallOp, gpu.LaunchOp, gpu.GPUModuleOp))
            rewrite_each(on_host, _launch, "launches made", report)


def _launch(loop: scf.ForallOp, rewriter: Rewriter) -> None:
    axes_of(loop, gpu.BlockMappingAttr)
    for op in loop.walk():
        if op.name.startswith("gpu.") or levels.is_on_tiles(op):
            raise Decline(f"it holds '{op.name}', whose meaning a new launch would change")
    per_block = ops_inside(loop, lambda op: not _is_for_threads(op))
    threaded = [op for op in per_block if isinstance(op, scf.ForallOp) and _is_for_threads(op)]
    effects = {op.own_effects() for op in per_block if isinstance(op, Op)} - {Effect.NONE}
    if threaded and effects - {Effect.READ}:
        raise Decline("it writes or allocates outside its #gpu.thread loops, which every thread would repeat")
    runs_one_loop = not effects and len(threaded) == 1 and threaded[0].parent_op is loop
    launch = launch_blocks(loop, rewriter, _block_size(threaded))
    for each in threaded:
        if effects:
            rewriter.set_before(each)
            rewriter.insert(gpu.BarrierOp())
        map_to_threads(each, launch, rewriter, barrier=not runs_one_loop)


def _is_for_threads(op: Operation) -> bool:
    return isinstance(op, scf.ForallOp) and is_mapped_to(op, gpu.ThreadMappingAttr)


def _block_size(loops: list[scf.ForallOp]) -> list[int]:
    """Enough threads for the longest loop along each axis, within what a block may have."""
    bounds, size = ValueBounds(), [1, 1, 1]

    def most_steps(lower: Size, upper: Size, step: Size) -> int:
        start, end, stride = bounds.lower(lower), bounds.upper(upper), bounds.lower(step)
        return _THREADS_IF_UNKNOWN if start is None or end is None else -((start - end) // max(stride or 1, 1))

    for loop in loops:
        for axis, dims in enumerate(axes_of(loop, gpu.ThreadMappingAttr).counters):
            size[axis] = max(size[axis], prod(most_steps(*loop.ranges[dim]) for dim in dims))
    for axis in range(3):
        size[axis] = min(size[axis], _MOST_THREADS // prod(size[:axis]))
    return size
