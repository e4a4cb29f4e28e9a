"""Moves `tensor.extract_slice` above the structured op whose result it takes, which then computes only that part."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from pyopt.analysis.sizes import measured_by, size_key
from pyopt.decl import Effect, effects_of
from pyopt.diagnostics import Decline
from pyopt.dialects import linalg, tensor
from pyopt.dialects.tensor import build as tensors
from pyopt.ir import Block, Operation, Value
from pyopt.passes.folding.parts import Part, erase_if_only_measured, has_unit_strides, part_of_whole, takes_all
from pyopt.passes.tiling.kinds import Structured
from pyopt.passes.tiling.loop_nest import mend_indices
from pyopt.passes.tiling.nest_indices import NestIndices
from pyopt.passes.tiling.spans import NestSpace, Span
from pyopt.passes.tiling.unit_loops import without_loops
from pyopt.passes.transforms.growth import widens
from pyopt.rewrite import Rewriter

Twins = list[tensor.ExtractSliceOp]
"""Slices that give the same tensor, in the order of their block."""


def raise_slices(block: Block, rewriter: Rewriter) -> bool:
    """Say whether any moved. Bottom up, so that each op is rebuilt once, for all the slices below it."""
    edits = rewriter.edits
    for op in reversed(block.ops):
        if isinstance(op, linalg.StructuredOp) and op.parent is not None:
            rewriter.attempt(op, _compute_only_slices)
    return rewriter.edits != edits


def _slices_of(value: Value) -> tuple[list[Twins], bool]:
    """Those in its own block, and whether anything else needs its elements."""
    groups: dict[Hashable, Twins] = {}
    users = [user for user in value.users if not measured_by(user)]
    slices = [user for user in users if isinstance(user, tensor.ExtractSliceOp) and user.parent is value.block]
    for slice in sorted(slices, key=lambda slice: slice.order):
        box = tuple(map(size_key, (*slice.offsets, *slice.sizes, *slice.strides)))
        groups.setdefault((box, slice.result.type), []).append(slice)
    return list(groups.values()), len(slices) < len(users)


def _crops(slice: tensor.ExtractSliceOp) -> bool:
    boxes = enumerate(zip(slice.offsets, slice.sizes, strict=True))
    return not all(takes_all(slice.source, dim, *box) for dim, box in boxes)


def _row_from(twins: Twins) -> list[Twins]:
    """These slices, and then those that are all that is needed of the ones before."""
    row = [twins]
    while len(row[-1]) == 1:
        later, is_needed_whole = _slices_of(row[-1][0].result)
        if is_needed_whole or len(later) != 1 or not has_unit_strides(later[0][0]):
            break
        row += later
    return row


def _compute_only_slices(op: linalg.StructuredOp, rewriter: Rewriter) -> None:
    found = [_slices_of(result) for result in op.results]
    rows = [_row_from(twins) for groups, _ in found for twins in groups]
    rows = [row for row in rows if any(_crops(twins[0]) for twins in row)]
    if not rows:
        return
    try:
        _check_producer(op)
        groups, is_needed_whole = found[0]
        if (is_needed_whole or len(groups) > 1) and not (widens(op) or isinstance(op, linalg.FillOp)):
            raise Decline("other users need other parts of the result")
        if not (rows := [row for row in rows if has_unit_strides(row[0][0])]):
            raise Decline("it has strides")
    except Decline as reason:
        raise Decline(f"slice not moved: {reason}") from None
    for row in rows:
        rewriter.set_before(last := row[-1][0])
        part = _on_part(op, _joined([twins[0] for twins in row], rewriter), last, rewriter)
        part = tensors.cast(rewriter, part, last.result.type)
        for slice in row[-1]:
            rewriter.replace(slice, [part])
        for twins in reversed(row[:-1]):
            erase_if_only_measured(twins[0], rewriter)
        rewriter.report.count("slices moved")
    erase_if_only_measured(op, rewriter)


def _check_producer(op: linalg.StructuredOp) -> None:
    kind = Structured(op, op.inputs, op.inits)
    kind.check_as_producer()
    kind.check()
    if effects_of(op) is not Effect.NONE:
        raise Decline("the body has side effects")
    for position, map in enumerate(op.indexing_maps):
        if not map.is_projected_permutation(allow_zeros=position < len(op.inputs)):
            raise Decline(f"the map {map} does not list distinct loops")


def _joined(row: Sequence[tensor.ExtractSliceOp], rewriter: Rewriter) -> Part:
    *outer, last = row
    part = Part(last.offsets, last.sizes, last.kept_dims)
    for slice in reversed(outer):
        part = part_of_whole(rewriter, slice, part)
    return part


def _on_part(op: linalg.StructuredOp, part: Part, anchor: Operation, rewriter: Rewriter) -> Value:
    """Emit `op` on one tile, without the loops of the dimensions that the part drops."""
    kind, space = Structured(op, op.inputs, op.inits), NestSpace([])
    box = tuple(
        None
        if dim in part.kept_dims and takes_all(op.results[0], dim, offset, size)
        else Span(space.expr_of(offset), space.expr_of(size))
        for dim, (offset, size) in enumerate(zip(part.offsets, part.sizes, strict=True))
    )
    steps, indices = kind.steps_for(box), NestIndices(space, [anchor, op], rewriter)
    loops = enumerate(kind.result_map.dim_positions)
    lost = [loop for dim, loop in loops if loop is not None and dim not in part.kept_dims]
    dropped = [[dim for dim, loop in enumerate(map.dim_positions) if loop in lost] for map in op.indexing_maps]
    operands = list(op.operands)
    for position, (value, needed, gone) in enumerate(zip(op.operands, kind.boxes(space, steps), dropped, strict=True)):
        if any(needed):
            offsets, sizes = indices.window(value, needed)
            if position == len(op.inputs) and op.is_parallel and not op.reads(position):
                kept = [size for dim, size in enumerate(sizes) if dim not in gone]
                operands[position] = tensors.empty(rewriter, kept, tensors.ranked(value).type.element)
            else:
                operands[position] = tensors.extract_slice(rewriter, value, offsets, sizes, None, gone)
    shifts = {loop: indices.offset(span.offset) for loop, span in enumerate(steps) if span and op.index_ops}
    if lost:
        copy = without_loops(rewriter, op, operands, lost, dropped)
    else:
        copy = rewriter.insert(op.on_operands(operands[:-1], operands[-1:]))
    mend_indices(rewriter, copy, shifts, lost)
    return copy.results[0]
