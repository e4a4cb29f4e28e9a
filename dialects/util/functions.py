"""Functions and calls."""

from __future__ import annotations

from pyopt.dialects.func.base import Call, Function, Return


class FuncOp(Function, name="util.func"):
    """Define a function, or declare one that has no body."""


class ReturnOp(Return, name="util.return"):
    """End the function with these results."""

    parents = ("util.func",)


class CallOp(Call, name="util.call"):
    """Call a function by its name."""
