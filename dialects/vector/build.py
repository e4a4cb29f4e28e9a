"""Emits ops that rearrange a vector, working out their types. Each gives the value itself if nothing would change."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt import ir
from pyopt.dialects.vector.ops import BroadcastOp, ExtractOp, ShapeCastOp, TransposeOp
from pyopt.ir import Builder, Value, VectorType


def type_of(vector: Value) -> VectorType:
    assert isinstance(vector.type, VectorType), f"expected a vector, but got {vector.type}"
    return vector.type


def broadcast(builder: Builder, source: Value, type: VectorType) -> Value:
    return source if source.type is type else builder.insert(BroadcastOp(source=source, result=type)).result


def shape_cast(builder: Builder, source: Value, shape: Sequence[int]) -> Value:
    """A scalar counts as a vector of one element."""
    type = VectorType(tuple(shape), ir.element_type(source.type))
    if source.type is type or not isinstance(source.type, VectorType):
        return broadcast(builder, source, type)
    return builder.insert(ShapeCastOp(source=source, result=type)).result


def only_element(builder: Builder, source: Value) -> Value:
    type = type_of(source)
    return builder.insert(ExtractOp(source=source, position=(0,) * type.rank, result=type.element)).result


def transpose(builder: Builder, source: Value, permutation: Sequence[int]) -> Value:
    if list(permutation) == sorted(permutation):
        return source
    type = type_of(source)
    result = type.with_shape(type.shape[dim] for dim in permutation)
    return builder.insert(TransposeOp(source=source, permutation=tuple(permutation), result=result)).result
