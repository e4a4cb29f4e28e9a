"""Functions that emit memref ops, and that follow a view back to its buffer."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from pyopt import ir
from pyopt.decl import Size
from pyopt.dialects import arith, memref
from pyopt.dialects.memref import layouts
from pyopt.ir import Builder, MemRefType, Type, Value


def _type_of(buffer: Value) -> MemRefType:
    assert isinstance(buffer.type, MemRefType), f"expected a ranked memref, but got {buffer.type}"
    return buffer.type


def known_size(buffer: Value, dim: int) -> Size | None:
    """The size of a dimension, if the type or the op that made the buffer states it."""
    shape = _type_of(buffer).shape
    if (static := shape[dim]) is not None:
        return static
    match origin := buffer.producer:
        case memref.AllocLike():
            return origin.dynamic_sizes[shape[:dim].count(None)]
        case memref.ViewOp():
            return origin.sizes[shape[:dim].count(None)]
        case memref.SubViewOp():
            return origin.sizes[origin.kept_dims[dim]]
        case memref.ReinterpretCastOp():
            return origin.sizes[dim]
        case memref.ExpandShapeOp():
            return origin.output_shape[dim]
    return None


def size(builder: Builder, buffer: Value, dim: int) -> Size:
    """The size of a dimension. It emits a `memref.dim` only if it must."""
    if (known := known_size(buffer, dim)) is not None:
        return known
    position = builder.insert(arith.ConstantOp(value=ir.IntegerAttr(dim, ir.index)))
    return builder.insert(memref.DimOp(source=buffer, index=position.results[0])).result


def sizes(builder: Builder, buffer: Value) -> list[Size]:
    return [size(builder, buffer, dim) for dim in range(_type_of(buffer).rank)]


def subview(
    builder: Builder,
    source: Value,
    offsets: Sequence[Size],
    sizes: Sequence[Size],
    strides: Sequence[Size] | None = None,
    dropped: Collection[int] = (),
) -> Value[MemRefType]:
    """A subview with the layout that follows from its source, without the unit dimensions `dropped`."""
    strides = [1] * len(sizes) if strides is None else strides
    type = layouts.subview_type(_type_of(source), offsets, sizes, strides, dropped)
    view = memref.SubViewOp(source=source, offsets=offsets, sizes=sizes, strides=strides, result=type)
    return builder.insert(view).result


def cast(builder: Builder, buffer: Value, type: Type) -> Value:
    return buffer if buffer.type is type else builder.insert(memref.CastOp(source=buffer, dest=type)).dest


def base_buffer(buffer: Value) -> Value:
    """The value that `buffer` is a view of, through any number of views."""
    seen = {buffer}
    while isinstance(buffer.producer, memref.ViewLikeOp | memref.ExtractStridedMetadataOp):
        buffer = buffer.producer.operands[0]
        if buffer in seen:
            break  # unreachable code may have a cycle
        seen.add(buffer)
    return buffer
