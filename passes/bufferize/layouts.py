"""Choosing the layout of a buffer, and allocating one that has a given layout."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt import ir
from pyopt.decl import Size
from pyopt.dialects import bufferization, memref
from pyopt.dialects.affine import build as affine
from pyopt.dialects.arith.build import index_value
from pyopt.dialects.memref import build as buffers
from pyopt.dialects.memref.build import before_cast
from pyopt.index.affine import Dim
from pyopt.ir import Attribute, Builder, MemRefType, StridedLayout, Type, Value


def plain_type(type: Type, memory_space: Attribute | None = None) -> Type:
    """The buffer type in row-major order that has the shape and the elements of a tensor or buffer type."""
    if isinstance(type, ir.ShapedType):
        return MemRefType(type.shape, type.element, None, memory_space)
    return ir.UnrankedMemRefType(ir.element_type(type), memory_space)


def any_layout_type(type: Type, memory_space: Attribute | None = None) -> Type:
    plain = plain_type(type, memory_space)
    return plain.replaced(layout=StridedLayout((None,) * plain.rank, None)) if isinstance(plain, MemRefType) else plain


def space_of(type: Type) -> Attribute | None:
    return type.memory_space if isinstance(type, MemRefType | ir.UnrankedMemRefType) else None


def common_type(types: Sequence[Type]) -> Type:
    """For buffers of one shape."""
    return types[0] if len(set(types)) == 1 else any_layout_type(types[0], space_of(types[0]))


def has_layout(source: Type, wanted: Type) -> bool:
    """Whether every buffer of the one type is laid out as the other says, given that its sizes fit."""
    if source is wanted or not memref.is_cast_compatible(source, wanted):
        return source is wanted
    if not isinstance(wanted, MemRefType):
        return True
    if not isinstance(source, MemRefType):
        return wanted is any_layout_type(wanted, wanted.memory_space)
    if wanted.layout is None:
        return is_contiguous(source) and source.strided is not None and source.strided.offset == 0
    if source.strided is None or wanted.strided is None:
        return False
    known, asked = ((each.offset, *each.strides) for each in (source.strided, wanted.strided))
    return all(b in (None, a) or size == 1 for a, b, size in zip(known, asked, (0, *source.shape), strict=True))


def is_contiguous(type: MemRefType, dims: Sequence[int] | None = None, *, from_any_stride: bool = False) -> bool:
    """Whether these adjacent dimensions, or all, are known to follow one another in memory without gaps."""
    if type.layout is None or type.strided is None:
        return type.layout is None
    wide = [dim for dim in (range(type.rank) if dims is None else dims) if type.shape[dim] != 1]
    if from_any_stride and len(wide) < 2:
        return True
    expected = type.strided.strides[wide[-1]] if from_any_stride else 1
    for dim in reversed(wide):
        if expected is None or type.strided.strides[dim] != expected:
            return False
        expected = None if (size := type.shape[dim]) is None else expected * size
    return True


def allocate(builder: Builder, type: Type, sizes: Sequence[Size], alignment: int | None = None) -> Value:
    """A new buffer of a ranked type with a strided layout. `sizes` has an entry for each dimension."""
    assert isinstance(type, MemRefType)
    plain = type.replaced(layout=None)
    sizes = [
        index_value(builder, size) if static is None else static for size, static in zip(sizes, type.shape, strict=True)
    ]
    if has_layout(plain, type):
        dynamic = [size for size in sizes if isinstance(size, Value)]
        made = builder.insert(memref.AllocOp(dynamic_sizes=dynamic, alignment=alignment, memref=plain)).memref
        return buffers.cast(builder, made, type)
    assert type.strided is not None
    # The dimensions whose strides are open go outside the span of the others.
    span: Size = 1
    strides: list[Size] = [stride or 0 for stride in type.strided.strides]
    for dim in sorted(range(type.rank), key=lambda dim: (type.strided and type.strided.strides[dim] is None, -dim)):
        if (stride := type.strided.strides[dim]) is None:
            strides[dim], span = index_value(builder, span), affine.multiply(builder, span, sizes[dim])
        else:
            span = affine.apply(builder, Dim(0) + Dim(1) * stride, [span, sizes[dim]])
    offset = type.strided.offset
    total = affine.add(builder, span, offset or 0)
    flat = allocate(builder, plain.with_shape([total if isinstance(total, int) else None]), [total], alignment)
    offsets = [index_value(builder, 0) if offset is None else offset]
    view = memref.ReinterpretCastOp(source=flat, offsets=offsets, sizes=sizes, strides=strides, result=type)
    return builder.insert(view).result


def duplicate(builder: Builder, buffer: Value, type: Type, alignment: int | None = None) -> Value:
    """A new buffer of that type, with the same elements."""
    layout = type.strided if isinstance(type, MemRefType) else None
    if layout is None or any(each is not None and each < 0 for each in (layout.offset, *layout.strides)):
        return builder.insert(bufferization.CloneOp(input=buffer, output=type)).output
    if not isinstance(buffer.type, MemRefType):
        buffer = buffers.cast(builder, buffer, any_layout_type(type, space_of(buffer.type)))
    new = allocate(builder, type, buffers.sizes(builder, buffer), alignment)
    builder.insert(memref.CopyOp(source=buffer, target=before_cast(new)))
    return new
