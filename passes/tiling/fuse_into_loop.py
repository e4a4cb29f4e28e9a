"""Fuses a producer into a loop that exists: each slice that the loop takes of it is computed there."""

from __future__ import annotations

from typing import Any, NamedTuple

from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Effect, constant_int, effects_of
from pyopt.diagnostics import Decline
from pyopt.dialects import linalg, scf, tensor
from pyopt.dialects.tensor import build as tensors
from pyopt.ir import Operation, Value
from pyopt.passes.tiling.coverage import covers
from pyopt.passes.tiling.kinds import TILEABLE_OPS, Structured, as_tileable
from pyopt.passes.tiling.loop_nest import mend_indices
from pyopt.passes.tiling.nest_indices import NestIndices
from pyopt.passes.tiling.spans import NestSpace, Span
from pyopt.passes.tiling.tileable import Tileable
from pyopt.rewrite import Rewriter
from pyopt.rewrite.regions import with_result_for_each_init


class Fused(NamedTuple):
    ops: list[Operation]
    loop: Operation
    """A new one, if it now gives a result of the producer too."""


def fuse_into_loop(producer: Operation, loop: Operation, rewriter: Rewriter, *, writes_all: bool) -> Fused:
    """`writes_all` says that `loop` is known to write all of each shared tensor.

    If nothing takes a slice, the whole producer is copied in front of each user.
    """
    if effects_of(producer) is not Effect.NONE:
        raise Decline("it has side effects, or reads memory")
    inside = [(user, at) for result in producer.results for user, at in result.uses if loop.contains(user)]
    sliced: list[tuple[tensor.ExtractSliceOp, Value]]
    sliced = [(user, user.source) for user, _ in inside if isinstance(user, tensor.ExtractSliceOp)]
    shared = {_iter_arg(loop, at): at for user, at in inside if user is loop and isinstance(loop, scf.ForallOp)}
    for argument, at in shared.items():
        sliced += [(user, loop.operands[at]) for user in argument.users if isinstance(user, tensor.ExtractSliceOp)]
    if not sliced or not isinstance(producer, TILEABLE_OPS):
        return Fused(_copy_to_users(producer, [use for use in inside if use[0] is not loop], rewriter), loop)

    bounds = ValueBounds()
    in_place = {
        argument
        for argument, at in shared.items()
        if _starts_from_init(loop.operands[at], argument, bounds, writes_all=writes_all)
    }
    tiles = []
    for slice, result in sliced:
        with rewriter.before(slice):
            tiles.append(tile_of_slice(result, slice, rewriter, slice.source if slice.source in in_place else None))
    for argument, at in shared.items():
        if argument in in_place:
            rewriter.set_operand(loop, at, as_tileable(producer).inits[loop.operands[at].position])
    for (slice, result), (copy, tile) in zip(sliced, tiles, strict=True):
        if isinstance(loop, scf.ForallOp) and slice.source is result:
            loop = _give_to_later_users(loop, slice, copy, tile, rewriter, bounds)
        rewriter.replace(slice, [tile])
    rewriter.erase_dead([producer])
    return Fused([copy for copy, _ in tiles], loop)


def _give_to_later_users(
    loop: scf.ForallOp,
    slice: tensor.ExtractSliceOp,
    copy: Operation,
    tile: Value,
    rewriter: Rewriter,
    bounds: ValueBounds,
) -> scf.ForallOp:
    """If the tiles make up the whole, the loop gathers them, so that the producer need not run as well."""
    whole = slice.source
    around = {user: loop.block.ancestor_of(user) for user in whole.users}
    later = {user for user, op in around.items() if op is not None and loop.is_before(op)}
    if not isinstance(producer := whole.producer, linalg.StructuredOp) or not isinstance(copy, linalg.StructuredOp):
        return loop
    if not later or slice.parent is not loop.body or not covers(loop, slice, bounds, once=True):
        return loop
    init, shared = producer.inits[whole.position], rewriter.add_argument(loop.body, whole.type)
    rewriter.update(loop, inits=[*loop.inits, init])
    if isinstance(part := copy.inits[whole.position].producer, tensor.ExtractSliceOp) and part.parent is loop.body:
        rewriter.update(part, source=shared)
    with rewriter.at_end(loop.in_parallel.body):
        box = {"offsets": slice.offsets, "sizes": slice.sizes, "strides": slice.strides}
        rewriter.insert(tensor.ParallelInsertSliceOp(source=tile, dest=shared, **box))
    gathering = with_result_for_each_init(loop, rewriter)
    rewriter.replace_uses(whole, gathering.results[-1], later.__contains__)
    return gathering


