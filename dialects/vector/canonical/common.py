"""What the clean-ups of vector ops share."""

from __future__ import annotations

from math import prod

from pyopt import ir
from pyopt.decl import constant_of
from pyopt.dialects import arith, ub, vector
from pyopt.dialects.arith.folding import scalar_of
from pyopt.dialects.vector.shapes import Extent, extents
from pyopt.ir import DenseElementsAttr, Operation, Type, Value, VectorType
from pyopt.ir.dense import ScalarAttr
from pyopt.rewrite import Rewriter

MOST_FOLDED_ELEMENTS = 256
"""Folding an insert copies its constant, so a long chain of inserts into a large one is left alone."""


def has_layout(*ops: Operation) -> bool:
    """Attributes such as `layout_result_0` count dimensions, and would be wrong or lost on a merged op."""
    return any(op.attributes.items for op in ops)


def replace_keeping_attributes(op: Operation, new: Operation, rewriter: Rewriter) -> None:
    new.attributes = op.attributes
    rewriter.replace_with(op, new)


def replace_by_constant(op: Operation, value: ir.Attribute, rewriter: Rewriter) -> None:
    replace_keeping_attributes(op, arith.ConstantOp(value=value), rewriter)


def replace_by_splat(op: Operation, scalar: ScalarAttr, rewriter: Rewriter) -> None:
    type = op.results[0].type
    replace_by_constant(op, DenseElementsAttr.of(type, [scalar]) if isinstance(type, VectorType) else scalar, rewriter)


def replace_by_broadcast(op: Operation, source: Value, rewriter: Rewriter) -> None:
    type = op.results[0].type
    if source.type is type:
        rewriter.replace(op, [source])
    else:
        replace_keeping_attributes(op, vector.BroadcastOp(source=source, result=type), rewriter)


def repeated_by(value: Value) -> Value | ScalarAttr | None:
    """The one number that a scalar is, or that all elements of a vector are."""
    if isinstance(origin := value.producer, vector.BroadcastOp) and not isinstance(origin.source.type, VectorType):
        value = origin.source
    return scalar_of(constant_of(value)) or (None if isinstance(value.type, VectorType) else value)


def is_poison(value: Value) -> bool:
    return isinstance(value.producer, ub.PoisonOp)


def known_lanes(mask: Value) -> bool | None:
    """True if every lane is known to be on, and False if every lane is off."""
    flag = scalar_of(constant_of(mask))
    return None if flag is None else flag is ir.TRUE


def volume(dims: list[Extent]) -> tuple[int, int]:
    """The number of elements, as a factor and a power of the hardware's scale."""
    return prod(each.size for each in dims), sum(each.is_scalable for each in dims)


def have_same_count(first: Type, second: Type) -> bool:
    return volume(extents(first)) == volume(extents(second))


def broadcast_dims(source: Type, result: Type) -> list[int | None] | None:
    """For each dimension of a broadcast's result, that of the source along which it steps. None if it is invalid."""
    have, want = extents(source), extents(result)
    added = len(want) - len(have)
    if added < 0 or any(old not in (new, Extent(1)) for old, new in zip(have, want[added:], strict=True)):
        return None
    return [*[None] * added, *(None if old == Extent(1) else dim for dim, old in enumerate(have))]
