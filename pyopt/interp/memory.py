"""Memrefs, as strided views of buffers. In a batch, each lane may have an offset of its own."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from pyopt import ir
from pyopt.interp import attempts
from pyopt.interp.array import (
    Array,
    Data,
    Diverged,
    Index,
    Ints,
    Laned,
    Trap,
    at_lane,
    broadcast,
    check_same_shape,
    checked_indices,
    checked_starts,
    lifted,
    of_first_lane,
)
from pyopt.interp.buffers import Buffer
from pyopt.interp.dtypes import dtype_of
from pyopt.interp.places import Place, lane_numbers

_LANE_ALIGNMENT = 64
"""In elements, so that any view of one lane's bytes is a view of the next one's too."""


def row_major(shape: Ints) -> Ints:
    return tuple([prod(shape[dim + 1 :]) for dim in range(len(shape))])


class MemRef(Laned):
    """Element `i` lies at `offset + sum(i * strides)` in the buffer."""

    __slots__ = ("buffer", "offset", "shape", "strides")

    def __init__(self, buffer: Buffer, offset: Index, shape: Ints, strides: Ints) -> None:
        self.buffer = buffer
        self.offset = offset
        self.shape = shape
        self.strides = strides

    @staticmethod
    def allocate(type: ir.MemRefType, shape: Ints, batch: Ints = ()) -> MemRef:
        """Undefined memory for each lane, with the strides and offset that the type fixes."""
        offset, strides, length = MemRef.layout(type, shape)
        pitch = -(-length // _LANE_ALIGNMENT) * _LANE_ALIGNMENT if batch and type.element is ir.i8 else length
        element = type.element
        extent = (prod(batch) * pitch, *(element.shape if isinstance(element, ir.VectorType) else ()))
        buffer = Buffer(np.zeros(extent, dtype_of(ir.element_type(element))), np.ones(extent, bool))
        if batch:
            buffer.starts, buffer.length = lane_numbers(batch) * pitch, length
        return MemRef(buffer, offset, shape, strides)

    @staticmethod
    def layout(type: ir.MemRefType, shape: Ints) -> tuple[int, Ints, int]:
        """The offset, the strides and the length of the buffer. A `?` stride steps over all that is laid out so far."""
        fixed = type.strided if type.layout is not None else None
        if fixed is None:
            return 0, row_major(shape), prod(shape)
        span = 1 + sum(abs(stride or 0) * max(size - 1, 0) for stride, size in zip(fixed.strides, shape, strict=True))
        strides = [stride or 0 for stride in fixed.strides]
        for dim in reversed(range(len(shape))):
            if fixed.strides[dim] is None:
                strides[dim], span = span, span * max(shape[dim], 1)
        backward = sum(-stride * max(size - 1, 0) for stride, size in zip(strides, shape, strict=True) if stride < 0)
        offset = backward if fixed.offset is None else fixed.offset
        return offset, tuple(strides), max(offset, 0) + span

    @staticmethod
    def holding(tensor: Array, batch: Ints) -> MemRef:
        """Memory in which each lane can update its tensor. It takes over an exclusive one that fits."""
        if not tensor.is_writable(batch):
            tensor = tensor.spread(batch).copy()
        buffer = Buffer(tensor.data.reshape(-1), None if tensor.undefined is None else tensor.undefined.reshape(-1))
        buffer.tensor_shape = shape = tensor.shape
        return MemRef(buffer, lane_numbers(batch) * prod(shape) if batch else 0, shape, row_major(shape))

    def released(self) -> Array:
        """The converse of `holding`."""
        shape, gaps = self.batch + self.shape, self.buffer.gaps
        tensor = Array(self.buffer.data.reshape(shape), None if gaps is None else gaps.reshape(shape), len(self.shape))
        tensor.is_exclusive = True
        return tensor

    @property
    def batch(self) -> Ints:
        offset, starts = self.offset, self.buffer.starts
        return () if type(offset) is type(starts) is int else broadcast(np.shape(offset), np.shape(starts))

    @property
    def common_offset(self) -> int:
        if np.ptp(offsets := np.asarray(self.offset)):
            raise Diverged("the offset of a memref differs from lane to lane", offsets)
        return int(offsets.item(0))

    def of_lane(self, batch: Ints, lane: Ints) -> MemRef:
        return MemRef(self.buffer, at_lane(self.offset, batch, lane), self.shape, self.strides)

    def first(self) -> MemRef:
        if np.shape(self.buffer.starts)[-1:] not in ((), (1,)):
            attempts.refuse()
        return MemRef(self.buffer, of_first_lane(self.offset), self.shape, self.strides)

    def merged(self, chosen: Data, other: object) -> MemRef | None:
        if not (isinstance(other, MemRef) and self._is_shifted(other)):
            return None
        return MemRef(self.buffer, np.where(chosen, self.offset, other.offset), self.shape, self.strides)

    def _is_shifted(self, other: MemRef) -> bool:
        return self.buffer is other.buffer and (self.shape, self.strides) == (other.shape, other.strides)

    def is_same_view(self, other: MemRef) -> bool:
        return self._is_shifted(other) and bool(np.all(self.offset == other.offset))

    def has_layout(self, type: ir.Type, active: Data | None = None) -> bool:
        """Whether what the type says of the offset and the strides is true."""
        if not isinstance(type, ir.MemRefType) or (layout := type.strided) is None or 0 in self.shape:
            return True
        if layout.offset is not None and np.any((self.offset != layout.offset) & (True if active is None else active)):
            return False
        return all(n == 1 or b in (None, a) for n, a, b in zip(self.shape, self.strides, layout.strides, strict=True))

    def overlaps(self, other: MemRef) -> bool:
        """For any lane. The distance between the two must be the same for all."""
        if self.buffer.allocation is not other.buffer.allocation:
            return False
        if np.ptp(distance := np.asarray(self.offset - other.offset)):
            raise Diverged("the distance between two memrefs differs from lane to lane", distance)
        first = (MemRef(view.buffer, int(np.ravel(view.offset)[0]), view.shape, view.strides) for view in (self, other))
        one, another = (view._own_place(None).get(view.buffer.data) for view in first)
        return np.shares_memory(one, another)

    def check_access(self, *, writing: bool = False) -> None:
        self.buffer.check_access(writing=writing)

    def _own_place(self, active: Data | None) -> Place:
        return self._checked(Place([(self.offset, 1)], self.shape, self.strides, active))

    def _checked(self, place: Place) -> Place:
        """It counts from the start of each lane's own memory."""
        if not place.size:
            return place
        low, high = place.bounds()
        if (low < 0 or high >= self.buffer.length) and place.active is not None:
            starts, active = np.broadcast_arrays(place.starts, place.active)
            starts = np.where(active, starts, starts[active][0] if active.any() else 0)
            place = Place([(starts, 1)], place.shape, place.strides, place.active, place.rank)
            low, high = place.bounds()
        if low < 0 or high >= self.buffer.length:
            at = low if low < 0 else high
            raise Trap(f"element {at} is out of bounds for the buffer, which has {self.buffer.length}")
        return place

    def _of_lanes(self, place: Place) -> Place:
        return place if type(self.buffer.starts) is int else place.moved(self.buffer.starts)

    def read(self, active: Data | None = None, *, copy: bool = True) -> Array:
        """All the elements. Unless `copy`, the next write may change them."""
        self.check_access()
        place = self._of_lanes(self._own_place(active))
        attempts.check_size(place.batch, self.shape)
        return self.buffer.read(place, copy=copy)

    def write(self, contents: Array, active: Data | None = None) -> None:
        self.check_access(writing=True)
        check_same_shape(contents.shape, self.shape + self.buffer.data.shape[1:], "the source and the target")
        self.buffer.write(self._of_lanes(self._own_place(active)), contents)

    def _elements(self, indices: Sequence[Data], active: Data | None, rank: int) -> Place:
        terms = zip(checked_indices(indices, self.shape, active), self.strides, strict=True)
        return self._of_lanes(self._checked(Place([(lifted(self.offset, rank), 1), *terms], (), (), active, rank)))

    def load(
        self, indices: Sequence[Data], active: Data | None = None, rank: int = 0, *, atomic: bool = False
    ) -> Array:
        """The elements at `indices`, which broadcast together and with `active`. Inactive ones are unchecked.

        The last `rank` axes of the indices belong to the result's type, and there the inactive elements are zero.
        """
        self.check_access()
        flat = self.buffer.data
        if active is not None and not active.any():
            return Array(np.zeros(active.shape + flat.shape[1:], flat.dtype), None, rank + flat.ndim - 1)
        found = self.buffer.read(self._elements(indices, active, rank), atomic=atomic)
        if active is None or not rank:
            return found
        flags = active.reshape(active.shape + (1,) * (flat.ndim - 1))
        return found.move(lambda data: np.where(flags, data, np.zeros((), data.dtype)), found.rank)

    def store(self, indices: Sequence[Data], value: Array, active: Data | None = None, *, atomic: bool = False) -> None:
        """The converse of `load`. Of several writes to one element, the last counts. `atomic` accesses never race."""
        self.check_access(writing=True)
        if active is None or active.any():
            place = self._elements(indices, active, value.rank - self.buffer.data.ndim + 1)
            self.buffer.write(place, value, atomic=atomic)

    def _address(self, indices: Sequence[int]) -> int:
        at: Any = self.offset
        for index, size, stride in zip(indices, self.shape, self.strides, strict=False):
            if not 0 <= index < size:
                raise IndexError
            at += index * stride
        if at < 0 or attempts.current.watch is not None or (self.buffer.owner or self.buffer).is_freed:
            raise IndexError
        return at  # type: ignore[no-any-return]

    def load_number(self, *indices: int) -> Any:
        """For `scalars`: it raises `IndexError` where `load` has more to do."""
        at, buffer = self._address(indices), self.buffer
        number = buffer.data.item(at)
        if number != number or (buffer.gaps is not None and buffer.gaps.item(at)):
            raise IndexError
        return -number if type(number) is bool else number

    def store_number(self, number: float, *indices: int) -> None:
        at, buffer = self._address(indices), self.buffer
        if (allocation := buffer.owner or buffer).is_constant:
            raise IndexError
        buffer.data[at], allocation.is_written = number, True
        if buffer.gaps is not None:
            buffer.gaps[at] = False

    def flat_addresses(self, indices: Sequence[Data], rank: int) -> tuple[MemRef, Data]:
        """The whole buffer, and the indices into it that these would reach if nothing checked them."""
        steps = (index * stride for index, stride in zip(indices, self.strides, strict=True))
        return MemRef(self.buffer, 0, (self.buffer.length,), (1,)), np.asarray(sum(steps, lifted(self.offset, rank)))

    def subview(self, offsets: Sequence[Index], sizes: Ints, steps: Ints, active: Data | None = None) -> MemRef:
        offset = self.offset
        for start, stride in zip(checked_starts(offsets, sizes, steps, self.shape, active), self.strides, strict=True):
            offset = offset + start * stride
        return MemRef(self.buffer, offset, sizes, tuple([a * b for a, b in zip(steps, self.strides, strict=True)]))

    def select_dims(self, dims: Sequence[int]) -> MemRef:
        """Permute the dimensions. Those left out are fixed at index 0."""
        shape, strides = (tuple([values[dim] for dim in dims]) for values in (self.shape, self.strides))
        return MemRef(self.buffer, self.offset, shape, strides)
