"""What calls compute."""

from __future__ import annotations

from pyopt.decl import FunctionLike
from pyopt.dialects.func.base import Call
from pyopt.dialects.func.ops import CallIndirectOp, ConstantOp
from pyopt.interp import Frame, runner, semantics
from pyopt.ir import Operation
from pyopt.validate.sizes import Ties, ties


@semantics(lanes="together")
def call(op: Call, frame: Frame) -> list[object]:
    callee = frame.lookup(op, op.callee)
    if not isinstance(callee, FunctionLike) or (meaning := runner.meaning_of(callee)) is None:
        return frame.call(callee, frame.all(op.arguments), at=op)

    def run(lane: Frame) -> list[object]:
        return meaning(callee, lane, lane.all(op.arguments))

    return frame.each_lane(run) if frame.batch else run(frame)


@ties
def call_ties(op: Call, sizes: Ties) -> None:
    sizes.call(op, sizes.machine.symbols.lookup(op, op.callee), op.arguments)


@semantics(lanes="batched")
def call_indirect(op: CallIndirectOp, frame: Frame) -> list[object]:
    return frame.call(frame.values[op.callee], frame.all(op.arguments), at=op)


@semantics
def constant(op: ConstantOp, frame: Frame) -> Operation:
    return frame.lookup(op, op.value)
