"""Gives the steps of one `scf.forall` to blocks or threads. Each function declines before its first edit."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from pyopt import ir
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Size
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, gpu, scf
from pyopt.dialects.affine import build as affine
from pyopt.dialects.arith.build import index_value, index_values
from pyopt.index.affine import Dim, Symbol
from pyopt.ir import Block, Builder, Operation, Value
from pyopt.ir.walks import first_unknown
from pyopt.rewrite import Rewriter

Level = type[gpu.BlockMappingAttr] | type[gpu.ThreadMappingAttr]
NOT_ON_HOST = (scf.ForallOp, gpu.LaunchOp, gpu.GPUModuleOp)
"""What these hold is, or will be, the code of a kernel."""


class Axes(NamedTuple):
    """Which counters of a loop each of x, y and z runs over, the fastest first."""

    counters: tuple[Sequence[int], ...]
    is_linear: bool = False
    """Whether all counters are on x, which then stands for the position among all processors."""


def is_on_host(op: Operation) -> bool:
    return not any(isinstance(each, NOT_ON_HOST) for each in (op, *op.ancestors()))


def is_mapped_to(loop: scf.ForallOp, level: Level) -> bool:
    return bool(loop.mapping and any(isinstance(entry, level) for entry in loop.mapping.elements))


def axes_of(loop: scf.ForallOp, level: Level) -> Axes:
    """Without a mapping, the last counter goes to x, the one before to y, and all others to z."""
    if loop.results:
        raise Decline("it has shared tensors; bufferize it first")
    if unknown := first_unknown(loop):
        raise Decline(f"it holds the unknown op '{unknown.name}', which is never moved")
    if not loop.mapping or not loop.mapping.elements:
        backwards = range(loop.rank)[::-1]
        return Axes((backwards[:1], backwards[1:2], backwards[2:]))
    names = []
    for entry in loop.mapping.elements:
        if not isinstance(entry, level):
            wanted = "block" if level is gpu.BlockMappingAttr else "thread"
            raise Decline(f"expected only #gpu.{wanted} in its mapping, but found {entry}")
        names.append(entry.value)
    if len(set(names)) < len(names):
        raise Decline("its mapping names an axis twice")
    if all(name.startswith("linear") for name in names):
        return Axes((sorted(range(loop.rank), key=names.__getitem__), (), ()), is_linear=True)
    if any(name.startswith("linear") for name in names):
        raise Decline("its mapping mixes linear dimensions with x, y and z")
    return Axes(tuple([names.index(axis)] if axis in names else [] for axis in "xyz"))


def _step_counts(builder: Builder, loop: scf.ForallOp) -> list[Size]:
    bounds, counts = ValueBounds(), []
    for lower, upper, step in loop.ranges:
        count = affine.ceildiv(builder, affine.subtract(builder, upper, lower), step)
        counts.append(count if bounds.proves_at_most(0, count) else affine.maximum(builder, [Dim(0), 0], [count]))
    return counts


def product_of(builder: Builder, sizes: Sequence[Size]) -> Size:
    total: Size = 1
    for size in sizes:
        total = affine.multiply(builder, total, size)
    return total


def _totals(builder: Builder, counts: Sequence[Size], axes: Axes) -> list[Size]:
    return [product_of(builder, [counts[dim] for dim in dims]) for dims in axes.counters]


def steps_by_axis(builder: Builder, loop: scf.ForallOp, level: Level) -> list[Size]:
    """How many processors along x, y and z would have one step each."""
    axes = axes_of(loop, level)
    return _totals(builder, _step_counts(builder, loop), axes)


def build_launch(builder: Builder, grid: Sequence[Size], block: Sequence[Size]) -> gpu.LaunchOp:
    """A launch whose body has only its terminator."""
    gx, gy, gz, bx, by, bz = index_values(builder, [*grid, *block])
    body = Block([ir.index] * 12)
    body.append(gpu.TerminatorOp())
    return builder.insert(
        gpu.LaunchOp(
            grid_size_x=gx, grid_size_y=gy, grid_size_z=gz, block_size_x=bx, block_size_y=by, block_size_z=bz, body=body
        )
    )


def launch_blocks(loop: scf.ForallOp, rewriter: Rewriter, block: Sequence[Size] = (1, 1, 1)) -> gpu.LaunchOp:
    """Replace the loop by a launch with one block for each step. An empty grid is not launched."""
    axes, bounds = axes_of(loop, gpu.BlockMappingAttr), ValueBounds()
    rewriter.set_before(loop)
    counts = _step_counts(rewriter, loop)
    grid = _totals(rewriter, counts, axes)
    tests = [_is_below(rewriter, 0, size) for size in grid if not bounds.proves_at_most(1, size)]
    _enter_if(rewriter, tests)
    launch = build_launch(rewriter, grid, block)
    entry = launch.body.blocks[0]
    rewriter.set_at_start(entry)
    _inline_step(loop, axes, counts, entry.arguments[:3], rewriter)
    rewriter.set_after(launch)
    return launch


def map_to_blocks(loop: scf.ForallOp, launch: gpu.LaunchOp, rewriter: Rewriter) -> None:
    """Let the blocks of the launch around the loop take its steps."""
    axes = axes_of(loop, gpu.BlockMappingAttr)
    _share_steps(loop, axes, launch.body.blocks[0].arguments[:3], launch.grid_size, rewriter)


def map_to_threads(loop: scf.ForallOp, launch: gpu.LaunchOp, rewriter: Rewriter, *, barrier: bool = True) -> None:
    """Let the threads of each block take the steps, and with `barrier`, wait for each other afterwards."""
    axes = axes_of(loop, gpu.ThreadMappingAttr)
    if barrier:
        rewriter.set_after(loop)
        rewriter.insert(gpu.BarrierOp())
    _share_steps(loop, axes, launch.body.blocks[0].arguments[3:6], launch.block_size, rewriter)


def _share_steps(
    loop: scf.ForallOp, axes: Axes, ids: Sequence[Size], sizes: Sequence[Size], rewriter: Rewriter
) -> None:
    """Spare processors do nothing. Where there may be too few, each takes several steps."""
    following, bounds = loop.next, ValueBounds()
    rewriter.set_before(loop)
    counts = _step_counts(rewriter, loop)
    if axes.is_linear:
        flat = affine.apply(rewriter, Dim(0) + (Dim(1) + Dim(2) * Symbol(1)) * Symbol(0), ids, sizes[:2])
        ids, sizes = [flat, 0, 0], [product_of(rewriter, sizes), 1, 1]
    ids, totals = list(ids), _totals(rewriter, counts, axes)
    uneven = [axis for axis in range(3) if not bounds.proves_equal(totals[axis], sizes[axis])]
    spare = [axis for axis in uneven if bounds.proves_at_most(totals[axis], sizes[axis])]
    _enter_if(rewriter, [_is_below(rewriter, ids[axis], totals[axis]) for axis in spare])
    for axis in reversed(uneven):
        if axis not in spare:
            ids[axis] = _enter_loop(rewriter, ids[axis], totals[axis], sizes[axis])
    _inline_step(loop, axes, counts, ids, rewriter)
    assert following is not None
    rewriter.set_before(following)


def _is_below(builder: Builder, a: Size, b: Size) -> Value:
    return builder.insert(
        arith.CmpIOp(predicate="ult", lhs=index_value(builder, a), rhs=index_value(builder, b))
    ).result


def _enter_if(builder: Builder, tests: Sequence[Value]) -> None:
    if tests:
        condition = reduce(lambda a, b: builder.insert(arith.AndIOp(lhs=a, rhs=b)).result, tests)
        _enter(builder, builder.insert(scf.IfOp(condition=condition, outputs=(), then_block=Block())).then_block)


def _enter_loop(builder: Builder, lower: Size, upper: Size, step: Size) -> Value:
    start, end, stride = index_values(builder, (lower, upper, step))
    loop = builder.insert(scf.ForOp(lower_bound=start, upper_bound=end, step=stride, inits=(), body=Block([ir.index])))
    _enter(builder, loop.body)
    return loop.counter


def _enter(builder: Builder, block: Block) -> None:
    builder.set_at_end(block)
    builder.set_before(builder.insert(scf.YieldOp(values=())))


def _inline_step(
    loop: scf.ForallOp, axes: Axes, counts: Sequence[Size], ids: Sequence[Size], rewriter: Rewriter
) -> None:
    steps: dict[int, Size] = {}
    for dims, rest in zip(axes.counters, ids, strict=True):
        for dim in dims[:-1]:
            steps[dim] = affine.mod(rewriter, rest, counts[dim])
            rest = affine.floordiv(rewriter, rest, counts[dim])
        steps.update((dim, rest) for dim in dims[-1:])
    counters = [
        affine.apply(rewriter, Dim(0) * Symbol(0) + Dim(1), [steps[dim], lower], [step])
        for dim, (lower, _, step) in enumerate(loop.ranges)
    ]
    rewriter.inline(loop.body, index_values(rewriter, counters))
    rewriter.erase(loop)
