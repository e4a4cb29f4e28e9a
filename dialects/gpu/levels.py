"""The level of a kernel's code: whether it is written for one lane, for a subgroup or for a whole workgroup.

An op that only lanes can run has a true `is_lane_level`, and one that works on a whole tile a true `is_on_tiles`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from math import prod
from typing import Any

from pyopt.decl import FunctionLike
from pyopt.dialects.gpu.ops import GlobalIdOp, SubgroupIdOp, ThreadIdOp, WarpExecuteOnLane0Op
from pyopt.ir import IntegerAttr, Operation

SUBGROUP_SIZE_ATTRIBUTE = "intel_reqd_sub_group_size"
DEFAULT_SUBGROUP_SIZE = 16
ThreadIndex = ThreadIdOp | GlobalIdOp
"""Code on tiles may read these too, to find its subgroup. It gets those of its first lane."""


def subgroup_size_of(root: Operation, ops: Iterable[Operation]) -> int:
    """The number of lanes that a function asks for, or else the first warp op among those that it runs."""
    function = root if isinstance(root, FunctionLike) else root.enclosing(FunctionLike) or root
    if isinstance(required := function.attributes.get(SUBGROUP_SIZE_ATTRIBUTE), IntegerAttr):
        return required.value
    return next((op.warp_size for op in ops if isinstance(op, WarpExecuteOnLane0Op)), DEFAULT_SUBGROUP_SIZE)


def differs_by_lane(op: Operation) -> bool:
    return getattr(op, "is_lane_level", False)


def needs_lanes(op: Operation) -> bool:
    return differs_by_lane(op) and not isinstance(op, ThreadIndex)


def is_on_tiles(op: Operation) -> bool:
    return getattr(op, "is_on_tiles", False)


def is_lane_level(ops: Sequence[Operation]) -> bool:
    """Layouts for lanes say nothing here: mlir-opt leaves stale ones in lane-level code."""
    if any(map(needs_lanes, ops)):
        return True
    return any(isinstance(op, ThreadIndex) for op in ops) and not (any(map(is_on_tiles, ops)) or subgroups_named(ops))


def layouts_in(ops: Iterable[Operation]) -> Iterator[Any]:
    """The XeGPU layouts on these ops and in their results' types. They are told by their `root`, to spare an import."""
    for op in ops:
        in_types = (getattr(result.type, "layout", None) for result in op.results)
        attributes = (*in_types, *op.properties.entries.values(), *op.attributes.entries.values())
        yield from (each for each in attributes if hasattr(getattr(each, "root", None), "sg_layout"))


def subgroups_named(ops: Iterable[Operation]) -> int:
    """The most subgroups that an `sg_layout` deals a tile to; 0 if there is none."""
    return max((max(1, prod(each.root.sg_layout)) for each in layouts_in(ops) if each.root.sg_layout), default=0)


def telling_subgroups_apart(ops: Iterable[Operation]) -> Operation | None:
    """The first op whose result is used, and differs from subgroup to subgroup."""
    return next((op for op in ops if isinstance(op, ThreadIndex | SubgroupIdOp) and op.results[0].uses), None)
