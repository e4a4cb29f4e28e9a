"""Emits tensor ops, working out their types. A `Size` that is a number gives a static dimension."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from pyopt import ir
from pyopt.analysis.sizes import origin_of_size
from pyopt.decl import Size
from pyopt.decl.grouping import Groups, collapsed_shape, groups_of
from pyopt.decl.slices import shape_of
from pyopt.dialects.arith.build import index_value
from pyopt.dialects.tensor.ops import CastOp, DimOp, EmptyOp, YieldOp
from pyopt.dialects.tensor.reshapes import CollapseShapeOp, ExpandShapeOp
from pyopt.dialects.tensor.slices import ExtractSliceOp, InsertSliceOp, PadOp, padded_shape
from pyopt.ir import Attribute, Block, Builder, TensorType, Type, Value

Tensor = Value[TensorType]


def ranked(value: Value[Any]) -> Tensor:
    """For the type checker: a value that is known to be a ranked tensor."""
    assert isinstance(value.type, TensorType), f"expected a ranked tensor, but got {value.type}"
    return value


def merged_shape(first: ir.Shape, second: ir.Shape) -> ir.Shape:
    """Each size that either shape states. The first wins."""
    return tuple(other if size is None else size for size, other in zip(first, second, strict=True))


def before_cast(value: Value[Any]) -> Tensor:
    """The source of a cast that only forgets sizes; any other value itself."""
    cast = value.producer
    if isinstance(cast, CastOp) and isinstance(source := cast.source.type, TensorType):
        type = value.type
        if not isinstance(type, TensorType) or type.with_shape(merged_shape(source.shape, type.shape)) is source:
            return ranked(cast.source)
    return value


def size(builder: Builder, tensor: Value, dim: int) -> Size:
    """A number exactly if the type of `tensor` says so."""
    if (static := ranked(tensor).type.shape[dim]) is not None:
        return static
    origin = origin_of_size(ranked(tensor), dim)
    if not isinstance(origin, tuple):
        return index_value(builder, origin)
    return builder.insert(DimOp(source=origin[0], index=index_value(builder, origin[1]))).result


def sizes(builder: Builder, tensor: Value) -> tuple[Size, ...]:
    return tuple([size(builder, tensor, dim) for dim in range(ranked(tensor).type.rank)])


def empty(builder: Builder, sizes: Sequence[Size], element: Type, encoding: Attribute | None = None) -> Tensor:
    dynamic = [size for size in sizes if not isinstance(size, int)]
    return builder.insert(EmptyOp(dynamic_sizes=dynamic, result=TensorType(shape_of(sizes), element, encoding))).result


def cast(builder: Builder, tensor: Value, type: Type) -> Value:
    """`tensor` itself if it has that type."""
    return tensor if tensor.type is type else builder.insert(CastOp(source=tensor, result=type)).result


def extract_slice(
    builder: Builder,
    source: Value,
    offsets: Sequence[Size],
    sizes: Sequence[Size],
    strides: Sequence[Size] | None = None,
    dropped: Collection[int] = (),
) -> Tensor:
    """The result leaves out the dimensions `dropped`, which have size 1."""
    type = ranked(source).type.with_shape(size for dim, size in enumerate(shape_of(sizes)) if dim not in dropped)
    strides = strides or [1] * len(sizes)
    return builder.insert(
        ExtractSliceOp(source=source, offsets=offsets, sizes=sizes, strides=strides, result=type)
    ).result


def insert_slice(
    builder: Builder,
    source: Value,
    dest: Value,
    offsets: Sequence[Size],
    sizes: Sequence[Size],
    strides: Sequence[Size] | None = None,
) -> Tensor:
    strides = strides or [1] * len(sizes)
    return builder.insert(InsertSliceOp(source=source, dest=dest, offsets=offsets, sizes=sizes, strides=strides)).result


def pad(
    builder: Builder,
    source: Value,
    low: Sequence[Size],
    high: Sequence[Size],
    value: Value,
    shape: ir.Shape | None = None,
    *,
    nofold: bool = False,
) -> Tensor:
    """Give `shape` where the result is known to be more static than the paddings show."""
    type = ranked(source).type
    body = Block([ir.index] * type.rank)
    Builder(body, location=builder.location).insert(YieldOp(value=value))
    result = type.with_shape(padded_shape(type.shape, low, high) if shape is None else shape)
    return builder.insert(PadOp(source=source, low=low, high=high, nofold=nofold, body=body, result=result)).result


def expand_shape(builder: Builder, source: Value, groups: Sequence[Sequence[int]], sizes: Sequence[Size]) -> Tensor:
    type = ranked(source).type.with_shape(shape_of(sizes))
    return builder.insert(
        ExpandShapeOp(src=source, reassociation=_frozen(groups), output_shape=sizes, result=type)
    ).result


def collapse_shape(builder: Builder, source: Value, groups: Sequence[Sequence[int]]) -> Tensor:
    type = ranked(source).type
    result = type.with_shape(collapsed_shape(type.shape, groups))
    return builder.insert(CollapseShapeOp(src=source, reassociation=_frozen(groups), result=result)).result


def expand_runs(builder: Builder, source: Value, lengths: Iterable[int], sizes: Sequence[Size]) -> Value:
    """Dimension i becomes the next `lengths[i]` of `sizes`. Without a split, at most a cast is left."""
    type, groups = ranked(source).type, groups_of(lengths)
    coarse = cast(builder, source, type.with_shape(collapsed_shape(shape_of(sizes), groups)))
    return coarse if len(sizes) == type.rank else expand_shape(builder, coarse, groups, sizes)


def collapse_runs(builder: Builder, source: Value, lengths: Iterable[int]) -> Value:
    """Each run of `lengths[i]` dimensions becomes one; `source` itself if all are that already."""
    groups = groups_of(lengths)
    return source if len(groups) == ranked(source).type.rank else collapse_shape(builder, source, groups)


def _frozen(groups: Sequence[Sequence[int]]) -> Groups:
    return tuple(map(tuple, groups))
