"""Tiling any op but a product so that each tile is a few vectors that lie in a row in memory."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from typing import Any

from pyopt import ir
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Elementwise, constant_int
from pyopt.diagnostics import Decline
from pyopt.dialects import affine, arith, cf, linalg, scf, tensor
from pyopt.dialects.arith.build import neutral_of
from pyopt.index.affine import AffineExpr, Dim
from pyopt.index.simplify import linear_form
from pyopt.ir import Operation, Value
from pyopt.passes.loops.peeling import peel_partial_step
from pyopt.passes.tiling import legality
from pyopt.passes.tiling.kinds import Built, as_tileable
from pyopt.passes.tiling.loop_nest import build_nest
from pyopt.passes.tiling.nest_indices import NestIndices
from pyopt.passes.tiling.partial_reductions import PartialReduction
from pyopt.passes.tiling.plan import TilePlan
from pyopt.passes.tiling.producers import Candidate, fuse_producers
from pyopt.passes.tiling.spans import Box
from pyopt.passes.tiling.tileable import Tileable
from pyopt.passes.transforms.processors import Processor
from pyopt.passes.transforms.traps import body_ops
from pyopt.rewrite import Rewriter

_VECTORS_IN_STEP = 2
_VECTORS_IN_SUM = 4
"""A step of a reduction waits for the one before, so it takes more."""
_LONGEST_STRIDE = 4
"""An input with gaps this short is read whole, and shuffled."""
_IN_VECTOR_BODY = (
    Elementwise | arith.ConstantOp | linalg.IndexOp | affine.ApplyOp | tensor.ExtractOp | cf.AssertOp | scf.IfOp
)


def tile_to_vectors(processor: Processor, op: linalg.StructuredOp | linalg.PackingOp, rewriter: Rewriter) -> None:
    elements = [ir.element_type(operand.type) for operand in op.operands if linalg.operand_shape(operand.type)]
    if not elements:
        return
    for element in elements:
        if not isinstance(element, ir.IntegerType | ir.IndexType | ir.FloatType):
            raise Decline(f"it stays scalar: a vector cannot hold '{element}'")
    lanes = min(map(processor.lanes, elements))
    if isinstance(op, linalg.PackingOp):
        _check_whole_bytes(op.source)
        _tile_packing(op, lanes, rewriter)
        return
    for inner in body_ops(op):
        if not isinstance(inner, _IN_VECTOR_BODY) and not inner.is_terminator:
            raise Decline(f"it stays scalar: its body has '{inner.name}'")
    _tile_structured(op, lanes, rewriter)


def _check_whole_bytes(operand: Value) -> None:
    element = ir.element_type(operand.type)
    if isinstance(element, ir.IntegerType | ir.FloatType) and element.width % 8:
        raise Decline(f"it stays scalar: a row of '{element}' in memory is no vector")


def _check_rows(op: linalg.StructuredOp, loops: Set[int]) -> None:
    """An operand that none of these loops walks is read as a scalar, whatever its type."""
    for operand, map in zip(op.operands, op.indexing_maps, strict=True):
        if map.used_dims & loops:
            _check_whole_bytes(operand)


def _tile_packing(op: linalg.PackingOp, lanes: int, rewriter: Rewriter) -> None:
    """The loops walk the plain tensor in order, with enough inner tiles in a step to fill a vector of it."""
    rank, tiles = op.unpacked.type.rank, dict(zip(op.inner_dims_pos, map(constant_int, op.inner_tiles), strict=True))
    if None in tiles.values():
        raise Decline("it stays scalar: an inner tile size is dynamic")
    counts = {dim: max(1, lanes // (tiles.get(dim) or 1)) if dim == rank - 1 else 1 for dim in range(rank)}
    if isinstance(op, linalg.PackOp):
        sizes = {op.outer_order.index(dim): count for dim, count in counts.items()}
    else:
        sizes = {dim: count * (tiles.get(dim) or 1) for dim, count in counts.items()}
    _tile(as_tileable(op), sizes, rewriter, peeled=list(sizes)[-1])


def _tile_structured(op: linalg.StructuredOp, lanes: int, rewriter: Rewriter) -> None:
    reductions = legality.reduction_loops(op)
    written = [loop for loop in op.indexing_maps[-1].dim_positions if loop is not None and loop not in reductions]
    parallel = [loop for loop in written if op.loop_sizes[loop] != 1]
    summed = [loop for loop in reductions if op.loop_sizes[loop] != 1]
    rows = [_row_index(op, position) for position in range(len(op.operands))]
    in_rows = [loop for loop in (*parallel[-1:], *reversed(summed)) if not _strided(op, rows, loop)]
    sizes = dict.fromkeys([*written, *reductions], 1)
    if in_rows:
        loop = max(in_rows, key=lambda loop: min(op.loop_sizes[loop] or lanes, lanes))
        _check_rows(op, {loop})
        width = _width(op.loop_sizes[loop], lanes, is_carried=bool(summed))
        if loop in summed:
            _tile_row_reduction(op, written, {**dict.fromkeys(reductions, 1), loop: width}, loop, rewriter)
        else:
            _tile(as_tileable(op), {**sizes, loop: width}, rewriter, peeled=loop)
    elif parallel and not summed and (across := _transposed_loop(op, rows, parallel[-1])) is not None:
        _check_rows(op, {across, parallel[-1]})
        _tile(as_tileable(op), {**sizes, across: lanes, parallel[-1]: lanes}, rewriter, peeled=parallel[-1])
    elif parallel or summed:
        raise Decline("it stays scalar: no loop walks along the rows of all its operands")


def _width(extent: int | None, lanes: int, *, is_carried: bool) -> int:
    """A short row is taken whole, which leaves no remainder. What a loop carries must be a power of two long."""
    most = _VECTORS_IN_SUM * lanes
    if is_carried:
        return 1 << min(extent or most, most).bit_length() - 1
    return extent if extent and extent <= most else _VECTORS_IN_STEP * lanes


def _row_index(op: linalg.StructuredOp, position: int) -> AffineExpr | None:
    """The index of the operand's last dimension that is longer than 1."""
    pairs = zip(op.indexing_maps[position].results, linalg.operand_shape(op.operands[position].type), strict=True)
    return next((index for index, size in reversed(list(pairs)) if size != 1), None)


