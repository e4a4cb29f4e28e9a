"""Where the values that enter and leave regions and blocks go."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyopt.decl import Branch, Flow, LoopLike, Op, RegionBranch, constant_int
from pyopt.ir import Block, Operation, Value


def owner_of(value: Value) -> Operation | None:
    """The op that has the value as a result, or as an argument of one of its blocks."""
    return value.producer or value.block.parent_op


def flows_of(op: Operation | None) -> Sequence[Flow]:
    return op.flows() if isinstance(op, RegionBranch) else ()


class Handover(NamedTuple):
    """An operand of a loop or of a terminator, and the result that it may become."""

    user: Operation
    position: int
    source: Value
    result: Value


def handovers(op: Operation) -> list[Handover]:
    return [
        Handover(op, position, op.operands[position], flow.targets[-1])
        for flow in flows_of(op.parent_op if op.is_terminator else op)
        for user, position in flow.sources
        if user is op and flow.targets[-1].producer
    ]


def branch_targets(op: Operation) -> Iterator[tuple[int, Value]]:
    """The position of each operand that a branch passes on, and the block argument that it becomes."""
    if isinstance(op, Branch):
        arguments = [argument for block in op.successors for argument in block.arguments]
        yield from enumerate(arguments, len(op.operands) - len(arguments))


class Flows:
    """Finds the flow of a value or an operand. It remembers them, so it is good while their ops stay as they are."""

    def __init__(self) -> None:
        self._read: set[Operation | None] = set()
        self._into: dict[Value, Flow] = {}
        self._from: dict[tuple[Operation, int], Flow] = {}

    def into(self, value: Value) -> Flow | None:
        """The flow that gives a result or a region's argument its value."""
        self._learn(owner_of(value))
        return self._into.get(value)

    def out_of(self, op: Operation, position: int) -> Flow | None:
        """The flow that takes this operand of a loop, a conditional or one of their terminators."""
        self._learn(op.parent_op if op.is_terminator else op)
        return self._from.get((op, position))

    def _learn(self, op: Operation | None) -> None:
        if isinstance(op, RegionBranch) and op not in self._read:
            self._read.add(op)
            for flow in op.flows():
                self._into.update(dict.fromkeys(flow.targets, flow))
                self._from.update(dict.fromkeys(flow.sources, flow))


def init_of(value: Value) -> Value | None:
    """For an iter_arg of a loop, the value that it starts as."""
    loop = None if value.producer else value.block.parent_op
    if not isinstance(loop, LoopLike) or (position := value.position - len(loop.induction_vars)) < 0:
        return None
    return loop.inits[position]


def may_repeat(op: Operation) -> bool:
    """Whether one run of the op may run one of its blocks several times."""
    if isinstance(op, RegionBranch):
        return op.repeats or any(len(region.blocks) > 1 for region in op.regions)
    return bool(op.regions)


def trip_count(loop: LoopLike) -> int | None:
    """How often the body runs, if all bounds are constants. `ValueBounds.always_runs` knows more."""
    if (ranges := loop.ranges) is None:
        return None
    total = 1
    for each in ranges:
        lower, upper, step = map(constant_int, each)
        if lower is None or upper is None or step is None or step <= 0:
            return None
        total *= max(0, -((lower - upper) // step))
    return total


def is_inside(value: Value, op: Operation) -> bool:
    """Whether the value is defined in a region of the op."""
    owner = value.block.parent_op
    return owner is not None and op.contains(owner)


def captured_values(op: Operation) -> list[Value]:
    """The values from outside that the op and the ops inside it use, each once."""
    if not op.regions:
        return list(dict.fromkeys(op.operands))
    inner = op.walk()
    blocks: set[Block] = {block for each in inner for region in each.regions for block in region.blocks}
    return list({operand: None for each in inner for operand in each.operands if operand.block not in blocks})


def context_of(op: Operation) -> Operation | None:
    """The innermost op around `op` that gives it, or an op inside it, its meaning. It must not leave that op."""
    if not op.regions:
        return op.enclosing_context() if isinstance(op, Op) else None
    contexts = {inner.enclosing_context() for inner in op.walk() if isinstance(inner, Op)}
    return next((outer for outer in op.ancestors() if outer in contexts), None)
