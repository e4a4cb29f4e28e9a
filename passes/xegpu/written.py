"""Where the IR states the layout of a value."""

from __future__ import annotations

from collections.abc import Callable

from pyopt.dialects import xegpu
from pyopt.dialects.xegpu import DistributeLayout, LoadNdOp
from pyopt.ir import Operation, Value, VectorType, types_of
from pyopt.passes.xegpu.descriptors import BlockAccess
from pyopt.passes.xegpu.lanes import WHOLE, Shape, axes_of, lane_count, layout_with, permuted, with_ones

Reader = Callable[[object, Shape], DistributeLayout | None]
"""What an attribute, if it is a layout, says at one level about a tile of that shape."""
_OPERAND_OF = {"layout_a": 0, "layout_b": 1}


def swaps_dimensions(load: LoadNdOp) -> bool:
    return load.transpose == (1, 0) and load.descriptor.type.rank == 2


def is_packed(load: LoadNdOp) -> bool:
    return load.packed and load.descriptor.type.rank == 2


def loaded_layout(load: LoadNdOp, block: DistributeLayout) -> DistributeLayout:
    """The layout of what `load` gives, if the block in memory has the layout `block`."""
    layout = permuted(block, (1, 0)) if swaps_dimensions(load) else block
    if not (is_packed(load) and layout.rank == 2):
        return layout
    # The rows that are packed together stay together.
    (rows, columns), depth = axes_of(layout), load.result.type.shape[-1]
    groups = WHOLE if rows.run % depth else rows._replace(run=rows.run // depth)
    return layout_with([groups, columns, WHOLE], lane_count(layout))


def result_layout_name(position: int) -> str:
    return f"layout_result_{position}"


def written_layout(value: Value, read: Reader) -> DistributeLayout | None:
    """The layout that the op which produces the vector `value` states for it."""
    op = value.producer
    if op is None:
        return None
    assert isinstance(value.type, VectorType)
    shape, own = value.type.shape, None
    if isinstance(op, LoadNdOp):
        tile = op.descriptor.type
        if block := read(tile.layout, tile.static_shape):
            return loaded_layout(op, block)
        if is_packed(op) and op.layout and op.layout.rank == 2 and (flat := read(op.layout, shape[-3:-1])):
            return with_ones(flat, [2])
    if isinstance(op, LoadNdOp | xegpu.LoadGatherOp | xegpu.LoadMatrixOp):
        own = op.layout
    elif isinstance(op, xegpu.DpasOp):
        own = op.layout_cd
    elif isinstance(op, xegpu.ConvertLayoutOp):
        own = op.target_layout
    return read(own, shape) or read(op.attributes.get(result_layout_name(value.position)), shape)


def shape_described_by(op: Operation, name: str) -> Shape | None:
    """That of the vector or block which the layout in the op's attribute `name` is for."""
    stem, _, number = name.rpartition("_")
    values = [*op.results, *op.operands]
    if name in _OPERAND_OF:
        values = op.operands[_OPERAND_OF[name] :]
    elif number.isdecimal() and len(number) < 10:
        values = [*(op.operands if stem == "layout_operand" else op.results)][int(number) :][:1]
    for type in types_of(values):
        if isinstance(type, VectorType | xegpu.TensorDescType):
            return type.static_shape
    return None


def inst_data_of(op: BlockAccess) -> Shape | None:
    """The block that one instruction is to take, as it lies in memory."""
    tile = op.descriptor.type
    for layout in filter(None, (tile.layout, op.layout)):
        if len(sizes := xegpu.kept_entries(layout, layout.root.inst_data)) == tile.rank and min(sizes) > 0:
            return (
                sizes[::-1]
                if layout is not tile.layout and isinstance(op, LoadNdOp) and swaps_dimensions(op)
                else sizes
            )
    return None
