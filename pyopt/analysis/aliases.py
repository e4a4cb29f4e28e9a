"""Which buffers, and which parts of one tensor or buffer, may overlap."""

from __future__ import annotations

from collections.abc import Hashable

from pyopt import ir
from pyopt.analysis.flow import Flows, owner_of
from pyopt.analysis.sizes import ValueBounds, have_one_size
from pyopt.decl import Formula, Op, Subset, ViewLike
from pyopt.ir import Value

_MOST_TRACED = 256
"""Keeps the cost of asking about every buffer of a long chain linear."""


def base_buffer(buffer: Value) -> Value:
    """The value that `buffer` is a view of, through any number of views."""
    seen = {buffer}
    while isinstance(view := buffer.producer, ViewLike) and view.viewed not in seen:  # unreachable code has cycles
        seen.add(buffer := view.viewed)
    return buffer


def storages_of(buffer: Value) -> set[Hashable] | None:
    """Names for the memories in which the buffer may lie; None if it may lie anywhere.

    Like MLIR's passes on linalg, it takes the arguments of a function not to overlap.
    """
    found: set[Hashable] = set()
    flows, traced, seen = Flows(), [buffer], {buffer}
    for value in traced:
        owner = owner_of(value)
        if not isinstance(owner, Op) or len(traced) > _MOST_TRACED:
            return None
        if (storage := owner.storage_of(value)) is not None:
            found.add(storage)
            continue
        if flow := flows.into(value):
            earlier = flow.values
        else:
            earlier = [owner.operands[position] for position in owner.aliased_operands(value)] if value.producer else []
        if not earlier:
            return None
        traced += [each for each in dict.fromkeys(earlier) if each not in seen]
        seen.update(earlier)
    return found


def may_alias(first: Value, second: Value) -> bool:
    """Whether two buffers may have an element in common."""
    one, other = storages_of(first), storages_of(second)
    return one is None or other is None or not one.isdisjoint(other)


def are_disjoint(first: Subset, second: Subset, bounds: ValueBounds) -> bool:
    """Whether the two ops name no element in common, if they are given the same whole."""
    one, other = first.box, second.box
    if one is None or other is None or len(one.sizes) != len(other.sizes):
        return False
    for ours, theirs in zip(zip(*one, strict=True), zip(*other, strict=True), strict=True):
        if bounds.proves_at_most(1, ours[2]) and bounds.proves_at_most(1, theirs[2]):
            for before, after in ((ours, theirs), (theirs, ours)):
                if bounds.proves_at_most(Formula(lambda at, size, step: at + (size - 1) * step + 1, *before), after[0]):
                    return True
    return False


def is_in_bounds(op: Subset, bounds: ValueBounds, dim: int | None = None) -> bool:
    """Whether the box lies inside the whole: along one dimension, or along all."""
    if (box := op.box) is None:
        return False
    for each in range(len(box.sizes)) if dim is None else (dim,):
        offset, size, stride = (entries[each] for entries in box)
        end = Formula(lambda at, size, step: at + (size - 1) * step + 1, offset, size, stride)
        wanted = (0, offset), (0, size), (1, stride), (end, (op.whole, each))
        if not all(bounds.proves_at_most(*pair) for pair in wanted):
            return False
    return True


def covers_whole(op: Subset) -> bool:
    """Whether the box is known to be all of the whole."""
    box, type = op.box, op.whole.type
    if box is None or not isinstance(type, ir.ShapedType):
        return False
    return all(
        have_one_size(offset, 0) and have_one_size(stride, 1) and have_one_size(size, (op.whole, dim))
        for dim, (offset, size, stride) in enumerate(zip(*box, strict=True))
    )
