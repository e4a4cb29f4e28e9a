"""Where the IR states the layout of a value."""

from __future__ import annotations

from pyopt.dialects.xegpu import ConvertLayoutOp, DistributeLayout, DpasOp, LayoutAttr, LoadGatherOp, LoadNdOp
from pyopt.ir import Value
from pyopt.passes.xegpu.lanes import axes_of, layout_fault, plain_layout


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
