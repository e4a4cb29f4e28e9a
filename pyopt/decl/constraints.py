"""What a field's annotation allows: a class, a union of classes, or `Annotated[Type, Constraint(...)]`."""

from __future__ import annotations

import re
from collections.abc import Callable
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pyopt import ir
from pyopt.ir import Type


class Constraint:
    """A named test on types. If only one type passes, `only` says which, and the syntax can leave it out."""

    def __init__(self, description: str, test: Callable[[Any], bool], only: Type | None = None) -> None:
        self.description = description
        self.test = test
        self.only = only


def exactly(type: Type) -> Constraint:
    return Constraint(str(type), lambda other: other is type, type)


def union_members(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


_CLASS_DESCRIPTIONS = {
    ir.TensorType: "ranked tensor",
    ir.MemRefType: "ranked memref",
    ir.UnrankedMemRefType: "unranked memref",
    ir.ShapedType: "ranked tensor, memref or vector",
    ir.Type: "any type",
    ir.Attribute: "any attribute",
}


def constraint_for(annotation: Any) -> Constraint:
    if get_origin(annotation) is Annotated:
        constraint: Constraint = annotation.__metadata__[-1]
        return constraint
    members = union_members(annotation)
    if len(members) > 1:
        choices = list(map(constraint_for, members))
        description = " or ".join(choice.description for choice in choices)
        if all(isinstance(member, type) for member in members):
            return Constraint(description, lambda type: isinstance(type, members))
        return Constraint(description, lambda type: any(choice.test(type) for choice in choices))
    if annotation is ir.IndexType:
        return exactly(ir.index)
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub("(Type|Attr)$", "", annotation.__name__)).lower()
    description = _CLASS_DESCRIPTIONS.get(annotation) or vars(annotation).get("declared_as") or words
    return Constraint(description, lambda type: isinstance(type, annotation))


def is_signless_integer(type: Type) -> bool:
    return isinstance(type, ir.IntegerType) and not type.signedness


def scalar_vector_or_tensor_of(description: str, test: Callable[[Type], bool]) -> Constraint:
    """The operands of an elementwise op."""
    containers = (ir.VectorType, ir.TensorType, ir.UnrankedTensorType)
    return Constraint(description, lambda type: test(type.element if isinstance(type, containers) else type))


I1Type = Annotated[ir.IntegerType, exactly(ir.i1)]
I32Type = Annotated[ir.IntegerType, exactly(ir.i32)]
SignlessInteger = Annotated[ir.IntegerType, Constraint("signless integer", is_signless_integer)]
AnyTensor = ir.TensorType | ir.UnrankedTensorType
AnyMemRef = ir.MemRefType | ir.UnrankedMemRefType
BoolLike = Annotated[Type, scalar_vector_or_tensor_of("bool-like", lambda type: type is ir.i1)]
FloatLike = Annotated[
    Type, scalar_vector_or_tensor_of("floating-point-like", lambda type: isinstance(type, ir.FloatType))
]
IntegerLike = Annotated[Type, scalar_vector_or_tensor_of("signless-fixed-width-integer-like", is_signless_integer)]
IntegerOrIndexLike = Annotated[
    Type,
    scalar_vector_or_tensor_of("signless-integer-like", lambda type: type is ir.index or is_signless_integer(type)),
]
