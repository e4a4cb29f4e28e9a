"""The steps that tile and fuse."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from pyopt import ir
from pyopt.decl import Size
from pyopt.diagnostics import Decline
from pyopt.dialects import linalg, scf, transform
from pyopt.dialects.affine import build as indices
from pyopt.dialects.arith.build import index_value
from pyopt.dialects.linalg.build import operand_size
from pyopt.dialects.transform.base import Entry, entries
from pyopt.index.affine import Dim
from pyopt.ir import Operation, Value
from pyopt.passes.schedules.context import Context, Made, rule
from pyopt.passes.tiling.fuse_into_loop import fuse_into_loop
from pyopt.passes.tiling.kinds import as_tileable
from pyopt.passes.tiling.legality import reduction_loops
from pyopt.passes.tiling.loop_nest import Nest, build_nest
from pyopt.passes.tiling.partial_reductions import PartialReduction, ReductionByTiles
from pyopt.passes.tiling.past_views import fuse_past_views
from pyopt.passes.tiling.plan import TilePlan
from pyopt.passes.tiling.producers import fuse_producers
from pyopt.passes.tiling.split_reductions import split_reduction


def _positive(sizes: Sequence[Size], context: Context) -> list[Size]:
    """A size from the payload may be anything, and a step must be at least 1."""
    rewriter = context.rewriter
    return [size if isinstance(size, int) else indices.maximum(rewriter, [Dim(0), 1], [size]) for size in sizes]


def _sizes_for(op: Operation, counts: Sequence[Size], context: Context) -> list[Size]:
    """The least tile sizes that cut the loops into at most so many tiles."""
    kind, sizes = as_tileable(op), list[Size]()
    for loop, count in enumerate(_positive(counts, context)):
        if count == 0 or loop >= len(kind.loop_sizes):
            sizes.append(count)
            continue
        extent = kind.loop_sizes[loop] or operand_size(context.rewriter, *kind.dim_of_loop(loop))
        sizes.append(indices.ceildiv(context.rewriter, extent, count))
    return _positive(sizes, context)


def _check_count(op: Operation, sizes: Sequence[Size]) -> None:
    if any(sizes[(count := len(as_tileable(op).loop_sizes)) :]):
        raise Decline(f"it has {count} loops, but is given {len(sizes)} sizes")


def _as_grid(nest: Nest, mapping: ir.ArrayAttr | None, context: Context) -> scf.ForallOp:
    """Let the loop count tiles, as threads and blocks do."""
    loop, rewriter = nest.loops[0], context.rewriter
    assert isinstance(loop, scf.ForallOp)
    with rewriter.before(loop):
        counts = [indices.ceildiv(rewriter, *pair) for pair in zip(loop.upper_bounds, loop.steps, strict=True)]
    with rewriter.at_start(loop.body):
        for induction_var, size in zip(loop.induction_vars, loop.steps, strict=True):
            users = set(induction_var.users)
            offset = index_value(rewriter, indices.multiply(rewriter, induction_var, size))
            rewriter.replace_uses(induction_var, offset, users.__contains__)
    rewriter.update(loop, upper_bounds=counts, steps=[1] * len(counts), mapping=mapping)
    return loop


def _check_grid(plan: TilePlan, mapping: ir.ArrayAttr | None) -> None:
    if plan.parallel_levels < len(plan.loops):
        loop = plan.loops[plan.parallel_levels].tiled
        raise Decline(f"loop d{loop} is a reduction, whose tiles would race; see tile_reduction_using_forall")
    if mapping is not None and len(mapping.elements) != len(plan.loops):
        raise Decline(f"expected a mapping for each of {len(plan.loops)} loops, but got {len(mapping.elements)}")


@rule
def tile_using_for(step: transform.TileUsingForOp, context: Context) -> Made:
    def tile(op: Operation) -> Made:
        sizes = _positive(context.sizes(step.sizes, op), context)
        _check_count(op, sizes)
        if not any(sizes):
            return [op, *[None] * (len(step.results) - 1)]
        plan = TilePlan(op, sizes, step.interchange)
        nest = build_nest(plan, context.rewriter)
        return [nest.copies[plan.root], *nest.loops, *[None] * (len(step.results) - 1 - len(nest.loops))]

    return context.rewrite_each(Operation, tile)


@rule
def tile_using_forall(step: transform.TileUsingForallOp, context: Context) -> Made:
    def listed(op: Operation, handles: Sequence[Value], numbers: Sequence[int], packed: Value | None) -> list[Size]:
        if packed is None:
            return context.sizes(entries(handles, numbers), op)
        return [context.size_of(item, op) for item in context.items(packed)]

    def tile(op: Operation) -> Made:
        counts = listed(op, step.num_threads, step.static_num_threads, step.packed_num_threads)
        sizes = listed(op, step.tile_sizes, step.static_tile_sizes, step.packed_tile_sizes)
        if bool(counts) == bool(sizes):
            raise Decline("expected either num_threads or tile_sizes")
        _check_count(op, counts or sizes)
        plan = TilePlan(op, _positive(sizes, context) or _sizes_for(op, counts, context), use_forall=True)
        _check_grid(plan, step.mapping)
        nest = build_nest(plan, context.rewriter)
        context.handles.covering_loops.add(loop := _as_grid(nest, step.mapping, context))
        return [nest.copies[plan.root], loop]

    return context.rewrite_each(Operation, tile)


@rule
def fuse(step: transform.FuseOp, context: Context) -> Made:
    def tile(op: Operation) -> Made:
        sizes = _positive(context.sizes(entries(step.tile_sizes, step.static_tile_sizes), op), context)
        order = context.numbers(entries(step.tile_interchange, step.static_tile_interchange), op)
        _check_count(op, sizes)
        plan = TilePlan(op, sizes, order, use_forall=step.use_forall)
        if step.use_forall:
            _check_grid(plan, None)
        if len(step.results) != 1 + (count := 1 if step.use_forall else len(plan.loops)):
            raise Decline(f"it makes {count} loops, but has results for {len(step.results) - 1}")
        fuse_producers(plan, left_out=lambda producer, why: context.report.declined(producer, f"not fused: {why}"))
        nest = build_nest(plan, context.rewriter)
        outermost.extend(nest.loops[:1])
        return [nest.copies[plan.root], *nest.loops]

    outermost: list[Operation] = []
    made = context.rewrite_each(Operation, tile)
    for loop in outermost if step.apply_cleanup else ():
        fuse_past_views(loop, context.rewriter)
    return made


@rule
def fuse_into_containing_op(step: transform.FuseIntoContainingOp, context: Context) -> Made:
    loop, pending, fused = context.one_op(step.containing_op), dict.fromkeys(context.targets), list[Operation]()
    writes_all = loop in context.handles.covering_loops
    # Fusing one producer gives the loop uses of the next.
    ready = [op for op in pending if any(loop.contains(user) for result in op.results for user in result.users)]
    for op in ready:
        if op in pending:
            del pending[op]
            ready += [operand.producer for operand in op.operands if operand.producer in pending]
            work = partial(fuse_into_loop, loop=loop, rewriter=context.rewriter, writes_all=writes_all)
            made, loop = context.attempt(op, work)
            fused += made
    context.handles.covering_loops.update([loop] if writes_all else [])
    for op in pending:
        raise context.decline(f"nothing in the '{loop.name}' uses the producer", op)
    return [fused, loop]


def _reduction_handles(kind: PartialReduction, tiled: Operation, nest: Nest) -> Made:
    return [*(fill.producer for fill in kind.fills), tiled, *kind.merges, nest.loops[0]]


@rule
def tile_reduction_using_for(step: transform.TileReductionUsingForOp, context: Context) -> Made:
    def tile(op: linalg.StructuredOp) -> Made:
        sizes = context.sizes(list(map(Entry, step.tile_sizes)), op)
        _check_count(op, sizes)
        kind = PartialReduction(op, sizes, context.rewriter, step.reduction_dims)
        nest = build_nest(plan := TilePlan(kind, sizes), context.rewriter)
        return _reduction_handles(kind, nest.copies[plan.root], nest)

    return context.rewrite_each(linalg.StructuredOp, tile)


@rule
def tile_reduction_using_forall(step: transform.TileReductionUsingForallOp, context: Context) -> Made:
    def tile(op: linalg.StructuredOp) -> Made:
        counts, given = (context.sizes(list(map(Entry, each)), op) for each in (step.num_threads, step.tile_sizes))
        sizes = _sizes_for(op, counts, context) or given
        _check_count(op, sizes)
        kind = ReductionByTiles(op, sizes, context.rewriter, step.reduction_dims, counts)
        plan = TilePlan(kind, sizes, use_forall=True)
        _check_grid(plan, step.mapping)
        nest = build_nest(plan, context.rewriter)
        _as_grid(nest, step.mapping, context)
        return _reduction_handles(kind, nest.copies[plan.root], nest)

    return context.rewrite_each(linalg.StructuredOp, tile)


@rule
def split(step: transform.SplitReductionOp, context: Context) -> Made:
    def rewrite(op: linalg.StructuredOp) -> Made:
        factor, extents = step.split_factor, [op.loop_sizes[loop] for loop in reduction_loops(op)]
        if step.use_scaling_algorithm and factor > 0 and extents and extents[0] and extents[0] % factor == 0:
            factor = extents[0] // factor  # There the factor is the length of a part, not their number.
        return split_reduction(op, context.rewriter, factor, step.insert_split_dimension, is_inner=step.inner_parallel)

    return context.rewrite_each(linalg.StructuredOp, rewrite)
