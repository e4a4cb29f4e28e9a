"""Finds what a loop only adds to, through contractions, outer products and fused products of vectors.

In a batch such an op takes the steps as one more axis to sum over, so the reduction loop of a tiled product becomes one
contraction. The accumulator, and everything on its way through the body, is then the same for all the steps.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from pyopt import ir
from pyopt.decl import constant_int
from pyopt.interp.routine import unwrapped
from pyopt.interp.rules import Table
from pyopt.ir import Block, Operation, Value

FunctionT = TypeVar("FunctionT", bound=Callable[..., object])


class Adds(NamedTuple):
    """The op's result, or else the memref `acc`, is `acc` plus a sum. Its rule minds `frame.summed`."""

    acc: Value


class Reshapes(NamedTuple):
    source: Value


class Takes(NamedTuple):
    """The op's result is a part of `whole`. Equal boxes are the same part."""

    whole: Value
    box: object


class Puts(NamedTuple):
    part: Value
    whole: Value
    box: object


class Carries(NamedTuple):
    """A loop whose body takes a counter and the carried values."""

    body: Block
    inits: Sequence[Value]


Role = Adds | Reshapes | Takes | Puts | Carries
Members = list[Operation | Value]
"""The ops on an accumulator's way, and the arguments of loops that it becomes."""

_ROLES: Table[Callable[[Any], Role | None]] = Table()


def role(function: FunctionT) -> FunctionT:
    """Make `function(op)` say what the op can do on the way of an accumulator."""
    describe: Any = function
    _ROLES.add(function, describe)
    return function


def box_of(numbers: Iterable[int | Value], *others: object) -> object:
    return *[number if (known := constant_int(number)) is None else known for number in numbers], *others


def may_regroup(element: ir.Type) -> bool:
    """In a narrow float it shows where each step rounds, and a check must see that."""
    return element in (ir.f32, ir.f64) or isinstance(element, ir.IntegerType | ir.IndexType)


def role_of(op: Operation) -> Role | None:
    if unwrapped(op) is op:
        return (describe := _ROLES.find(op)) and describe(op)
    inner = role_of(unwrapped(op))
    if len(op.operands) > 1:
        return None
    return inner._replace(box=(inner.box, op.operands[0])) if isinstance(inner, Takes | Puts) else inner


def _users(value: Value, block: Block) -> list[Operation]:
    """One for each use, in order."""
    return sorted((block.ancestor_of(user) or user for user, _ in value.uses), key=lambda user: user.order)


def _follow(value: Value, block: Block, members: Members) -> Value | None:
    """As far as the value is only added to; None if a part of it goes elsewhere on the way."""
    parts: set[tuple[Value | None, object]] = set()
    while True:
        others = []
        for op in _users(value, block):
            if isinstance(what := role_of(op), Takes) and what.whole is value:
                parts.add((_part_of(op, members), what.box))
            else:
                others.append(op)
        what = role_of(op := others[0]) if len(others) == 1 else None
        if isinstance(what, Puts) and what.whole is value and (what.part, what.box) in parts:
            parts.remove((what.part, what.box))
        elif isinstance(what, Carries) and value in what.inits and not parts:
            if (inner := of_carried(what.body, position := what.inits.index(value))) is None:
                return None
            members += inner
            value = op.results[position]
            continue
        elif parts or not (isinstance(what, Adds | Reshapes) and what[0] is value):
            return None if parts else value
        members += op, unwrapped(op)
        value = op.results[0]


def _part_of(take: Operation, members: Members) -> Value | None:
    """What becomes of the part that an op takes, if it is only added to and then used once."""
    assert take.parent is not None
    members += take, unwrapped(take)
    part = _follow(take.results[0], take.parent, members)
    return part if part is not None and len(part.uses) == 1 else None


def of_carried(body: Block, position: int) -> Members | None:
    """None if the loop does more to that carried value than add to it."""
    members: Members = [argument := body.arguments[1 + position]]
    last = _follow(argument, body, members)
    return members if last is not None and len(last.uses) == 1 and body.terminator.operands[position] is last else None


def in_memory(block: Block, is_fixed: Callable[[Operation], bool]) -> Members:
    """The ops, in a block and its loops, that add to a part of a memref which `is_fixed`."""
    members: Members = []
    for op in block.ops:
        what = role_of(op)
        if isinstance(what, Carries):
            members += in_memory(what.body, is_fixed)
        elif isinstance(what, Adds) and isinstance(what.acc.type, ir.MemRefType) and is_fixed(op):
            members.append(op)
        elif isinstance(what, Takes) and isinstance(what.whole.type, ir.MemRefType):
            way: Members = []
            if (part := _part_of(op, way)) is not None:
                (put,) = _users(part, block)
                members += [*way, put, unwrapped(put)] if role_of(put) == Puts(part, *what) and is_fixed(put) else ()
    return members