def _iter_arg(loop: scf.ForallOp, operand: int) -> Value:
    return loop.iter_args[operand - len(loop.operands)]


def _copy_to_users(producer: Operation, uses: list[tuple[Operation, int]], rewriter: Rewriter) -> list[Operation]:
    if not uses:
        raise Decline("the loop only starts from its result, and not each step takes its own slice of that")
    copies = []
    for user, at in uses:
        anchor = user.parent_op if user.parent_op is not None and user.parent_op.is_terminator else user
        with rewriter.before(anchor):
            copies.append(copy := rewriter.clone(producer))
        rewriter.set_operand(user, at, copy.results[user.operands[at].position])
    rewriter.erase_dead([producer])
    return copies


def tile_of_slice(
    result: Value, slice: tensor.ExtractSliceOp, rewriter: Rewriter, dest: Value | None
) -> tuple[Operation, Value]:
    """The producer on that slice, and the slice's value. It writes into `dest`, if given, rather than its init."""
    assert result.producer is not None
    if any(constant_int(stride) != 1 for stride in slice.strides):
        raise Decline("the loop takes a slice with strides")
    kind: Tileable[Any] = as_tileable(result.producer)
    if isinstance(kind, Structured):
        kind.result = result.position
    kind.check_as_producer()
    kind.check()
    space = NestSpace([])
    box = tuple(
        None if slice.takes_all_of(dim) else Span(space.expr_of(offset), space.expr_of(size))
        for dim, (offset, size) in enumerate(zip(slice.offsets, slice.sizes, strict=True))
    )
    steps, written = kind.steps_for(box), len(kind.inputs) + result.position
    boxes, indices = kind.boxes(space, steps), NestIndices(space, [slice, result.producer], rewriter)
    boxes[written] = box
    operands = []
    for position, (value, part) in enumerate(zip(kind.operands, boxes, strict=True)):
        if value is not result:
            whole = dest if dest is not None and position == written else value
            operands.append(
                tensors.extract_slice(rewriter, whole, *indices.window(value, part)) if any(part) else whole
            )
    copy, tiles = kind.build(rewriter, indices, steps, operands)
    if isinstance(copy, linalg.StructuredOp):
        shifts = {loop: indices.offset(span.offset) for loop, span in enumerate(steps) if span and copy.index_ops}
        mend_indices(rewriter, copy, shifts)
    tile = tiles[result.position]
    if slice.dropped_dims:
        sizes = tensors.sizes(rewriter, tile)
        tile = tensors.extract_slice(rewriter, tile, [0] * len(sizes), sizes, None, slice.dropped_dims)
    return copy, tensors.cast(rewriter, tile, slice.result.type)


def _starts_from_init(result: Value, argument: Value, bounds: ValueBounds, *, writes_all: bool) -> bool:
    """Whether the loop may start from the producer's init instead: each step reads just what it then overwrites."""
    assert result.producer is not None
    updates = [user for user in argument.users if not isinstance(user, tensor.ExtractSliceOp)]
    if len(updates) != 1 or not isinstance(update := updates[0], tensor.ParallelInsertSliceOp):
        return False
    reads_own = all(
        user is update or update.has_box_of(user) for user in argument.users if isinstance(user, tensor.SliceOp)
    )
    has_init = as_tileable(result.producer).inits[result.position] is not result
    loop = argument.block.parent_op
    assert isinstance(loop, scf.ForallOp)
    return reads_own and has_init and update.source is not argument and (writes_all or covers(loop, update, bounds))
