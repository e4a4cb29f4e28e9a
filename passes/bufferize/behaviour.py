"""What each op does to its tensors once they are buffers: from its interfaces, or, for a call, from the callee."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pyopt import ir
from pyopt.decl import Effect, Op
from pyopt.ir import Operation, Value

_TENSOR_TYPES = (ir.TensorType, ir.UnrankedTensorType)


def is_tensor(value: Value) -> bool:
    return isinstance(value.type, _TENSOR_TYPES)


def tensor_operands(op: Operation) -> list[int]:
    return [position for position, operand in enumerate(op.operands) if isinstance(operand.type, _TENSOR_TYPES)]


def tensor_results(op: Operation) -> list[Value]:
    return [result for result in op.results if isinstance(result.type, _TENSOR_TYPES)]


class Returned(NamedTuple):
    """Where a result of a function lies."""

    arguments: Sequence[int]
    """Those whose memory it may share."""
    is_argument: bool
    """Whether it is exactly the buffer of the one argument."""
    is_writable: bool
    first_alike: int
    """The first result whose memory it may share."""


class Summary(NamedTuple):
    """What a function does with each argument and result. The entries of those that are not tensors mean nothing."""

    effects: Sequence[Effect]
    results: Sequence[Returned]


class Behaviour:
    """An op that stays on tensors only reads them."""

    def __init__(self, accepts: Callable[[Operation], bool], summary_of: Callable[[Operation], Summary | None]) -> None:
        self._accepts = accepts
        self._accepted: dict[Operation, bool] = {}
        self.summary_of = summary_of

    def bufferizes(self, op: Operation) -> bool:
        if op not in self._accepted:
            self._accepted[op] = self._accepts(op)
        return self._accepted[op]

    def effects_on(self, op: Operation, position: int) -> Effect:
        if not isinstance(op, Op) or not self.bufferizes(op):
            return Effect.READ
        summary = self.summary_of(op)
        return op.effects_on(position) if summary is None else summary.effects[position]

    def aliased_operands(self, op: Operation, result: Value) -> Sequence[int]:
        if not isinstance(op, Op) or not self.bufferizes(op):
            return ()
        summary = self.summary_of(op)
        return op.aliased_operands(result) if summary is None else summary.results[result.position].arguments
