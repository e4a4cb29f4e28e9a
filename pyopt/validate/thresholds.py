"""Follows a comparison with a constant back towards the inputs: `3 * x + 1 < 1000` turns at `x = 333`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from math import isfinite

from pyopt import ir
from pyopt.decl import DestinationStyle, Elementwise, constant_of
from pyopt.ir import Operation, Value

Number = int | float

_MOST_STEPS = 8
_COMPARING = re.compile(r"cmp|m(in|ax)|clamp")
_KEEPING = re.compile(r"(ext|trunc|index_cast|[su]itofp|fpto|m(in|ax)|abs|round|floor|ceil)(?!div)")
_INVERSES: dict[tuple[str, int], Callable[[Number, Number], Number]] = {
    ("add", 0): lambda result, known: result - known,
    ("add", 1): lambda result, known: result - known,
    ("sub", 0): lambda result, known: result + known,
    ("sub", 1): lambda result, known: known - result,
    ("mul", 0): lambda result, known: result / known,
    ("mul", 1): lambda result, known: result / known,
    ("div", 0): lambda result, known: result * known,
    ("shr", 0): lambda result, known: result * 2 ** min(abs(known), 64),
}
"""By the start of an op's name and the position of its other operand, what that must be to give a result."""


def thresholds(op: Operation) -> Iterator[Number]:
    """If the op compares a value with a constant, the numbers from which that value would be computed as it."""
    if not (isinstance(op, Elementwise) and _COMPARING.search(op.name)) or (split := _split(op)) is None:
        return
    position, number = split
    value = op.operands[position]
    for _ in range(_MOST_STEPS):
        if not isinstance(producer := _element_source(value).producer, Elementwise):
            return
        name, (position, known) = producer.name.partition(".")[2], _split(producer) or (0, 0)
        if known and (inverse := _INVERSES.get((name[:3], position))):
            yield (number := inverse(number, known))
        elif not _KEEPING.match(name):
            return
        value = producer.operands[position]


def _split(op: Operation) -> tuple[int, Number] | None:
    """For two operands of which one is a finite constant: the position of the other, and that constant."""
    for position, operand in enumerate(op.operands if len(op.operands) == 2 else ()):
        constant: object = constant_of(_element_source(operand))
        constant = constant.splat_value if isinstance(constant, ir.DenseElementsAttr) else constant
        if (
            isinstance(constant, ir.IntegerAttr | ir.FloatAttr)
            and constant.type.width <= 64
            and isfinite(constant.value)
        ):
            return 1 - position, constant.value
    return None


def _element_source(value: Value) -> Value:
    """Out of the body of a structured op that reads the value, and into that of the one which computes it."""
    for _ in range(_MOST_STEPS):
        owner = value.producer or value.block.parent_op
        if not isinstance(owner, DestinationStyle) or not owner.regions or not owner.regions[0].blocks:
            break
        sources = owner.regions[0].blocks[0].terminator.operands if value.producer else owner.operands
        if value.position >= len(sources):
            break
        value = sources[value.position]
    return value
