"""The values of scalars, vectors and tensors while a program runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyopt.interp import attempts

Data = NDArray[Any]
Ints = tuple[int, ...]
Index = int | Data
"""One number, or one for each lane."""
MAX_RANK = 32


class Trap(Exception):
    """The program cannot go on, for the reason given. The machine adds the op and its location."""


class UndefinedUse(Trap):
    """A branch, a size or an address depends on an undefined value."""

    def __init__(self, role: str) -> None:
        super().__init__(f"{role} is undefined")


class Unsupported(Trap):
    """The program may be right, but pyopt cannot run it. Any other `Trap` is the program's own fault."""


class Diverged(Exception):
    """A rule needs one value where lanes hold several. The machine then cuts the batch, or runs lane by lane."""

    def __init__(self, reason: str, values: Data | None = None) -> None:
        super().__init__(reason)
        self.values = values


class Array:
    """Elements, and which of them are undefined. The type's `rank` axes come last; any before them are a batch.

    Batch axes broadcast as in NumPy, so a value that all lanes share needs none. `undefined` is None or has the
    shape of `data`. Both may be views of other arrays: write into them only if `is_exclusive`.
    """

    __slots__ = ("__weakref__", "data", "is_exclusive", "rank", "undefined")

    def __init__(self, data: Data, undefined: Data | None = None, rank: int | None = None) -> None:
        self.data = data
        if undefined is not None and undefined.shape != data.shape:
            shape = np.broadcast_shapes(data.shape, undefined.shape)
            self.data, undefined = np.broadcast_to(data, shape), np.broadcast_to(undefined, shape)
        self.undefined = undefined
        self.rank = data.ndim if rank is None else rank
        self.is_exclusive = False

    @staticmethod
    def index(number: Index) -> Array:
        """A scalar of type `index`."""
        if not isinstance(number, int):
            return Array(np.asarray(number, np.int64), None, 0)
        return Array(np.array((number + 2**63) % 2**64 - 2**63, np.int64))

    @staticmethod
    def poison(shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
        """An array with every element undefined. It takes no memory."""
        return Array(np.broadcast_to(np.zeros((), dtype), shape), np.broadcast_to(True, shape))

    @staticmethod
    def join(parts: Sequence[Array], how: Callable[[list[Data]], Data], rank: int | None = None) -> Array:
        """Like `move`, for a function of several arrays, such as `np.concatenate`."""
        has_gaps = any(part.undefined is not None for part in parts)
        undefined = how([part.mask for part in parts]) if has_gaps else None
        return Array(how([part.data for part in parts]), undefined, rank)

    @staticmethod
    def alike(arrays: Sequence[Array]) -> list[Array]:
        """With the same batch axes written out."""
        batch = np.broadcast_shapes(*{array.batch for array in arrays})
        return [array.spread(batch) for array in arrays]

    @property
    def batch(self) -> Ints:
        return self.data.shape[: self.data.ndim - self.rank]

    @property
    def shape(self) -> Ints:
        return self.data.shape[self.data.ndim - self.rank :]

    @property
    def mask(self) -> Data:
        """`undefined`, as an array even if nothing is."""
        return np.broadcast_to(False, self.data.shape) if self.undefined is None else self.undefined

    def move(self, how: Callable[[Data], Data], rank: int | None = None) -> Array:
        """Rearrange the elements and their state alike. Give `rank` if `how` changes the number of batch axes."""
        data = np.asarray(how(self.data), self.data.dtype)
        if rank is None:
            rank = self.rank + data.ndim - self.data.ndim
        if self.undefined is None:
            return Array(data, None, rank)
        undefined = np.asarray(how(self.undefined))
        return Array(data, undefined if has_any(undefined) else None, rank)

    def spread(self, batch: Ints) -> Array:
        """With these batch axes written out."""
        shape = batch + self.shape
        return self if shape == self.data.shape else self.move(lambda data: np.broadcast_to(data, shape), self.rank)

    def with_rank(self, rank: int) -> Array:
        """With axes of size 1 between the batch and the type's own, so that it broadcasts against that rank."""
        shape = self.batch + (1,) * (rank - self.rank) + self.shape
        return self if rank == self.rank else self.move(lambda data: data.reshape(shape))

    def reshaped(self, shape: Sequence[int]) -> Array:
        full = (*self.batch, *shape)
        return self.move(lambda data: data.reshape(full), len(shape))

    def permuted(self, order: Sequence[int]) -> Array:
        lanes = len(self.batch)
        return self.move(lambda data: data.transpose((*range(lanes), *[lanes + dim for dim in order])))

    def repeated(self, shape: Ints) -> Array:
        """Broadcast to that shape in each lane."""
        lined_up = self.with_rank(len(shape))
        return lined_up.move(lambda data: np.broadcast_to(data, lined_up.batch + shape))

    def is_writable(self, batch: Ints) -> bool:
        """Whether each lane of that batch may write into its own part, as it is."""
        is_flat = self.data.flags.c_contiguous and (self.undefined is None or self.undefined.flags.c_contiguous)
        return self.is_exclusive and is_flat and self.batch == batch

    def copy(self) -> Array:
        """An array that may be written into with `put`."""
        copy = Array(np.array(self.data, order="C"), None, self.rank)
        if self.undefined is not None:
            copy.undefined = np.array(self.undefined, order="C")
        return copy

    def put(self, where: Any, source: Array) -> None:
        """Write `source` at a NumPy index, into an array that nothing else refers to."""
        self.data[where] = source.data
        if source.undefined is not None:
            if self.undefined is None:
                self.undefined = np.zeros(self.data.shape, bool)
            self.undefined[where] = source.undefined
        elif self.undefined is not None:
            self.undefined[where] = False

    def share(self) -> Array:
        """Promise that the array will not be written into again."""
        self.is_exclusive = False
        if self.undefined is not None and not has_any(self.undefined):
            self.undefined = None
        return self

    def __repr__(self) -> str:
        return f"<Array {self.data.dtype} {self.shape}, batch {self.batch}>"


class Laned:
    """A value other than an `Array` that can hold something else for each lane."""

    __slots__ = ()

    @property
    def batch(self) -> Ints:
        raise NotImplementedError

    def of_lane(self, batch: Ints, lane: Ints) -> object:
        raise NotImplementedError

    def first(self) -> object:
        """What the first lane along the last axis holds."""
        raise NotImplementedError

    def merged(self, chosen: Data, other: object) -> object | None:
        """Itself where `chosen`, and else the other; None if that takes a `Varying`."""
        return None


class Varying(Laned):
    """An object for each lane, such as memrefs of several buffers, or tensors of several sizes."""

    __slots__ = ("items",)

    def __init__(self, items: NDArray[np.object_]) -> None:
        self.items = items

    @property
    def batch(self) -> Ints:
        return self.items.shape

    def of_lane(self, batch: Ints, lane: Ints) -> object:
        return np.broadcast_to(self.items, batch)[lane]

    def first(self) -> object:
        return self.items.item(0) if self.items.ndim == 1 else Varying(self.items[..., :1])


@lru_cache(maxsize=4096)
def broadcast(*shapes: Ints) -> Ints:
    return np.broadcast_shapes(*shapes)


def lifted(index: Index, rank: int) -> Data:
    """Each lane's number, shaped to broadcast against the data of a value of that rank."""
    data = np.asarray(index)
    return data.reshape(data.shape + (1,) * rank) if data.ndim else data


def batch_of_index(index: Index) -> Ints:
    return () if isinstance(index, int) else index.shape


def at_lane(index: Index, batch: Ints, lane: Ints) -> int:
    return index if isinstance(index, int) else int(np.broadcast_to(index, batch)[lane])


def of_first_lane(index: Index) -> Index:
    """Along the last axis, which keeps a size of 1 if there are others."""
    if isinstance(index, int):
        return index
    return int(index.item(0)) if index.ndim <= 1 else index[..., :1]


def compact(data: Data) -> Data:
    """Without the repeats that broadcasting has made."""
    return data[(*[slice(None if stride else 1) for stride in data.strides], ...)] if 0 in data.strides else data


def has_any(mask: Data) -> bool:
    """`mask.any()`, at no cost for what is broadcast."""
    return bool(compact(mask).any())


def either(*masks: Data | None) -> Data | None:
    """The union of masks, where None stands for an empty one."""
    union = None
    for mask in masks:
        if mask is not None:
            union = mask if union is None else np.asarray(union | mask)
    return union


def format_sizes(sizes: Sequence[int]) -> str:
    return "x".join(map(str, sizes)) or "a scalar"


def check_same_shape(first: Sequence[int], second: Sequence[int], what: str = "the operands") -> None:
    if tuple(first) != tuple(second):
        raise Trap(f"the sizes of {what} disagree: {format_sizes(first)} and {format_sizes(second)}")


def check_static_sizes(shape: Sequence[int], declared: Sequence[int | None]) -> None:
    """That the sizes found at run time are those that a type promises."""
    pairs = zip(shape, declared, strict=False)
    if len(shape) != len(declared) or any(wanted is not None and size != wanted for size, wanted in pairs):
        wanted = "x".join("?" if size is None else str(size) for size in declared) or "a scalar"
        raise Trap(f"the sizes disagree: the value is {format_sizes(shape)}, but its type says {wanted}")


def check_rank(rank: int) -> None:
    if rank > MAX_RANK:
        raise Unsupported(f"values of rank {rank} cannot be run; NumPy's limit is {MAX_RANK}")


def checked_indices(indices: Sequence[Data], shape: Sequence[int], active: Data | None) -> tuple[Data, ...]:
    """Indices that are safe to use. Those of active elements must be in bounds, and any other that is not becomes 0."""
    checked = []
    for dim, (index, size) in enumerate(zip(indices, shape, strict=True)):
        if index.size and not (index.min() >= 0 and index.max() < size if index.ndim else 0 <= int(index) < size):
            outside = np.asarray((index < 0) | (index >= size))
            if (wrong := outside if active is None else np.asarray(outside & active)).any():
                found = np.broadcast_to(index, wrong.shape)[wrong].flat[0]
                raise Trap(f"index {found} is out of bounds for dimension {dim}, of size {size}")
            index = np.where(outside, 0, index)
        checked.append(index)
    return tuple(checked)


def checked_starts(
    starts: Sequence[Index], sizes: Ints, strides: Ints, shape: Ints, active: Data | None
) -> list[Index]:
    """Where a slice starts that must lie in bounds for every active lane. The others get a start that is."""
    checked, lowest, highest = [], [], []
    for start in starts:
        if isinstance(start, int):
            low = high = start
        else:
            counted = start if active is None else of_active(start, active)
            low, high = int(counted.min()), int(counted.max())
            start = low if low == high else start if active is None else start.clip(low, high)
        checked.append(start)
        lowest.append(low)
        highest.append(high)
    for low, high, size, stride, extent in zip(lowest, highest, sizes, strides, shape, strict=True):
        if not (low >= 0 and size > 0 and stride > 0 and high + (size - 1) * stride < extent):
            checked_slices(tuple(lowest), sizes, strides, shape)
            checked_slices(tuple(highest), sizes, strides, shape)
    return checked


def of_active(data: Data, active: Data) -> Data:
    """The numbers of the active lanes, in one row."""
    data, active = np.broadcast_arrays(data, active)
    chosen: Data = data[active]
    return chosen


def checked_slices(offsets: Ints, sizes: Ints, strides: Ints, shape: Ints) -> tuple[Any, ...]:
    """The NumPy index of a slice that must lie in bounds. With a stride of 0 it takes the element only once."""
    slices = []
    for dim, (offset, size, stride, extent) in enumerate(zip(offsets, sizes, strides, shape, strict=True)):
        last = offset + (size - 1) * stride
        if size < 0:
            raise Trap(f"the slice has the negative size {size} in dimension {dim}")
        if size == 0:
            slices.append(slice(0, 0))
        elif not (0 <= offset < extent and 0 <= last < extent):
            reach = f"offset {offset}, size {size}, stride {stride}"
            raise Trap(f"the slice ({reach}) is out of bounds for dimension {dim}, of size {extent}")
        elif stride < 0:
            slices.append(slice(offset, last - 1 if last else None, stride))
        else:
            slices.append(slice(offset, last + 1, stride or 1))
    return (*slices, ...)


def pick(value: object, batch: Ints, lane: Ints) -> object:
    """What one lane of a batch holds."""
    if isinstance(value, Laned) and value.batch:
        return value.of_lane(batch, lane)
    if not isinstance(value, Array):
        return value
    if value.is_exclusive:
        value.share()
    if not value.batch:
        return value
    own = lane[len(batch) - len(value.batch) :]
    where: tuple[Any, ...] = (*[0 if size == 1 else at for at, size in zip(own, value.batch, strict=True)], ...)
    return value.move(lambda data: data[where], value.rank)


def gather(by_lane: dict[Ints, object], batch: Ints) -> object:
    """The converse of `pick`. A lane that is left out holds something that nobody reads."""
    first = next(iter(by_lane.values()))
    if all(value is first for value in by_lane.values()):
        return first
    values = [by_lane.get(lane, first) for lane in np.ndindex(batch)]
    arrays = [value for value in values if isinstance(value, Array)]
    if isinstance(first, Array) and all(array.shape == first.shape for array in arrays):
        return Array.join(arrays, lambda parts: np.stack(parts).reshape(batch + first.shape), first.rank)
    attempts.refuse()
    return Varying(np.fromiter(values, object, len(values)).reshape(batch))


def merge(chosen: Data, first: object, second: object) -> object:
    """Lane by lane, `first` where `chosen` and else `second`."""
    if first is second:
        return first
    if isinstance(first, Array) and isinstance(second, Array) and first.shape == second.shape:
        flags = chosen.reshape(chosen.shape + (1,) * first.rank)
        return Array.join([first, second], lambda sides: np.where(flags, sides[0], sides[1]), first.rank)
    if isinstance(first, Laned) and (both := first.merged(chosen, second)) is not None:
        return both
    attempts.cut_where_it_changes(chosen)
    attempts.refuse()
    batch = np.broadcast_shapes(chosen.shape, batch_of(first), batch_of(second))
    flags = np.broadcast_to(chosen, batch)
    return gather({lane: pick(first if flags[lane] else second, batch, lane) for lane in np.ndindex(batch)}, batch)


def batch_of(value: object) -> Ints:
    return value.batch if isinstance(value, Array | Laned) else ()