def _strided(op: linalg.StructuredOp, rows: Sequence[AffineExpr | None], loop: int) -> list[int]:
    """The operands in which a step of the loop leaves the row, or skips more of it than a shuffle is worth."""

    def is_in_row(position: int) -> bool:
        row, uses = rows[position], [index for index in op.indexing_maps[position].results if loop in index.dims]
        strides = range(1, 1 + (_LONGEST_STRIDE if position < len(op.inputs) else 1))
        return not uses or (row is not None and uses == [row] and linear_form(row).terms.get(Dim(loop)) in strides)

    return [position for position in range(len(rows)) if not is_in_row(position)]


def _transposed_loop(op: linalg.StructuredOp, rows: Sequence[AffineExpr | None], loop: int) -> int | None:
    """The one loop that walks the rows of the operands that `loop` walks across."""
    others = {rows[position] for position in _strided(op, rows, loop)}
    is_plain = all(map.is_projected_permutation(allow_zeros=True) for map in op.indexing_maps)
    return other.position if is_plain and len(others) == 1 and isinstance(other := others.pop(), Dim) else None


def _tile_row_reduction(
    op: linalg.StructuredOp, parallel: Sequence[int], sizes: Mapping[int, int], along: int, rewriter: Rewriter
) -> None:
    """Each lane reduces its own elements of a row, and the lanes are combined once."""
    if not op.is_on_tensors or any(neutral_of(each) is None for each in legality.reorderable_combiners(op, along)):
        raise Decline("it stays scalar: it is on buffers, or no number is neutral to its reduction")
    row = _tile(as_tileable(op), dict.fromkeys(parallel, 1), rewriter)
    assert isinstance(row, linalg.StructuredOp)
    if any(row.loop_sizes[loop] != size for loop, size in sizes.items()):
        rewriter.set_before(row)
        _tile(_LaneSums(row, _listed(sizes), rewriter), sizes, rewriter, peeled=along, every_loop=True)


class _LaneSums(PartialReduction):
    """On a tile it is elementwise, so a sum of products needs leave to round once, as in any other product."""

    def build(self, rewriter: Rewriter, indices: NestIndices, steps: Box, operands: Sequence[Value]) -> Built:
        copy, results = super().build(rewriter, indices, steps, operands)
        assert isinstance(copy, linalg.StructuredOp)
        for update, term in filter(None, (legality.accumulation(copy, output) for output in range(len(results)))):
            if isinstance(update, arith.AddFOp) and isinstance(product := term.producer, arith.MulFOp):
                for each in (update, product) if term.block is copy.body else ():
                    rewriter.update(each, fastmath=arith.FastMathAttr(each.fastmath.flags | {"contract"}))
        return copy, results


def _listed(sizes: Mapping[int, int]) -> list[int]:
    return [sizes.get(loop, 0) for loop in range(max(sizes) + 1)]


def _tile(
    kind: Tileable[Any],
    sizes: Mapping[int, int],
    rewriter: Rewriter,
    *,
    peeled: int | None = None,
    every_loop: bool = False,
) -> Operation:
    """Nest the loops in the order of `sizes`, and return the op on one tile. The loop `peeled` needs no masks."""
    extents = kind.loop_sizes
    sizes = {loop: size for loop, size in sizes.items() if every_loop or (extents[loop] or size + 1) > size}
    if not sizes:
        op: Operation = kind.op
        return op
    plan = TilePlan(kind, _listed(sizes), list(sizes))
    if not every_loop:
        fuse_producers(plan, _admit_init, among=(linalg.FillOp,))
    nest = build_nest(plan, rewriter, reduce_in_tiles=not every_loop)
    for loop, built in zip(plan.loops, nest.loops, strict=True):
        if loop.tiled == peeled and loop.tile_extent is None and isinstance(built, scf.ForOp):
            rewriter.set_before(built)
            with suppress(Decline):  # The steps may turn out to be whole.
                peel_partial_step(built, rewriter, ValueBounds())
    return nest.copies[plan.root]


def _admit_init(candidate: Candidate) -> None:
    if any(need.iter_arg is None for need in candidate.needs):
        raise Decline("it is an input")
