"""Puts new ops at an insertion point."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from pyopt.diagnostics import NOWHERE, Location
from pyopt.ir.clone import ValueMap, clone
from pyopt.ir.core import Block, Operation, OpT


class Builder:
    """Inserts before `anchor`, or at the end of `block` if there is none. New ops get `location`."""

    def __init__(self, block: Block, anchor: Operation | None = None, location: Location = NOWHERE) -> None:
        self.block = block
        self.anchor = anchor
        self.location = location

    def insert(self, op: OpT) -> OpT:
        if op.location is NOWHERE:
            op.location = self.location
        self.block.insert_before(self.anchor, op)
        return op

    def clone(self, op: OpT, mapping: ValueMap | None = None) -> OpT:
        """Insert a copy of `op` whose operands go through `mapping`, which also learns its results."""
        return self.insert(clone(op, mapping))

    def set_before(self, op: Operation) -> None:
        self.block, self.anchor = op.block, op

    def set_after(self, op: Operation) -> None:
        self.block, self.anchor = op.block, op.next

    def set_at_start(self, block: Block) -> None:
        self.block, self.anchor = block, block.first

    def set_at_end(self, block: Block) -> None:
        self.block, self.anchor = block, None

    @contextmanager
    def _moved(self, block: Block, anchor: Operation | None) -> Iterator[None]:
        saved = self.block, self.anchor
        self.block, self.anchor = block, anchor
        try:
            yield
        finally:
            self.block, self.anchor = saved

    def before(self, op: Operation) -> AbstractContextManager[None]:
        """`with builder.before(op):` inserts there for a while, and then goes back."""
        return self._moved(op.block, op)

    def after(self, op: Operation) -> AbstractContextManager[None]:
        return self._moved(op.block, op.next)

    def at_start(self, block: Block) -> AbstractContextManager[None]:
        return self._moved(block, block.first)

    def at_end(self, block: Block) -> AbstractContextManager[None]:
        return self._moved(block, None)
