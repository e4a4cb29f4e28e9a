"""What branches and assertions do."""

from __future__ import annotations

from pyopt.decl import Branch, FunctionLike
from pyopt.dialects.cf.ops import AssertOp, BranchOp, CondBranchOp, SwitchOp
from pyopt.interp import Frame, Jump, Trap, restructurer, semantics
from pyopt.ir.base import quote
from pyopt.validate.sizes import Ties, ties


def _jump(op: Branch, position: int, frame: Frame) -> Jump:
    return Jump(op.successors[position], frame.all(op.successor_operands(position)))


@semantics
def branch(op: BranchOp, frame: Frame) -> Jump:
    return _jump(op, 0, frame)


@semantics
def conditional_branch(op: CondBranchOp, frame: Frame) -> Jump:
    return _jump(op, 0 if frame.int(op.condition, "the condition") else 1, frame)


@restructurer
def with_loops(op: BranchOp | CondBranchOp | SwitchOp, function: FunctionLike) -> FunctionLike | None:
    from pyopt.dialects.cf.structure import structured_twin

    return structured_twin(function)


@semantics
def switch(op: SwitchOp, frame: Frame) -> Jump:
    flag, cases = frame.int(op.flag, "the flag"), [case.value for case in op.cases]
    return _jump(op, cases.index(flag) + 1 if flag in cases else 0, frame)


@semantics(lanes="batched")
def assertion(op: AssertOp, frame: Frame) -> None:
    if frame.any(~frame.defined(op.condition, "the condition")):
        raise Trap(f"the assertion failed: {quote(op.message)}")


@ties
def assertion_ties(op: AssertOp, sizes: Ties) -> None:
    sizes.require(bool, sizes.of(op.condition))
