"""Which elements each lane holds. Row L of every table lists row-major positions, in the order of lane L's vector."""

from __future__ import annotations

from math import prod

import numpy as np

from pyopt.dialects import xegpu
from pyopt.interp import Data, Trap
from pyopt.interp.array import Ints, format_sizes
from pyopt.ir import Attribute, Value, VectorType


def block_shares(shape: Ints, lanes: int) -> Data:
    """The fixed order in which the hardware deals out a 1-D or 2-D block."""
    positions, width = np.arange(prod(shape)), shape[-1]
    is_wide = len(shape) == 2 and width > lanes
    if positions.size % lanes or (len(shape) == 2 and (width % lanes if is_wide else lanes % width)):
        raise Trap(f"a block of {format_sizes(shape)} cannot be dealt out to {lanes} lanes")
    if is_wide:
        return positions.reshape(shape[0], lanes, -1).transpose(1, 0, 2).reshape(lanes, -1)
    return positions.reshape(-1, lanes).T


def _written_layout(value: Value) -> Attribute | None:
    match producer := value.producer:
        case None:
            return None
        case xegpu.LoadNdOp():
            own = producer.descriptor.type.layout or producer.layout
        case xegpu.LoadGatherOp() | xegpu.LoadMatrixOp():
            own = producer.layout
        case xegpu.DpasOp():
            own = producer.layout_cd
        case xegpu.ConvertLayoutOp():
            own = producer.target_layout
        case _:
            own = None
    return own or producer.attributes.get(f"layout_result_{value.position}")


def shares_by_layout(value: Value[VectorType], lanes: int) -> Data | None:
    """The fragments of a vector under the layout that is written on its producer, if there is one."""
    layout, load = _written_layout(value), value.producer
    if not isinstance(layout, xegpu.LayoutAttr | xegpu.SliceAttr):
        return None
    positions = np.arange(prod(value.type.shape)).reshape(value.type.shape)
    block = load.descriptor.type if isinstance(load, xegpu.LoadNdOp) and load.transpose == (1, 0) else None
    if block is not None and block.rank == 2 and block.layout is not None:
        # A descriptor's layout describes the block as it lies in memory.
        return _deal(positions.swapaxes(-1, -2), layout, lanes, value.type).swapaxes(-1, -2)
    return _deal(positions, layout, lanes, value.type)


def _deal(positions: Data, layout: xegpu.DistributeLayout, lanes: int, type: VectorType) -> Data:
    shape = positions.shape
    root = layout.root
    counts = root.lane_layout or ()
    runs, order = root.lane_data or (1,) * len(counts), root.order or range(len(counts))[::-1]
    is_sound = sorted(order) == list(range(len(counts))) and min(*counts, *runs, 1, 1) > 0
    if not is_sound or prod(counts) != lanes or layout.rank > len(shape):
        raise Trap(f"{layout} is not a layout of '{type}' over {lanes} lanes")
    slowest_first = list(order)[::-1]
    coordinates = np.unravel_index(np.arange(lanes), [counts[dim] for dim in slowest_first])
    shares = []
    for lane in range(lanes):
        share = positions
        for axis, dim in enumerate(layout.kept_dims, len(shape) - layout.rank):
            if shape[axis] == 1 or counts[dim] == 1:
                continue
            if shape[axis] % (counts[dim] * runs[dim]):
                raise Trap(f"'{type}' does not divide among the lanes of {layout}")
            owners = np.arange(shape[axis]) // runs[dim] % counts[dim]
            share = share.compress(owners == coordinates[slowest_first.index(dim)][lane], axis)
        shares.append(share)
    return np.stack(shares)
