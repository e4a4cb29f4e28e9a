"""Where in a flat run of elements each lane reads or writes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from math import prod

import numpy as np

from pyopt.interp.array import Array, Data, Index, Ints, broadcast, lifted


def strided_view(data: Data, shape: Sequence[int], strides: Sequence[int], start: int = 0) -> Data:
    """A view from `start` in the first axis of `data`, with strides in bytes. The caller has checked the bounds."""
    kind = data.dtype.kind
    if kind != "O" and data.dtype.isbuiltin != 1:  # Neither way below can name the narrow floats.
        return strided_view(data.view(f"u{data.itemsize}"), shape, strides, start).view(data.dtype)
    if kind != "O" and data.flags.c_contiguous and data.ndim and min(strides, default=0) >= 0:
        try:
            return np.ndarray(shape, data.dtype, data.data, start * data.strides[0], strides)
        except ValueError:  # `data` is only the corner of what the view covers.
            pass
    return np.lib.stride_tricks.as_strided(data[start:] if start else data, shape, strides)


def tells_apart(steps: Iterable[tuple[int, int]]) -> bool:
    """Whether a sum of `factor * counter`, given each factor and count, fixes every counter, as digits are fixed."""
    reach = 0
    for factor, count in sorted((abs(factor), count) for factor, count in steps if count > 1):
        if factor <= reach:
            return False
        reach += factor * (count - 1)
    return True


def lane_numbers(batch: Ints) -> Data:
    return np.arange(prod(batch)).reshape(batch)


@lru_cache(maxsize=64)
def iota(shape: Ints) -> tuple[Data, ...]:
    """For each axis, the index along it. They are shared, so nothing may write into them."""
    return tuple(np.indices(shape, np.int64, sparse=True))


def _slopes(term: Data) -> tuple[int, list[int]] | None:
    """The same few small indices come at each step of a loop."""
    return _find_slopes(term) if term.size > 1024 else _known_slopes(term.tobytes(), term.shape)


@lru_cache(maxsize=2048)
def _known_slopes(numbers: bytes, shape: Ints) -> tuple[int, list[int]] | None:
    return _find_slopes(np.frombuffer(numbers, np.int64).reshape(shape))


def _find_slopes(term: Data) -> tuple[int, list[int]] | None:
    """The first element, and the step along each axis, if those give all elements."""
    first, slopes, span, expected = term.item(0), [0] * term.ndim, 1, None
    for axis in range(term.ndim - 1, -1, -1):
        if (size := term.shape[axis]) > 1:
            slopes[axis] = term.item(span) - first
            line = np.arange(size) * slopes[axis]
            expected = line + first if expected is None else np.add.outer(line, expected)
            span *= size
    is_linear = expected is None or (expected.item(-1) == term.item(-1) and (expected.ravel() == term.ravel()).all())
    return (first, slopes) if is_linear else None


class Place:
    """For each lane a window of some `shape` and `strides`, which starts at a sum of `index * stride` terms.

    The last `rank` axes of the indices are no lanes: they list the elements of one. `active` has the same axes, and
    says which windows count; all must be in bounds. Where the starts are evenly spaced, as in most loops, the whole
    batch is one strided view, and they are never listed.
    """

    def __init__(
        self,
        terms: Iterable[tuple[Index, int]],
        shape: Ints = (),
        strides: Ints = (),
        active: Data | None = None,
        rank: int = 0,
    ) -> None:
        self.shape, self.strides, self.active, self.rank = shape, strides, active, rank
        self._base = 0
        self._terms: list[tuple[Data, int]] = []
        for index, stride in terms:
            if isinstance(index, int) or not index.ndim:
                self._base += int(index) * stride
            else:
                self._terms.append((index.astype(np.int64, copy=False), stride))
        self.outer = broadcast(*[index.shape for index, _ in self._terms])
        """The shape of the starts."""
        self._start = self._base
        self._slopes = self._add_slopes()
        self.size = prod(self.outer + shape)

    def _add_slopes(self) -> Ints | None:
        if not self._terms:
            return ()
        total, first = [0] * len(self.outer), self._base
        for index, stride in self._terms:
            if not index.size or (found := _slopes(index)) is None:
                return None
            first += found[0] * stride
            for axis, slope in enumerate(found[1], len(total) - index.ndim):
                total[axis] += slope * stride
        lanes = len(total) - self.rank
        self.outer = tuple([size if total[axis] or axis >= lanes else 1 for axis, size in enumerate(self.outer)])
        self._start = first
        return tuple(total)

    @cached_property
    def starts(self) -> Data:
        if self._slopes is None:
            return np.asarray(sum(index * stride for index, stride in self._terms) + self._base)
        axes = iota(self.outer)
        return np.asarray(sum(axis * slope for axis, slope in zip(axes, self._slopes, strict=True)) + self._start)

    @cached_property
    def key(self) -> object:
        """Equal for equal places."""
        starts = self.starts.tobytes() if self._slopes is None else (self._start, self._slopes)
        active = None if self.active is None else (self.active.shape, self.active.tobytes())
        return starts, self.outer, self.rank, self.shape, self.strides, active

    @property
    def weight(self) -> int:
        """About how many bytes it takes to keep."""
        listed = self.starts.nbytes * 2 if self._slopes is None else 0
        flags = 0 if self.active is None else 2 * self.active.size
        return 1000 + listed + flags + sum(index.nbytes for index, _ in self._terms)

    @property
    def batch(self) -> Ints:
        return self.outer[: max(len(self.outer) - self.rank, 0)]

    @cached_property
    def has_no_repeats(self) -> bool:
        """Whether it is plain to see that no element is in it twice."""
        slopes = self._slopes
        return slopes is not None and tells_apart(zip(slopes + self.strides, self.outer + self.shape, strict=True))

    def bounds(self) -> tuple[int, int]:
        """The lowest and the highest element, of a place that has any."""
        if self._slopes is None:
            low, high = _reach(self.shape, self.strides)
            return int(self.starts.min()) + low, int(self.starts.max()) + high
        low, high = _reach(self.outer + self.shape, self._slopes + self.strides)
        return self._start + low, self._start + high

    def only(self, active: Data) -> Place:
        """Single elements of it, given a flag for each of those that `get` gives."""
        steps = iota(self.shape)
        starts = self.starts.reshape(self.starts.shape + (1,) * len(self.shape))
        terms = [(starts, 1), *zip(steps, self.strides, strict=True)]
        return Place(terms, active=active, rank=self.rank + len(self.shape))

    def moved(self, start: Index, scale: int = 1) -> Place:
        """The same elements, where the first is `start` further on and each is `scale` long."""
        terms: list[tuple[Index, int]] = [(lifted(start, self.rank), 1), (self._base, scale)]
        terms += [(index, stride * scale) for index, stride in self._terms]
        shape, strides = self.shape, tuple(stride * scale for stride in self.strides)
        if scale > 1:
            shape, strides = (*shape, scale), (*strides, 1)
        return Place(terms, shape, strides, self.active, self.rank)

    def _windows(self, flat: Data) -> tuple[Data, int]:
        """Every window that fits, and the start of the first."""
        low, high = _reach(self.shape, self.strides)
        return _view(flat, -low, (len(flat) - high + low, *self.shape), (1, *self.strides)), -low

    def get(self, flat: Data, *, copy: bool = False) -> Data:
        """Unless `copy`, it may be a view. The elements of `flat` may have axes of their own."""
        if not self.size:
            return np.empty(self.outer + self.shape + flat.shape[1:], flat.dtype)
        if self._slopes is not None:
            view = _view(flat, self._start, self.outer + self.shape, self._slopes + self.strides)
            return view.copy() if copy else view
        if not self.shape:
            return flat.take(self.starts, 0)
        windows, first = self._windows(flat)
        picked: Data = windows[self.starts - first]
        return picked

    def put(self, flat: Data, values: Data) -> None:
        """Of several writes to one element, the last counts."""
        if not self.size:
            return
        inner, active = self.shape + flat.shape[1:], self.active
        outer = broadcast(
            self.outer, values.shape[: max(values.ndim - len(inner), 0)], () if active is None else active.shape
        )
        if prod(outer) == prod(self.outer) and self.has_no_repeats:
            view = self.get(flat)[(np.newaxis,) * (len(outer) - len(self.outer)) + (...,)]
            np.copyto(
                view, values, "unsafe", True if active is None else active.reshape(active.shape + (1,) * len(inner))
            )
            return
        windows, first = self._windows(flat)
        starts, values = np.broadcast_to(self.starts - first, outer), np.broadcast_to(values, outer + inner)
        if active is not None:
            chosen = np.broadcast_to(active, outer)
            starts, values = starts[chosen], values[chosen]
        windows[starts, ...] = values


def _reach(shape: Ints, strides: Ints) -> tuple[int, int]:
    low = high = 0
    for size, stride in zip(shape, strides, strict=True):
        if stride < 0:
            low += stride * (size - 1)
        else:
            high += stride * (size - 1)
    return low, high


def _view(flat: Data, start: int, shape: Ints, strides: Ints) -> Data:
    unit = flat.strides[0]
    return strided_view(
        flat, shape + flat.shape[1:], [stride * unit for stride in strides] + [*flat.strides[1:]], start
    )


def elements(array: Array, indices: Sequence[Data], rank: int) -> Array:
    """Those of each lane's tensor, at indices that are in bounds and whose last `rank` axes are no lanes.

    It may be a view.
    """
    lanes = [lifted(lane, rank) for lane in iota(array.batch)]

    def take(data: Data) -> Data:
        if min(data.strides, default=0) < 0 or any(stride % data.itemsize for stride in data.strides):
            data = np.ascontiguousarray(data)
        units = tuple([stride // data.itemsize for stride in data.strides])
        place = Place(zip((*lanes, *indices), units, strict=True), rank=rank)
        if data.flags.c_contiguous:
            return place.get(data.reshape(-1))
        return place.get(strided_view(data, (_reach(data.shape, units)[1] + 1,), (data.itemsize,)))

    return array.move(take, rank)
