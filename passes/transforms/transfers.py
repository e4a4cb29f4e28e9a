"""Reads and writes of vectors, whether they have a mask of their own or stand inside a `vector.mask`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt import ir
from pyopt.analysis.aliases import is_in_bounds
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Formula, Op, Size
from pyopt.diagnostics import Decline, Invalid
from pyopt.dialects import vector
from pyopt.dialects.arith.build import index_values
from pyopt.ir import Builder, Operation, Value


def holder_of(op: Operation) -> Operation:
    """The `vector.mask` around the op, or else the op. This is what moves, and whose results are used."""
    return parent if isinstance(parent := op.parent_op, vector.MaskOp) else op


def unmasked(op: Operation | None) -> Operation | None:
    """The inverse of `holder_of`."""
    return op.masked if isinstance(op, vector.MaskOp) else op


def masks_of(op: Operation) -> tuple[Value, ...]:
    holders = dict.fromkeys([op, holder_of(op)])
    return tuple(each.mask for each in holders if isinstance(each, vector.MaskOp | vector.TransferOp) and each.mask)


def is_within(op: vector.TransferOp, dim: int, bounds: ValueBounds) -> bool:
    """Whether each element that is not masked off is proved to lie inside `base`, along one of its dimensions."""
    if is_in_bounds(op, bounds, dim):
        return True
    moved = sorted(each for each in op.permutation_map.dim_positions if each is not None)
    if dim not in moved or not bounds.proves_at_most(0, op.indices[dim]):
        return False
    limits = (mask.producer for mask in masks_of(op))
    return any(
        bounds.proves_at_most(Formula.sum([op.indices[dim], limit.operands[moved.index(dim)]]), (op.base, dim))
        for limit in limits
        if isinstance(limit, vector.CreateMaskOp)
    )


def dims_past_the_end(op: vector.TransferOp, bounds: ValueBounds) -> list[int]:
    """The dimensions of `base` whose end the transfer may meet, since neither a promise nor a proof says otherwise."""
    pairs = zip(op.permutation_map.dim_positions, op.in_bounds, strict=True)
    return [dim for dim, is_promised in pairs if dim is not None and not is_promised and not is_within(op, dim, bounds)]


def access_at(builder: Builder, op: Op, base: Value, indices: Sequence[Size], **fields: Any) -> Operation:
    """Emit a copy of a load, store or transfer, with its `vector.mask` if any, that works on another place."""
    values = index_values(builder, indices)
    holder = ir.clone(holder_of(op))
    copy = unmasked(holder)
    assert isinstance(copy, Op)
    copy.assign(**{"base" if "base" in copy.definition.fields else "memref": base}, indices=values, **fields)
    if isinstance(copy, vector.TransferWriteOp):
        for result in (*copy.results, *holder.results):
            result.type = base.type
    builder.insert(holder)
    try:
        copy.verify()
    except Invalid as fault:
        raise Decline(f"on '{base.type}' it would be invalid: {fault}") from None
    return holder
