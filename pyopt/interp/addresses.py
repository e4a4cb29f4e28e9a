"""The addresses of buffers, for programs that compare them or compute with them."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable

from pyopt.interp.array import Index, Trap
from pyopt.interp.buffers import Buffer

_PAGE = 4096
_FIRST = 0x7F00 << 32


class Addresses:
    """Those of one run. An allocation gets its address when it is first asked for, with a free page after it."""

    def __init__(self, shift: Callable[[], int] | None = None) -> None:
        self._shift = shift
        self._starts: dict[Buffer, int] = {}
        self._ordered: list[tuple[int, Buffer]] = []
        self._next = _FIRST

    def of(self, buffer: Buffer) -> Index:
        """That of the first element, for each lane."""
        allocation = buffer.allocation
        if allocation not in self._starts:
            self._starts[allocation] = start = self._next + (self._shift() if self._shift else 0)
            self._ordered.append((start, allocation))
            self._next = start + (allocation.data.nbytes // _PAGE + 2) * _PAGE
        return self._starts[allocation] + buffer.byte_offset + buffer.starts * buffer.element_bytes

    def find(self, address: int) -> tuple[Buffer, int]:
        """The allocation that an address lies in, or just at the end of, and the address of its start."""
        position = bisect_right(self._ordered, address, key=lambda entry: entry[0])
        if position:
            start, allocation = self._ordered[position - 1]
            if address <= start + allocation.data.nbytes:
                return allocation, start
        raise Trap(f"the address {address:#x} is in no buffer")
