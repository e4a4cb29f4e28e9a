"""Keeps what an op looked like before a pass, since the pass changes it in place."""

from __future__ import annotations

from pyopt.decl import symbol_name
from pyopt.ir import Operation, clone
from pyopt.review.diff import Difference
from pyopt.review.listing import Listing


class Snapshots:
    def __init__(self) -> None:
        self._latest: tuple[Operation, Listing] | None = None

    def take(self, op: Operation) -> Listing:
        """The op as it is now. It must not have changed since the last call that named it."""
        if self._latest is None or self._latest[0] is not op:
            self._latest = op, Listing(clone(op))
        return self._latest[1]

    def change(self, op: Operation) -> Difference:
        """From the last snapshot of `op` to the op as it is now."""
        before = self.take(op)
        self._latest = None
        return Difference(before, self.take(op))


def describe_target(op: Operation) -> str:
    """Which op a nested pipeline gave to a pass; nothing for the top-level op."""
    if op.parent is None:
        return ""
    name = symbol_name(op)
    return f" on {op.name}" if name is None else f" on @{name}"
