"""Elementwise ops that write more bytes than they read. What only moves data is cheaper above them."""

from __future__ import annotations

from pyopt import ir
from pyopt.dialects import linalg


def _maps_inputs_to_result(op: linalg.StructuredOp) -> bool:
    return len(op.results) == 1 and op.is_parallel and not op.reads(len(op.inputs))


def _whole_inputs(op: linalg.StructuredOp) -> list[ir.Value]:
    """Those that vary with every loop."""
    pairs = zip(op.inputs, op.indexing_maps, strict=False)
    return [input for input, map in pairs if len(map.used_dims) == op.loop_count]


def _width(value: ir.Value) -> int | None:
    element = linalg.operand_element(value.type)
    return element.width if isinstance(element, ir.IntegerType | ir.FloatType) else None


def widens(op: linalg.StructuredOp) -> bool:
    """Whether the inputs that are as large as the result have narrower elements, as in a dequantization."""
    if not _maps_inputs_to_result(op) or (result := _width(op.results[0])) is None:
        return False
    widths = list(map(_width, _whole_inputs(op)))
    return bool(widths) and all(width is not None and width < result for width in widths)


def broadcasts(op: linalg.StructuredOp) -> bool:
    """Whether it reads tensors, none of which is as large as the result."""
    reads_tensor = any(map.used_dims for map in op.indexing_maps[: len(op.inputs)])
    return _maps_inputs_to_result(op) and reads_tensor and not _whole_inputs(op)
