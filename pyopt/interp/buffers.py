"""Allocations. Every read and write passes here, where the loops around it can see it."""

from __future__ import annotations

from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from pyopt.interp.array import Array, Data, Diverged, Index, Ints, Trap, has_any, lifted
from pyopt.interp.attempts import clock, current, refuse
from pyopt.interp.places import Place


class Buffer:
    """One allocation, as a flat run of elements. An element that is a vector adds its axes after the first.

    A buffer with an `owner` shows the bytes of that one as other elements.
    """

    is_freed = is_written = is_constant = is_of_tensor = is_on_stack = False
    is_scratch = False
    """If so, an undefined element is one that an earlier step may have written."""
    starts: Index = 0
    """One that a batch of steps has allocated holds `length` elements for each of them, from here."""
    made_by: Data | None = None
    """The lanes that were active then."""
    tensor_shape: Ints | None = None
    """If it holds a tensor that is updated in place."""

    def __init__(self, data: Data, undefined: Data | None, owner: Buffer | None = None) -> None:
        self.data, self.owner = data, owner
        self.length = len(data)
        self.born: int = next(clock) if owner is None else owner.born
        self.gaps = undefined
        """Which elements are undefined, if any may be. With an owner: words that hold a bool for each byte."""
        self._keeps_gaps = owner is not None
        self._filled = 0

    @property
    def allocation(self) -> Buffer:
        return self.owner or self

    @property
    def undefined(self) -> Data:
        """`gaps`, as an array that stays, so that views of it may be kept."""
        if self.is_scratch:
            refuse()
        self._keeps_gaps = True
        if self.gaps is None:
            self.gaps = np.zeros(self.data.shape, bool)
        return self.gaps

    @property
    def is_plain(self) -> bool:
        """Whether it is a live run of scalars whose arrays no other buffer shares."""
        return self.data.ndim == 1 and not (self._keeps_gaps or self.is_freed)

    @cached_property
    def everywhere(self) -> Place:
        return Place((), (len(self.data),), (1,))

    def reinterpreted(self, start: int, count: int, dtype: np.dtype[Any], pieces: Ints = ()) -> Buffer:
        """Each lane's memory from element `start` on, as `count` elements that may be vectors of the shape `pieces`."""
        own, size = self.element_bytes, dtype.itemsize * prod(pieces)
        if np.any(self.starts * own % size):
            raise Diverged("the memories of the lanes are not a whole number of elements apart")
        span = slice(start, start + int(np.max(self.starts)) + count * size // own)
        data, gaps = self.data[span].reshape(-1).view(dtype), self.undefined[span].reshape(-1)
        if dtype.itemsize != self.data.itemsize:
            gaps = gaps.view(f"u{dtype.itemsize // self.data.itemsize}")
        view = Buffer(data.reshape(-1, *pieces), gaps.reshape(-1, *pieces), self.allocation)
        view.starts, view.length = self.starts * own // size, count
        return view

    @cached_property
    def byte_offset(self) -> int:
        """From the start of the allocation."""
        return int(self.data.ctypes.data - self.allocation.data.ctypes.data)

    @property
    def element_bytes(self) -> int:
        return self.data.itemsize * prod(self.data.shape[1:])

    def name_element(self, address: int) -> str:
        if self.tensor_shape is None:
            return f"the element [{address % self.length}] of the buffer"
        at = np.unravel_index(address % prod(self.tensor_shape), self.tensor_shape)
        return f"the element {list(map(int, at))}"

    def check_access(self, *, writing: bool = False) -> None:
        allocation = self.owner or self
        if allocation.is_freed:
            raise Trap("the memory is used after its dealloc")
        if writing:
            if allocation.is_constant:
                raise Trap("the memory is constant and cannot be written")
            allocation.is_written = True

    def show(self, place: Place, *, is_write: bool) -> None:
        if (watch := current.watch) is not None and self.born < watch.born:
            if (owner := self.owner) is not None and place.size:
                own, unit = self.element_bytes, owner.element_bytes
                if own % unit:  # Watching whole elements of the owner would see clashes where there are none.
                    refuse()
                    return
                place = place.moved(self.byte_offset // unit, own // unit)
            watch.see(self.allocation, place, current.summed, is_write=is_write)

    def read(self, place: Place, *, copy: bool = True, atomic: bool = False) -> Array:
        """Unless `copy`, the next write may change it. `atomic` accesses never race."""
        if not atomic:
            self.show(place, is_write=False)
        found = self.get(place, copy=copy)
        if self.is_scratch and found.undefined is not None:
            counts = True if place.active is None else lifted(place.active, len(place.shape))
            if (found.undefined & counts).any():
                refuse()
        return found

    def write(self, place: Place, values: Array, *, atomic: bool = False) -> None:
        if not atomic:
            self.show(place, is_write=True)
        if self.is_scratch and values.undefined is not None:
            refuse()
        if current.attempt is not None:
            current.attempt.save(self, place)
        self.put(place, values)
        if current.lanes is not None and not atomic:
            current.lanes.check_agreement(self, place, values)

    def get(self, place: Place, *, copy: bool = True) -> Array:
        gaps = None if self.gaps is None else place.get(self.gaps)
        undefined = gaps.astype(bool) if gaps is not None and has_any(gaps) else None
        return Array(place.get(self.data, copy=copy), undefined, place.rank + len(place.shape) + self.data.ndim - 1)

    def put(self, place: Place, values: Array) -> None:
        place.put(self.data, values.data)
        if values.undefined is not None:
            if self.gaps is None:
                self.gaps = np.zeros(self.data.shape, bool)
            word = np.ones(self.gaps.itemsize, bool).view(self.gaps.dtype)[0]
            place.put(self.gaps, values.undefined if self.gaps.dtype == bool else values.undefined * word)
        elif self.gaps is not None:
            place.put(self.gaps, np.zeros((), self.gaps.dtype))
            self._filled += place.size
            if self._filled >= len(self.data) and not self._keeps_gaps:
                self._filled, self.gaps = 0, self.gaps if self.gaps.any() else None
