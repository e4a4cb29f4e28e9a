"""What calls compute."""

from __future__ import annotations

from pyopt.dialects.func.base import Call
from pyopt.dialects.func.ops import CallIndirectOp, ConstantOp
from pyopt.interp import Frame, semantics
from pyopt.ir import Operation
from pyopt.validate.sizes import Ties, ties


@semantics(lanes="together")
def call(op: Call, frame: Frame) -> list[object]:
    return frame.call(frame.lookup(op, op.callee), frame.all(op.arguments), at=op)


@ties
def call_ties(op: Call, sizes: Ties) -> None:
    sizes.call(op, sizes.machine.symbols.lookup(op, op.callee), op.arguments)


@semantics(lanes="batched")
def call_indirect(op: CallIndirectOp, frame: Frame) -> list[object]:
    return frame.call(frame.values[op.callee], frame.all(op.arguments), at=op)


@semantics
def constant(op: ConstantOp, frame: Frame) -> Operation:
    return frame.lookup(op, op.value)
