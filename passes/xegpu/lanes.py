"""The algebra of layouts: what each lane holds, and how one layout follows from another.

A layout attribute is what the IR says. A `Spread` is what it comes to on one shape, so two layouts are
equivalent exactly if their spreads are equal.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from itertools import product
from math import gcd, prod
from typing import NamedTuple

from pyopt.diagnostics import Decline
from pyopt.dialects.xegpu import DistributeLayout, LayoutAttr, SliceAttr

Shape = tuple[int, ...]


class Axis(NamedTuple):
    """How one dimension is dealt out: runs of `run` elements go round-robin to `lanes` groups of lanes."""

    lanes: int = 1
    run: int = 1
    stride: int = 1
    """How far apart the ids of two lanes are if their coordinates here differ by one."""

    def coordinate(self, lane: int) -> int:
        return lane // self.stride % self.lanes

    def element(self, lane: int, position: int) -> int:
        """The index of the element at `position` in a lane's fragment."""
        return (position // self.run * self.lanes + self.coordinate(lane)) * self.run + position % self.run

    def owner(self, element: int) -> int:
        """The coordinate of the lanes that hold an element."""
        return element // self.run % self.lanes

    def position(self, element: int) -> int:
        """Where its owners hold an element."""
        return element // (self.lanes * self.run) * self.run + element % self.run


WHOLE = Axis()
"""Every lane holds all of the dimension."""


def layout_fault(layout: DistributeLayout) -> str | None:
    """Why a layout that the verifier accepts does not say what each lane holds."""
    root = layout.root
    if root.sg_layout is not None:
        return "it has an sg_layout, so it describes a workgroup"
    if not root.lane_layout:
        return "it has no lane_layout"
    if min(*root.lane_layout, *(root.lane_data or (1,))) < 1:
        return "lane_layout and lane_data must be positive"
    if root.order is not None and sorted(root.order) != list(range(root.rank)):
        return "its order is not a permutation"
    return None


@cache
def axes_of(layout: DistributeLayout, rank: int = 0) -> tuple[Axis, ...]:
    """One axis for each dimension of a layout that has no fault, padded in front to `rank`."""
    root = layout.root
    assert root.lane_layout is not None
    axes, stride = {}, 1
    for dim in root.order or reversed(range(root.rank)):
        axes[dim] = Axis(root.lane_layout[dim], root.lane_data[dim] if root.lane_data else 1, stride)
        stride *= root.lane_layout[dim]
    return (WHOLE,) * (rank - layout.rank) + tuple(axes[dim] for dim in layout.kept_dims)


def plain_layout(axes: Sequence[Axis]) -> LayoutAttr:
    """The layout with these axes, which must account for all lanes. It has an `order` only if it needs one."""
    usual = range(len(axes) - 1, -1, -1)
    spread = [dim for dim in usual if axes[dim].lanes > 1]
    by_speed = sorted(spread, key=lambda dim: axes[dim].stride)
    return LayoutAttr(
        lane_layout=tuple(axis.lanes for axis in axes),
        lane_data=tuple(axis.run for axis in axes),
        order=None if by_speed == spread else (*by_speed, *(dim for dim in usual if dim not in spread)),
    )


def idle_axes(axes: Iterable[Axis], lanes: int) -> list[Axis]:
    """The axes along which lanes hold the same elements."""
    idle, reached = [], 1
    for axis in [*sorted((axis for axis in axes if axis.lanes > 1), key=lambda axis: axis.stride), Axis(stride=lanes)]:
        if axis.stride > reached:
            idle.append(Axis(axis.stride // reached, 1, reached))
        reached = axis.stride * axis.lanes
    return idle


def layout_with(axes: Sequence[Axis], lanes: int) -> DistributeLayout:
    """The layout with these axes. Lanes that they do not account for go to dimensions that are sliced away."""
    idle = idle_axes(axes, lanes)
    return sliced(plain_layout([*axes, *idle]), range(len(axes), len(axes) + len(idle)))


def held_indices(layout: DistributeLayout, shape: Sequence[int], lane: int) -> list[list[int]]:
    """For each dimension, the indices that a lane holds, in order. A dimension of size 1 is held by all."""
    pairs = zip(axes_of(layout, len(shape)), shape, strict=True)
    return [[0] if size == 1 else [axis.element(lane, at) for at in range(size // axis.lanes)] for axis, size in pairs]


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
    def fragment_shape(self) -> Shape:
        return self.per_lane(self.shape)

    @property
    def runs(self) -> Shape:
        """The shape of the largest windows of the vector that lie whole in a fragment."""
        return tuple(size if axis == WHOLE else axis.run for size, axis in zip(self.shape, self.axes, strict=True))

    def per_lane(self, sizes: Shape) -> Shape:
        """What sizes or offsets in the vector come to in a fragment, if they are whole rounds of the deal."""
        return tuple(size // axis.lanes for size, axis in zip(sizes, self.axes, strict=True))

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

    def regrouped(self, shape: Shape) -> Spread | None:
        """The same elements in the same lanes under any other shape, if a spread can say that."""
        axes = [WHOLE] * len(shape)
        for dim, axis in enumerate(self.axes):
            if axis == WHOLE:
                continue
            # In row-major order, runs of this many elements go to one lane.
            length = axis.run * prod(self.shape[dim + 1 :])
            new = next(new for new in range(len(shape)) if prod(shape[new + 1 :]) <= length)
            run, spare = divmod(length, prod(shape[new + 1 :]))
            if spare or shape[new] % (run * axis.lanes) or axes[new] != WHOLE:
                return None
            axes[new] = axis._replace(run=run)
        return Spread(shape, tuple(axes))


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
    pairs = zip(axes_of(layout, len(shape)), shape, strict=True)
    return all(size == 1 or size % (axis.lanes * axis.run) == 0 for axis, size in pairs)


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


def with_idle_lanes_on(layout: DistributeLayout, dims: Collection[int], shape: Shape) -> DistributeLayout:
    """Put lanes that would repeat the work of others on `dims`, which have none, as far as there is room."""
    axes, lanes = list(axes_of(layout)), lane_count(layout)
    for dim in sorted(dims, reverse=True):
        if axes[dim].lanes == 1 and (idle := idle_axes(axes, lanes)):
            axes[dim] = idle[0]._replace(lanes=gcd(idle[0].lanes, shape[dim]))
    return layout if equivalent(layout, spread := layout_with(axes, lanes), shape) else spread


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
    return layout_with([WHOLE] * rank, lanes)


def in_blocks(whole: Shape, share: Shape) -> LayoutAttr:
    """The layout that gives each lane one contiguous block of shape `share`, numbering the lanes row-major."""
    return LayoutAttr(lane_layout=tuple(size // part for size, part in zip(whole, share, strict=True)), lane_data=share)


def unit_dims(shape: Shape) -> list[int]:
    return [dim for dim, size in enumerate(shape) if size == 1]


def without_units(shape: Shape) -> Shape:
    return tuple(size for size in shape if size != 1)
