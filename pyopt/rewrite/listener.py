"""How to follow ops and values while passes rewrite them."""

from __future__ import annotations

from pyopt.ir import Operation, Value


class Listener:
    """Put one in `report.listeners`. Every `Rewriter` of that report tells it of an edit just before making it."""

    def op_replaced(self, old: Operation, new: Operation) -> None:
        """`new` takes over from `old`, which is erased next. There is no such call if no single op does."""

    def value_replaced(self, old: Value, new: Value) -> None:
        """All uses of `old` go to `new`."""

    def op_erased(self, op: Operation) -> None:
        """Also called for each op inside an erased one."""
