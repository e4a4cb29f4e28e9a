"""The clean-ups of ops that give a whole vector another shape."""

from __future__ import annotations

from itertools import groupby

from pyopt import ir
from pyopt.decl import constant_of
from pyopt.dialects import vector
from pyopt.dialects.ub.canonical import replace_by_poison
from pyopt.dialects.vector.canonical.common import (
    broadcast_dims,
    has_layout,
    have_same_count,
    is_poison,
    repeated_by,
    replace_by_broadcast,
    replace_by_constant,
    replace_by_splat,
    volume,
)
from pyopt.dialects.vector.shapes import Extent, bit_width, extents
from pyopt.ir import DenseElementsAttr, Operation, Type, Value, VectorType
from pyopt.ir.dense import element_size
from pyopt.rewrite import Rewriter

Rearranging = (
    vector.BroadcastOp | vector.ShapeCastOp | vector.TransposeOp | vector.ExtractOp | vector.ExtractStridedSliceOp
)


def drop_identity(op: Rearranging | vector.BitCastOp, rewriter: Rewriter) -> None:
    reorders = isinstance(op, vector.TransposeOp) and list(op.permutation) != sorted(op.permutation)
    indexes = isinstance(op, vector.ExtractOp) and op.position
    if op.source.type is op.result.type and not reorders and not indexes:
        rewriter.replace(op, [op.source])


def merge_casts(op: vector.BroadcastOp | vector.ShapeCastOp | vector.BitCastOp, rewriter: Rewriter) -> None:
    origin = op.source.producer
    if origin is not None and origin is not op and type(origin) is type(op) and not has_layout(op, origin):
        rewriter.set_operand(op, 0, origin.operands[0])


def merge_transposes(op: vector.TransposeOp, rewriter: Rewriter) -> None:
    origin = op.source.producer
    if isinstance(origin, vector.TransposeOp) and origin is not op and not has_layout(op, origin):
        rewriter.update(op, source=origin.source, permutation=tuple(origin.permutation[dim] for dim in op.permutation))


def reshape_constant(op: vector.ShapeCastOp, rewriter: Rewriter) -> None:
    if isinstance(constant := constant_of(op.source), DenseElementsAttr):
        replace_by_constant(op, DenseElementsAttr(op.result.type, constant.data), rewriter)


def rearrange_splat(op: Rearranging, rewriter: Rewriter) -> None:
    """However the elements of a splat are moved or picked, they are a splat again. So it is with poison."""
    number = repeated_by(op.source)
    if is_poison(op.source):
        if not has_layout(op):
            replace_by_poison(op, rewriter)
    elif isinstance(number, Value):
        if number is not op.source:
            replace_by_broadcast(op, number, rewriter)
    elif number is not None:
        replace_by_splat(op, number, rewriter)


def bitcast_constant(op: vector.BitCastOp, rewriter: Rewriter) -> None:
    constant, old, new = constant_of(op.source), op.source.type.element, op.result.type.element
    if not isinstance(constant, DenseElementsAttr) or ir.index in (old, new):
        return
    if any(not isinstance(each, ir.IntegerType | ir.FloatType) or bit_width(each) % 8 for each in (old, new)):
        return
    data, size = constant.data, element_size(new)
    if constant.is_splat:
        element = (data * size)[:size]
        if data * size != element * len(data):
            return
        data = element
    replace_by_constant(op, DenseElementsAttr(op.result.type, data), rewriter)


def _keeps_order(op: Operation | None) -> bool:
    """Whether its result has just the elements of its source vector, in the same row-major order."""
    if isinstance(op, vector.TransposeOp):
        moved = [dim for dim in op.permutation if extents(op.source.type)[dim] != Extent(1)]
        return moved == sorted(moved)
    if isinstance(op, vector.BroadcastOp):
        return isinstance(op.source.type, VectorType) and have_same_count(op.source.type, op.result.type)
    return isinstance(op, vector.ShapeCastOp)


def merge_into_shape_cast(op: vector.ShapeCastOp | vector.TransposeOp, rewriter: Rewriter) -> None:
    origin = op.source.producer
    if (
        origin is not None
        and origin is not op
        and _keeps_order(origin)
        and _keeps_order(op)
        and not has_layout(op, origin)
    ):
        rewriter.replace_with(op, vector.ShapeCastOp(source=origin.operands[0], result=op.result.type))


def _rhythm(source: Type, result: Type) -> list[tuple[bool, tuple[int, int]]] | None:
    """How a broadcast lays out its source in row-major order: in turn, how often it repeats and how far it steps."""
    if (dims := broadcast_dims(source, result)) is None:
        return None
    wide = [(dim is None, extent) for dim, extent in zip(dims, extents(result), strict=True) if extent != Extent(1)]
    return [(repeats, volume([extent for _, extent in run])) for repeats, run in groupby(wide, lambda each: each[0])]


def merge_into_broadcast(op: vector.BroadcastOp | vector.ShapeCastOp | vector.TransposeOp, rewriter: Rewriter) -> None:
    """A broadcast takes in the op before or after it, if each element still lands in the same places."""
    origin, result = op.source.producer, op.result.type
    if not isinstance(origin, vector.BroadcastOp | vector.ShapeCastOp) or origin is op or has_layout(op, origin):
        return
    source, middle = origin.source.type, origin.result.type
    if isinstance(origin, vector.ShapeCastOp):
        is_same = isinstance(op, vector.BroadcastOp) and _rhythm(source, result) == _rhythm(middle, result)
    elif isinstance(op, vector.TransposeOp):
        dims = broadcast_dims(source, middle) or []
        is_same = broadcast_dims(source, result) == [dims[dim] for dim in op.permutation]
    else:
        is_same = isinstance(op, vector.ShapeCastOp) and _rhythm(source, result) == _rhythm(source, middle)
    if is_same:
        replace_by_broadcast(op, origin.source, rewriter)


PATTERNS = [
    drop_identity,
    rearrange_splat,
    merge_casts,
    merge_transposes,
    reshape_constant,
    bitcast_constant,
    merge_into_shape_cast,
    merge_into_broadcast,
]
