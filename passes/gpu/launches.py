"""Decides whether more blocks or threads may run some code, and starts them. It declines before its first edit."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Effect, Op, Size, constant_int
from pyopt.diagnostics import Decline
from pyopt.dialects import gpu, scf
from pyopt.dialects.arith.build import index_values
from pyopt.dialects.gpu import levels
from pyopt.ir import Operation, Value
from pyopt.ir.walks import first_unknown, ops_inside
from pyopt.passes.gpu import mapping
from pyopt.rewrite import Rewriter

_MOST_THREADS = 1024
_THREADS_IF_UNKNOWN = 32


def check_unaware_of_launch(owner: Operation) -> None:
    if unknown := first_unknown(owner):
        raise Decline(f"it holds the unknown op '{unknown.name}', which is never moved")
    for op in ops_inside(owner):
        if (op.name.startswith("gpu.") and not isinstance(op, gpu.TerminatorOp)) or levels.is_on_tiles(op):
            raise Decline(f"it holds '{op.name}', whose meaning a new launch would change")


def _effects(ops: Sequence[Operation]) -> set[Effect]:
    return {op.own_effects() for op in ops if isinstance(op, Op)} - {Effect.NONE}


def _is_for_threads(op: Operation) -> bool:
    return isinstance(op, scf.ForallOp) and mapping.is_mapped_to(op, gpu.ThreadMappingAttr)


class ThreadLoops:
    """The loops with a `#gpu.thread` mapping in the work of one block. Every thread will run the ops around them."""

    def __init__(self, work: Operation) -> None:
        per_block = ops_inside(work, lambda op: not _is_for_threads(op))
        self.loops = [op for op in per_block if isinstance(op, scf.ForallOp) and _is_for_threads(op)]
        self.axes = [mapping.axes_of(loop, gpu.ThreadMappingAttr) for loop in self.loops]
        effects = _effects([op for op in per_block if not _is_for_threads(op)])
        if self.loops and effects - {Effect.READ}:
            raise Decline("it writes or allocates outside its #gpu.thread loops, which every thread would repeat")
        self.reads_between = bool(effects)
        self.is_one_loop = not effects and len(self.loops) == 1 and self.loops[0].parent_op is work

    def block_size(self) -> list[int]:
        """Enough threads for the longest loop along each axis, within what a block may have."""
        bounds, size = ValueBounds(), [1, 1, 1]

        def most_steps(lower: Size, upper: Size, step: Size) -> int:
            start, end, stride = bounds.lower(lower), bounds.upper(upper), bounds.lower(step)
            return _THREADS_IF_UNKNOWN if start is None or end is None else -((start - end) // max(stride or 1, 1))

        for loop, axes in zip(self.loops, self.axes, strict=True):
            for axis, dims in enumerate(axes.counters):
                size[axis] = max(size[axis], prod(most_steps(*loop.ranges[dim]) for dim in dims))
        for axis in range(3):
            size[axis] = min(size[axis], _MOST_THREADS // prod(size[:axis]))
        return size

    def map(self, launch: gpu.LaunchOp, rewriter: Rewriter, *, barriers: bool) -> None:
        for loop in self.loops:
            if barriers and self.reads_between:
                rewriter.set_before(loop)
                rewriter.insert(gpu.BarrierOp())
            mapping.map_to_threads(loop, launch, rewriter, barrier=barriers)


def launch_on_grid(loop: scf.ForallOp, grid: Sequence[int], rewriter: Rewriter) -> gpu.LaunchOp:
    """Replace the loop by a launch of single threads. With no `grid`, each step has a block of its own."""
    mapping.axes_of(loop, gpu.BlockMappingAttr)
    check_unaware_of_launch(loop)
    if not grid:
        return mapping.launch_blocks(loop, rewriter)
    rewriter.set_before(loop)
    launch = mapping.build_launch(rewriter, grid, (1, 1, 1))
    rewriter.set_at_start(launch.body.blocks[0])
    rewriter.move(loop)
    mapping.map_to_blocks(loop, launch, rewriter)
    return launch


def widen_grid(launch: gpu.LaunchOp, loop: scf.ForallOp, grid: Sequence[Size], rewriter: Rewriter) -> None:
    """Give more blocks to a launch whose only work is the loop."""
    mapping.axes_of(loop, gpu.BlockMappingAttr)
    _check_single(launch, launch.grid_size, "block", first_argument=0)
    around = [op for op in ops_inside(launch, lambda op: op is not loop) if op is not loop]
    if loop.parent_op is not launch or _effects(around):
        raise Decline("the loop is not all that the launch does, and blocks cannot wait for each other")
    if not grid and any(constant_int(size) is None for sizes in loop.ranges for size in sizes):
        raise Decline("the number of steps is known only at run time; give grid_dims")
    rewriter.set_before(launch)
    steps = grid or mapping.steps_by_axis(rewriter, loop, gpu.BlockMappingAttr)
    x, y, z = index_values(rewriter, [size or 1 for size in steps])
    rewriter.update(launch, grid_size_x=x, grid_size_y=y, grid_size_z=z)
    mapping.map_to_blocks(loop, launch, rewriter)


def widen_blocks(launch: gpu.LaunchOp, block: Sequence[int], rewriter: Rewriter, *, barriers: bool) -> None:
    """Give more threads to each block, and let them share its `#gpu.thread` loops."""
    _check_single(launch, launch.block_size, "thread", first_argument=3)
    if not (threads := ThreadLoops(launch)).loops:
        raise Decline("it holds no scf.forall with a #gpu.thread mapping")
    if prod(block) > _MOST_THREADS:
        raise Decline(f"a block has at most {_MOST_THREADS} threads, not {prod(block)}")
    rewriter.set_before(launch)
    x, y, z = index_values(rewriter, block)
    rewriter.update(launch, block_size_x=x, block_size_y=y, block_size_z=z)
    threads.map(launch, rewriter, barriers=barriers)


def _check_single(launch: gpu.LaunchOp, sizes: Sequence[Value], processor: str, first_argument: int) -> None:
    """The body's arguments have the positions from `first_argument` on, and the sizes six places later."""
    check_unaware_of_launch(launch)
    if launch.cluster_size or any(constant_int(size) != 1 for size in sizes):
        raise Decline(f"it already starts more than one {processor}, and each runs every step")
    arguments = launch.body.blocks[0].arguments[first_argument:]
    if any(argument.uses for argument in (*arguments[:3], *arguments[6:9])):
        raise Decline(f"it already reads which {processor} it is, or how many there are")
