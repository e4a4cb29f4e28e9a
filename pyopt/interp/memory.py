"""Buffers, and memrefs as strided views of them."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

import numpy as np

from pyopt import ir
from pyopt.interp.array import Array, Data, Ints, Trap, check_same_shape, checked_indices, checked_slices
from pyopt.interp.dtypes import dtype_of
from pyopt.interp.races import Writers


class Buffer:
    """One allocation, as a flat run of elements. An element that is a vector adds its axes after the first."""

    __slots__ = ("data", "is_constant", "is_freed", "is_of_tensor", "is_written", "owner", "undefined", "writers")

    def __init__(self, data: Data, undefined: Data, owner: Buffer | None = None) -> None:
        self.data = data
        self.undefined = undefined
        """Bools; in a buffer that reinterprets the bytes of `owner`, words that hold a bool for each byte."""
        self.owner = owner
        self.is_freed = self.is_written = self.is_constant = self.is_of_tensor = False
        self.writers: tuple[Writers, ...] = ()
        """One for each parallel loop that is running and can reach the buffer."""

    @property
    def allocation(self) -> Buffer:
        return self.owner or self

    def flags(self, undefined: Data | None) -> Data | bool:
        """What to write into `undefined`."""
        if undefined is None or self.owner is None:
            return False if undefined is None else undefined
        return undefined * np.ones(self.undefined.itemsize, bool).view(self.undefined.dtype)[0]  # type: ignore[no-any-return]


def row_major(shape: Ints) -> Ints:
    return tuple(prod(shape[dim + 1 :]) for dim in range(len(shape)))


class MemRef:
    """Element `i` lies at `offset + sum(i * strides)` in the buffer."""

    __slots__ = ("buffer", "offset", "shape", "strides")

    def __init__(self, buffer: Buffer, offset: int, shape: Ints, strides: Ints) -> None:
        self.buffer = buffer
        self.offset = offset
        self.shape = shape
        self.strides = strides

    @staticmethod
    def allocate(type: ir.MemRefType, shape: Ints) -> MemRef:
        """Undefined memory, with the strides and offset that the type fixes."""
        offset, strides, length = MemRef.layout(type, shape)
        element = type.element
        extent = (length, *element.shape) if isinstance(element, ir.VectorType) else (length,)
        buffer = Buffer(np.zeros(extent, dtype_of(ir.element_type(element))), np.ones(extent, bool))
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

    def check_access(self, *, writing: bool = False) -> None:
        allocation = self.buffer.allocation
        if allocation.is_freed:
            raise Trap("the memory is used after its dealloc")
        if writing and allocation.is_constant:
            raise Trap("the memory is constant and cannot be written")
        allocation.is_written |= writing

    def _view(self, flat: Data) -> Data:
        shape = self.shape + flat.shape[1:]
        if 0 in self.shape:
            return np.empty(shape, flat.dtype)
        steps = [stride * (size - 1) for stride, size in zip(self.strides, self.shape, strict=True)]
        self._check_addresses(self.offset + sum(min(s, 0) for s in steps), self.offset + sum(max(s, 0) for s in steps))
        strides = tuple(stride * flat.strides[0] for stride in self.strides) + flat.strides[1:]
        return strided_view(flat[self.offset :], shape, strides)

    def _check_addresses(self, lowest: int, highest: int) -> None:
        if lowest < 0 or highest >= len(self.buffer.data):
            place = lowest if lowest < 0 else highest
            raise Trap(f"element {place} is out of bounds for the buffer, which has {len(self.buffer.data)}")

    def overlaps(self, other: MemRef) -> bool:
        flat = self.buffer.data
        return self.buffer is other.buffer and np.shares_memory(self._view(flat), other._view(flat))

    def has_layout(self, type: ir.Type) -> bool:
        """Whether what the type says of the offset and the strides is true."""
        if not isinstance(type, ir.MemRefType) or (layout := type.strided) is None or 0 in self.shape:
            return True
        strides = zip(self.shape, self.strides, layout.strides, strict=True)
        return layout.offset in (None, self.offset) and all(n == 1 or b in (None, a) for n, a, b in strides)

    def is_same_view(self, other: MemRef) -> bool:
        return all(getattr(self, name) == getattr(other, name) for name in self.__slots__)

    def read(self) -> Array:
        """A copy of all the elements."""
        self.check_access()
        undefined = self._view(self.buffer.undefined)
        return Array(self._view(self.buffer.data).copy(), undefined.astype(bool) if undefined.any() else None)

    def write(self, contents: Array) -> None:
        self.check_access(writing=True)
        check_same_shape(contents.shape, self.shape + self.buffer.data.shape[1:], "the source and the target")
        self._view(self.buffer.data)[...] = contents.data
        for writers in self.buffer.writers if contents.data.size else ():
            writers.claim((self._addresses(np.indices(self.shape, sparse=True), None), ...))
        self._view(self.buffer.undefined)[...] = self.buffer.flags(contents.undefined)

    def _addresses(self, indices: Sequence[Data], active: Data | None) -> Data:
        addresses = np.asarray(self.offset, np.int64)
        for index, stride in zip(checked_indices(indices, self.shape, active), self.strides, strict=True):
            addresses = addresses + index.astype(np.int64, copy=False) * stride
        if active is not None:
            addresses = np.where(active, addresses, 0)
        if not addresses.ndim and active is None:
            self._check_addresses(int(addresses), int(addresses))
        elif addresses.size and (active is None or active.any()):
            self._check_addresses(addresses.min(), addresses.max())
        return np.asarray(addresses)

    def load(self, indices: Sequence[Data], active: Data | None = None, rank: int = 0) -> Array:
        """The elements at `indices`, which broadcast together and with `active`. Inactive ones are zero, and unchecked.

        The last `rank` axes of the indices belong to the result's type, and the others are its batch.
        """
        self.check_access()
        addresses, flat = self._addresses(indices, active), self.buffer.data
        rank += flat.ndim - 1
        if not len(flat):
            return Array(np.zeros(addresses.shape + flat.shape[1:], flat.dtype), None, rank)
        data = np.array(flat[addresses], flat.dtype)
        undefined = np.array(self.buffer.undefined[addresses], bool)
        if active is not None:
            idle = ~np.broadcast_to(active, addresses.shape)
            data[idle], undefined[idle] = 0, False
        return Array(data, undefined if undefined.any() else None, rank)

    def store(self, indices: Sequence[Data], value: Array, active: Data | None = None, *, atomic: bool = False) -> None:
        """The converse of `load`. Of several writes to one element, the last counts. `atomic` ones never race."""
        self.check_access(writing=True)
        addresses, buffer = self._addresses(indices, active), self.buffer
        data, undefined = value.data, value.undefined
        element = buffer.data.shape[1:]
        outer = data.shape[: data.ndim - len(element)]
        if outer != addresses.shape or active is not None:
            outer = np.broadcast_shapes(outer, addresses.shape)
            chosen = np.broadcast_to(True if active is None else active, outer)
            addresses, data = np.broadcast_to(addresses, outer)[chosen], np.broadcast_to(data, outer + element)[chosen]
            undefined = None if undefined is None else np.broadcast_to(undefined, outer + element)[chosen]
        for writers in () if atomic else buffer.writers:
            writers.claim((addresses, ...))
        buffer.data[addresses, ...] = data
        buffer.undefined[addresses, ...] = buffer.flags(undefined)

    def flat_addresses(self, indices: Sequence[Data]) -> tuple[MemRef, Data]:
        """The whole buffer, and the indices into it that these would reach if nothing checked them."""
        addresses = self.offset + sum(index * stride for index, stride in zip(indices, self.strides, strict=True))
        return MemRef(self.buffer, 0, self.buffer.data.shape[:1], (1,)), np.asarray(addresses)

    def subview(self, offsets: Ints, sizes: Ints, steps: Ints) -> MemRef:
        checked_slices(offsets, sizes, steps, self.shape)
        offset = self.offset + sum(at * stride for at, stride in zip(offsets, self.strides, strict=True))
        return MemRef(self.buffer, offset, sizes, tuple(a * b for a, b in zip(steps, self.strides, strict=True)))

    def select_dims(self, dims: Sequence[int]) -> MemRef:
        """Permute the dimensions. Those left out are fixed at index 0."""
        shape, strides = (tuple(values[dim] for dim in dims) for values in (self.shape, self.strides))
        return MemRef(self.buffer, self.offset, shape, strides)


def strided_view(data: Data, shape: Sequence[int], strides: Sequence[int]) -> Data:
    """A view from the first element of `data`, with strides in bytes. The caller has checked the bounds."""
    if data.dtype.kind in "biucO" or data.dtype in (np.float32, np.float64):
        return np.lib.stride_tricks.as_strided(data, shape, strides)
    # The array interface, which `as_strided` uses, cannot name the narrow floats.
    return np.lib.stride_tricks.as_strided(data.view(f"u{data.itemsize}"), shape, strides).view(data.dtype)
