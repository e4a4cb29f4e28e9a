"""Functions that emit memref ops."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from pyopt.analysis.sizes import origin_of_size
from pyopt.decl import Size
from pyopt.dialects import memref
from pyopt.dialects.arith.build import index_value
from pyopt.dialects.memref import layouts
from pyopt.ir import Builder, MemRefType, Type, Value, index


def type_of(buffer: Value) -> MemRefType:
    assert isinstance(buffer.type, MemRefType), f"expected a ranked memref, but got {buffer.type}"
    return buffer.type


def before_cast(buffer: Value) -> Value:
    """The source of a `memref.cast` that only forgets static facts; any other value itself."""
    origin = buffer.producer
    if not isinstance(origin, memref.CastOp):
        return buffer
    source, dest = origin.source.type, origin.dest.type
    if not (isinstance(source, MemRefType) and isinstance(dest, MemRefType) and source.strided and dest.strided):
        return buffer
    pairs = zip(layouts.metadata(source), layouts.metadata(dest), strict=True)
    return origin.source if all(kept in (None, known) for known, kept in pairs) else buffer


def size(builder: Builder, buffer: Value, dim: int) -> Size:
    """The size of a dimension. It emits a `memref.dim` only if it must."""
    origin = origin_of_size(buffer, dim)
    if not isinstance(origin, tuple):
        return origin
    source, dim = origin if isinstance(origin[0].type, MemRefType) else (buffer, dim)
    return builder.insert(memref.DimOp(source=source, index=index_value(builder, dim))).result


def sizes(builder: Builder, buffer: Value) -> list[Size]:
    return [size(builder, buffer, dim) for dim in range(type_of(buffer).rank)]


def strided_metadata(builder: Builder, buffer: Value) -> memref.ExtractStridedMetadataOp:
    type = type_of(buffer)
    base, each = type.replaced(shape=(), layout=None), [index] * type.rank
    return builder.insert(
        memref.ExtractStridedMetadataOp(source=buffer, base_buffer=base, offset=index, sizes=each, strides=each)
    )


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
    type = layouts.subview_type(type_of(source), offsets, sizes, strides, dropped)
    view = memref.SubViewOp(source=source, offsets=offsets, sizes=sizes, strides=strides, result=type)
    return builder.insert(view).result


def reinterpret_cast(
    builder: Builder, source: Value, offset: Size, sizes: Sequence[Size], strides: Sequence[Size], type: MemRefType
) -> Value:
    """Each number is given as `type` has it: static where that is static."""

    def as_typed(given: Sequence[Size], static: Sequence[int | None]) -> list[Size]:
        pairs = zip(given, static, strict=True)
        return [index_value(builder, number) if known is None else known for number, known in pairs]

    layout = layouts.layout_of(type)
    view = memref.ReinterpretCastOp(
        source=source,
        offsets=as_typed([offset], [layout.offset]),
        sizes=as_typed(sizes, type.shape),
        strides=as_typed(strides, layout.strides),
        result=type,
    )
    return builder.insert(view).result


def cast(builder: Builder, buffer: Value, type: Type) -> Value:
    return buffer if buffer.type is type else builder.insert(memref.CastOp(source=buffer, dest=type)).dest
