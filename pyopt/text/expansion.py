"""Bounds what an alias stands for. Each alias can double the one before, so a short file could fill any memory."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.diagnostics import Invalid
from pyopt.interned import Interned
from pyopt.ir import Attribute
from pyopt.ir.locations import LocationAttr
from pyopt.limits import MAX_ALIAS_GROWTH, MAX_NESTING


class _Extent(NamedTuple):
    size: int
    """Roughly the length of the text."""
    depth: int


class Expansions:
    def __init__(self, input_size: int) -> None:
        self._largest = MAX_ALIAS_GROWTH + 2 * input_size
        self._extents: dict[Interned, _Extent] = {}

    def check(self, attribute: Attribute) -> None:
        size, depth = self._extent(attribute)
        self.check_size(size)
        if depth > MAX_NESTING:
            what = "locations" if isinstance(attribute, LocationAttr) else "aliases"
            raise Invalid(f"nesting is limited to {MAX_NESTING} levels, through {what} too")

    def check_size(self, size: int) -> None:
        if size > self._largest:
            raise Invalid(f"this expands through aliases to too much text; the limit is {self._largest} characters")

    def size_of(self, attribute: Attribute) -> int:
        return self._extent(attribute).size

    def _extent(self, value: Interned) -> _Extent:
        if value not in self._extents:
            size, depth, pending = 4, 0, list(value.parameters)
            while pending:
                part = pending.pop()
                if isinstance(part, Attribute):
                    inner = self._extent(part)
                    size, depth = size + inner.size, max(depth, inner.depth)
                elif isinstance(part, Interned):
                    pending += part.parameters
                elif isinstance(part, tuple):
                    pending += part
                else:
                    size += len(part) if isinstance(part, str | bytes) else 1
            self._extents[value] = _Extent(size, depth + 1)
        return self._extents[value]
