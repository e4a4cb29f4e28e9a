"""What a layout means for lanes, and where the layout of a value is written."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from pyopt.dialects.xegpu.attributes import DistributeLayout, LayoutAttr
from pyopt.dialects.xegpu.block_ops import LoadNdOp
from pyopt.dialects.xegpu.ops import ConvertLayoutOp, DpasOp
from pyopt.dialects.xegpu.scatter_ops import LoadGatherOp
from pyopt.ir import Value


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


def held_indices(layout: DistributeLayout, shape: Sequence[int], lane: int) -> list[list[int]]:
    """For each dimension, the indices that a lane holds, in order. A dimension of size 1 is held by all."""
    pairs = zip(axes_of(layout, len(shape)), shape, strict=True)
    return [[0] if size == 1 else [axis.element(lane, at) for at in range(size // axis.lanes)] for axis, size in pairs]


def swaps_dimensions(load: LoadNdOp) -> bool:
    return load.transpose == (1, 0) and load.descriptor.type.rank == 2


def loaded_layout(load: LoadNdOp, block: LayoutAttr) -> LayoutAttr:
    """The layout of what `load` gives, if the block in memory has the layout `block`."""
    return plain_layout(axes_of(block)[::-1]) if swaps_dimensions(load) and not layout_fault(block) else block


def result_layout_name(position: int) -> str:
    return f"layout_result_{position}"


def written_layout(value: Value) -> DistributeLayout | None:
    """The layout that the op which produces `value` states for it."""
    op = value.producer
    if op is None:
        return None
    own: DistributeLayout | None = None
    if isinstance(op, LoadNdOp):
        block = op.descriptor.type.layout
        own = op.layout if block is None else loaded_layout(op, block)
    elif isinstance(op, LoadGatherOp):
        own = op.layout
    elif isinstance(op, DpasOp):
        own = op.layout_cd
    elif isinstance(op, ConvertLayoutOp):
        own = op.target_layout
    stated = own or op.attributes.get(result_layout_name(value.position))
    return stated if isinstance(stated, DistributeLayout) else None
