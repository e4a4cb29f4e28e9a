"""Which values may stand for the dimensions and the symbols of an affine map.

A symbol does not change within the enclosing scope, usually a function. A dimension is a symbol, the counter of an
affine loop, or an affine function of dimensions.
"""

from __future__ import annotations

import enum
import math
from collections.abc import Sequence
from typing import Any

from pyopt import ir
from pyopt.decl import (
    Analyzed,
    Effect,
    LoopLike,
    Op,
    Pure,
    Speculatable,
    effects_of,
)
from pyopt.diagnostics import Invalid
from pyopt.index.affine import AffineMap, AffineSet
from pyopt.ir import Operation, Value

_SIZE_QUERIES = ("memref.dim", "tensor.dim")
_SIZED_BY_OPERANDS = ("memref.alloc", "memref.view", "memref.subview", "memref.cast")


class Role(enum.IntEnum):
    """A value can also take each role below its own."""

    NEITHER = 0
    DIMENSION = 1
    SYMBOL = 2


class RestrictsRoles(Analyzed):
    """Not every index value may be one of its dimensions or symbols."""

    def check_roles(self, roles: Roles) -> None:
        raise NotImplementedError

    def verify_with(self, memo: dict[type, Any]) -> None:
        self.check_roles(memo.setdefault(Roles, Roles()))


class AffineLoop(Pure, RestrictsRoles, LoopLike):
    """Its induction variables are dimensions."""


class IndexFunction(Speculatable):
    """Its results are dimensions if its operands are."""


def _is_scope(op: Operation | None) -> bool:
    return op is not None and (op.is_isolated or not isinstance(op, Op) or op.name == "gpu.launch")


def _is_top_level(value: Value) -> bool:
    return (value.producer is None or value.producer.parent is not None) and _is_scope(value.block.parent_op)


class Roles:
    """Works out the role of values. It remembers them, so it is good only while the IR stays as it is."""

    def __init__(self, patience: float = math.inf) -> None:
        """After tracing `patience` values, it takes any other that it would have to trace for a dimension."""
        self._patience = patience
        self._known: dict[Value, Role] = {}

    def of(self, value: Value) -> Role:
        known, pending = self._known, [(value, False)]
        while pending:
            current, has_inputs = pending.pop()
            if has_inputs:
                known[current] = self._from_inputs(current)
            elif current not in known:
                role = self._without_inputs(current)
                if role is None and len(known) >= self._patience:
                    role = Role.DIMENSION
                known[current] = Role.NEITHER if role is None else role  # this also ends a cycle
                if role is None and current.producer is not None:
                    pending.append((current, True))
                    pending += [(operand, False) for operand in current.producer.operands]
        return known[value]

    @staticmethod
    def _without_inputs(value: Value) -> Role | None:
        producer = value.producer
        if value.type is not ir.index:
            return Role.NEITHER
        if _is_top_level(value):
            return Role.SYMBOL
        if producer is None:
            loop = value.block.parent_op
            return Role.DIMENSION if isinstance(loop, AffineLoop) and value in loop.induction_vars else Role.NEITHER
        if producer.name in _SIZE_QUERIES and producer.operands:
            source = producer.operands[0]
            is_fixed = _is_top_level(source) or (source.producer and source.producer.name in _SIZED_BY_OPERANDS)
            return Role.SYMBOL if is_fixed else Role.NEITHER
        return None if effects_of(producer) is Effect.NONE else Role.NEITHER

    def _from_inputs(self, value: Value) -> Role:
        assert value.producer is not None
        role = min((self._known[operand] for operand in value.producer.operands), default=Role.SYMBOL)
        return role if role is Role.SYMBOL or isinstance(value.producer, IndexFunction) else Role.NEITHER

    def check(self, operands: Sequence[Value], dim_count: int) -> None:
        for position, operand in enumerate(operands):
            needed = Role.DIMENSION if position < dim_count else Role.SYMBOL
            if self.of(operand) < needed:
                raise Invalid(f"map operand #{position} cannot be used as a {needed.name.lower()}: {_NEEDS[needed]}")


_NEEDS = {
    Role.DIMENSION: "expected a symbol, the counter of an affine loop, or an affine function of those",
    Role.SYMBOL: "expected a value from the top level of the function, or a pure function of such values",
}


def check_operand_count(function: AffineMap | AffineSet, operands: Sequence[Value]) -> None:
    if (expected := function.dim_count + function.symbol_count) != len(operands):
        raise Invalid(
            f"expected {expected} operands for the dimensions and symbols of {function}, but has {len(operands)}"
        )
