"""Static upper bounds on dynamic sizes, found by tracing each back to an `affine.min`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pyopt.analysis.sizes import measured_by, origin_of_size
from pyopt.decl import DestinationStyle, Dimension, Size, constant_int
from pyopt.dialects import affine, scf
from pyopt.dialects.tensor.build import ranked
from pyopt.index.affine import Constant
from pyopt.index.simplify import Bounds, bounds_of
from pyopt.ir import Value

Quantity = Size | Dimension


class _Rule(NamedTuple):
    """How the bound of a quantity follows from those of others."""

    inputs: Sequence[Quantity]
    combine: Callable[[Sequence[int | None]], int | None] = lambda bounds: bounds[0]


def _known(bound: int | None) -> _Rule:
    return _Rule((), lambda bounds: bound)


class SizeBounds:
    """It remembers what it finds, so ask all questions before changing the IR."""

    def __init__(self) -> None:
        self._bounds: dict[Quantity, int | None] = {}
        self._shapes: dict[Value, Value] = {}

    def of(self, quantity: Quantity) -> int | None:
        """A number that the size never exceeds, if one is known."""
        bounds, rules, pending = self._bounds, dict[Quantity, _Rule](), [quantity]
        while pending:
            current = pending[-1]
            if current in bounds:
                pending.pop()
            elif current in rules:
                bounds[current] = rules[current].combine([bounds.get(each) for each in rules[current].inputs])
            else:
                rules[current] = self._rule(current)
                pending += [each for each in rules[current].inputs if each not in rules]
        return bounds[quantity]

    def _rule(self, quantity: Quantity) -> _Rule:
        if isinstance(quantity, tuple):
            value, dim = quantity
            origin = origin_of_size(value, dim)
            if origin == quantity:
                origin = ranked(self._same_shape(value)), dim
            return _known(None) if origin == quantity else _Rule([origin])
        if isinstance(quantity, int) or constant_int(quantity) is not None:
            return _known(constant_int(quantity))
        op = quantity.producer
        if (measured := measured_by(op)) is not None:
            return _Rule([measured])
        if isinstance(op, affine.MinOp):
            return _known(min((each.value for each in op.map.results if isinstance(each, Constant)), default=None))
        if isinstance(op, affine.ApplyOp | affine.MaxOp):
            return _Rule(op.operands, lambda bounds: _largest_result(op, bounds))
        return _known(None)

    def _same_shape(self, value: Value) -> Value:
        """The earliest tensor that has this one's shape, by way of `outs` and of loops that keep the shape."""
        path: dict[Value, None] = {}
        while value not in self._shapes and value not in path and (earlier := self._shape_source(value)) is not None:
            path[value], value = None, earlier
        origin = self._shapes.get(value, value)
        self._shapes.update(dict.fromkeys(path, origin))
        return origin

    def _shape_source(self, value: Value) -> Value | None:
        owner = value.producer or value.block.parent_op
        if isinstance(owner, scf.ForOp):
            position = value.position - (value.producer is None)
            return owner.inits[position] if self._keeps_shape(owner, position) else None
        if isinstance(owner, scf.ForallOp) and value.producer is None:
            return owner.inits[value.position - owner.rank]
        return _destination(value)

    def _keeps_shape(self, loop: scf.ForOp, position: int) -> bool:
        """Whether each step yields an update of the tensor that it was given."""
        value: Value | None = loop.body.terminator.operands[position]
        while value is not None and value.producer is not None and value.block is loop.body:
            value = self._shape_source(value)
        return value is loop.carried[position]


def _destination(value: Value) -> Value | None:
    op = value.producer
    if isinstance(op, DestinationStyle) and len(op.destinations) == len(op.results):
        return op.destinations[value.position] if op.destinations[value.position].type is value.type else None
    return None


def _largest_result(op: affine.MapOp, bounds: Sequence[int | None]) -> int | None:
    ranges, dims = [Bounds(None, bound) for bound in bounds], op.map.dim_count
    highest = [bounds_of(result, ranges[:dims], ranges[dims:]).highest for result in op.map.results]
    return None if None in highest else max(each for each in highest if each is not None)
