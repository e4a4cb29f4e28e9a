"""The values that pass through an `scf.for` or `scf.if`."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.dialects import scf
from pyopt.ir import Operation, Value


class Handover(NamedTuple):
    """An operand of a loop or a yield, and the result of the loop or branch that it becomes."""

    user: Operation
    position: int
    source: Value
    result: Value


def handovers(op: Operation) -> list[Handover]:
    owner = op.parent_op if isinstance(op, scf.YieldOp) else op
    if not isinstance(owner, scf.ForOp) and not (isinstance(owner, scf.IfOp) and owner is not op):
        return []
    first = len(op.operands) - len(owner.results)
    return [Handover(op, at, op.operands[at], result) for at, result in enumerate(owner.results, first)]


def carried_values(op: Operation) -> list[list[Value]]:
    """For each result of an `scf.for` or `scf.if`: that result, and all the values that become it."""
    if isinstance(op, scf.ForOp):
        return list(map(list, zip(op.results, op.carried, op.inits, op.body.terminator.operands, strict=True)))
    if isinstance(op, scf.IfOp) and op.else_block is not None:
        yields = op.then_block.terminator, op.else_block.terminator
        return list(map(list, zip(op.results, *(last.operands for last in yields), strict=True)))
    return []
