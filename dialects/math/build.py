"""Helpers that emit arithmetic."""

from __future__ import annotations

from collections.abc import Callable

from pyopt.ir import Builder, Operation, Value


def power(builder: Builder, base: Value, exponent: int, multiply: Callable[..., Operation]) -> Value:
    """By repeated squaring, for a positive exponent. `multiply` makes an op of `lhs` and `rhs`."""
    total = base
    for bit in f"{exponent:b}"[1:]:
        for factor in (total, base)[: 1 + int(bit)]:
            total = builder.insert(multiply(lhs=total, rhs=factor)).results[0]
    return total
