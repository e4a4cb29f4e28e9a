"""The algebra of layouts: what each lane holds, and how one layout follows from another.

A layout attribute is what the IR says. A `Spread` is what it comes to on one shape, so two layouts are
equivalent exactly if their spreads are equal.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from pyopt.diagnostics import Decline
from pyopt.dialects.xegpu import DistributeLayout, LayoutAttr, SliceAttr
from pyopt.dialects.xegpu.ownership import WHOLE, Axis, axes_of, held_indices, layout_fault, plain_layout

Shape = tuple[int, ...]


class Spread(NamedTuple):
    """How a vector of `shape` lies across the lanes. Make one with `Spread.of`."""

    shape: Shape
    axes: tuple[Axis, ...]

    @staticmethod
    def of(shape: Iterable[int], axes: Iterable[Axis]) -> Spread:
        shape = tuple(shape)
        pairs = zip(shape, axes, strict=True)
        return Spread(shape, tuple(WHOLE if 1 in (size, axis.lanes) else axis for size, axis in pairs))

    @staticmethod
    def replicated(shape: Shape) -> Spread:
        return Spread(shape, (WHOLE,) * len(shape))

    @property
    def fits(self) -> bool:
        return _divides(self.axes, self.shape)

    @property
    def fragment_shape(self) -> Shape:
        return tuple(size // axis.lanes for size, axis in zip(self.shape, self.axes, strict=True))

    def select(self, dims: Iterable[int]) -> Spread:
        """These dimensions only, in this order."""
        dims = tuple(dims)
        return Spread(tuple(self.shape[dim] for dim in dims), tuple(self.axes[dim] for dim in dims))

    def trailing(self, shape: Shape) -> Spread:
        """The spread of a vector of `shape` that is dealt out like the last dimensions of this one."""
        return Spread.of(shape, self.axes[len(self.axes) - len(shape) :])

    def reshaped(self, shape: Shape) -> Spread:
        """The same elements in the same lanes, under a shape that differs only in unit dimensions."""
        axes = (axis for size, axis in zip(self.shape, self.axes, strict=True) if size != 1)
        return Spread(shape, tuple(WHOLE if size == 1 else next(axes) for size in shape))


def _divides(axes: Sequence[Axis], shape: Shape) -> bool:
    return all(size == 1 or size % (axis.lanes * axis.run) == 0 for axis, size in zip(axes, shape, strict=True))


def lane_count(layout: DistributeLayout) -> int:
    return prod(layout.root.lane_layout or ())


def check_layout(layout: DistributeLayout, rank: int, lanes: int) -> None:
    """Raise `Decline` unless the layout can deal a vector of this rank out to this many lanes."""
    if fault := layout_fault(layout):
        raise Decline(f"invalid layout {layout}: {fault}")
    if layout.rank > rank:
        raise Decline(f"invalid layout {layout}: it has rank {layout.rank}, but the vector has rank {rank}")
    if lane_count(layout) != lanes:
        raise Decline(f"the lane count of {layout} is {lane_count(layout)}, but the subgroup has {lanes} lanes")


def fits(layout: DistributeLayout, shape: Shape) -> bool:
    return _divides(axes_of(layout, len(shape)), shape)


def spread_of(layout: DistributeLayout, shape: Shape) -> Spread:
    """Raises `Decline` if the lanes cannot have equal shares."""
    if not fits(layout, shape):
        raise Decline(f"shape {list(shape)} is not divisible among the lanes of {layout}")
    return Spread.of(shape, axes_of(layout, len(shape)))


def equivalent(one: DistributeLayout, other: DistributeLayout, shape: Shape) -> bool:
    """Whether, under both layouts, each lane holds the same elements in the same order."""
    return Spread.of(shape, axes_of(one, len(shape))) == Spread.of(shape, axes_of(other, len(shape)))


def owners(layout: DistributeLayout, shape: Sequence[int]) -> dict[Shape, list[int]]:
    """For the index of each element of a vector, in row-major order, the lanes that hold it.

    Raises `Decline`, with the reason, if the layout cannot deal out that shape.
    """
    check_layout(layout, len(shape), lane_count(layout))
    spread_of(layout, tuple(shape))
    found: dict[Shape, list[int]] = {index: [] for index in product(*map(range, shape))}
    for lane in range(lane_count(layout)):
        for index in product(*held_indices(layout, shape, lane)):
            found[index].append(lane)
    return found


def dropped_dims(layout: DistributeLayout) -> Shape:
    """The dimensions of `layout.root` that are sliced away."""
    kept = layout.kept_dims
    return tuple(dim for dim in range(layout.root.rank) if dim not in kept)


def is_slice_of(part: DistributeLayout, whole: DistributeLayout) -> bool:
    if not isinstance(part, SliceAttr) or part.root is not whole.root:
        return False
    return set(dropped_dims(whole)) <= set(dropped_dims(part))


def sliced(layout: DistributeLayout, dims: Collection[int]) -> DistributeLayout:
    return SliceAttr(layout, tuple(sorted(dims))) if dims else layout


def with_ones(layout: DistributeLayout, dims: Collection[int]) -> DistributeLayout:
    """The layout with new dimensions that have no lanes. `dims` are their places in the result."""
    if not dims:
        return layout
    kept = iter(axes_of(layout))
    return _with_axes(layout, [WHOLE if dim in dims else next(kept) for dim in range(layout.rank + len(dims))])


def padded(layout: DistributeLayout, rank: int) -> DistributeLayout:
    return with_ones(layout, range(rank - layout.rank))


def widened(layout: DistributeLayout, dims: Collection[int]) -> DistributeLayout:
    """A layout whose slice over `dims` is this one."""
    if isinstance(layout, SliceAttr) and set(layout.dims) == set(dims):
        return layout.parent
    return with_ones(layout, dims)


def permuted(layout: DistributeLayout, permutation: Sequence[int]) -> DistributeLayout:
    """Dimension i of the result is dimension `permutation[i]`. Lanes keep their coordinates."""
    axes = axes_of(layout)
    return _with_axes(layout, [axes[dim] for dim in permutation])


def with_last_run(layout: DistributeLayout, run: int) -> DistributeLayout:
    *leading, last = axes_of(layout)
    return _with_axes(layout, [*leading, last._replace(run=run)])


def _with_axes(layout: DistributeLayout, axes: Sequence[Axis]) -> DistributeLayout:
    """`layout` with `axes` for the dimensions that it keeps; those that it drops stay where they are."""
    root, dropped = list(axes), dropped_dims(layout)
    for dim in dropped:
        root.insert(dim, axes_of(layout.root)[dim])
    return sliced(plain_layout(root), dropped)


def unsliced(layout: DistributeLayout) -> LayoutAttr | None:
    """The plain layout that says the same; there is none if lanes share elements."""
    if isinstance(layout, LayoutAttr):
        return layout
    axes = axes_of(layout)
    return plain_layout(axes) if prod(axis.lanes for axis in axes) == lane_count(layout) else None


def replicated(rank: int, lanes: int) -> DistributeLayout:
    """The layout under which every lane holds everything."""
    return sliced(plain_layout([WHOLE] * rank + [Axis(lanes)]), [rank])


def in_blocks(whole: Shape, share: Shape) -> LayoutAttr:
    """The layout that gives each lane one contiguous block of shape `share`, numbering the lanes row-major."""
    return LayoutAttr(lane_layout=tuple(size // part for size, part in zip(whole, share, strict=True)), lane_data=share)


def unit_dims(shape: Shape) -> list[int]:
    return [dim for dim, size in enumerate(shape) if size == 1]


def without_units(shape: Shape) -> Shape:
    return tuple(size for size in shape if size != 1)
