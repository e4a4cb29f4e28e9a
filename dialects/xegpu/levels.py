"""Whether a function is written for a whole subgroup or for one lane, and how many lanes there are."""

from __future__ import annotations

from pyopt import ir
from pyopt.dialects import gpu
from pyopt.dialects.xegpu.block_ops import LoadNdOp, StoreNdOp
from pyopt.dialects.xegpu.ops import DpasOp
from pyopt.ir import Operation

SUBGROUP_SIZE_ATTRIBUTE = "intel_reqd_sub_group_size"
SUBGROUP_SIZES = (8, 16, 32)
DEFAULT_SUBGROUP_SIZE = 16


def is_lane_level_op(op: Operation) -> bool:
    if isinstance(op, LoadNdOp | StoreNdOp | DpasOp):
        return op.is_lane_level
    return isinstance(
        op, gpu.LaneIdOp | gpu.ThreadIdOp | gpu.ShuffleOp | gpu.SubgroupReduceOp | gpu.WarpExecuteOnLane0Op
    )


def is_lane_level(function: Operation) -> bool:
    """Layouts say nothing here: mlir-opt leaves stale ones in lane-level code."""
    return any(map(is_lane_level_op, function.walk()))


def subgroup_size(function: Operation) -> int:
    """The size that the function asks for, else that of its first warp op. It may not be in `SUBGROUP_SIZES`."""
    required = function.attributes.get(SUBGROUP_SIZE_ATTRIBUTE)
    if isinstance(required, ir.IntegerAttr):
        return required.value
    return next((warp.warp_size for warp in function.walk(gpu.WarpExecuteOnLane0Op)), DEFAULT_SUBGROUP_SIZE)
