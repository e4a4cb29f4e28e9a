"""Vector types seen as lists of dimensions, and the constraints and checks that vector ops share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, NamedTuple

from pyopt import ir
from pyopt.decl import Constraint
from pyopt.diagnostics import Invalid
from pyopt.ir import Type, Value, VectorType


class Extent(NamedTuple):
    """One dimension of a vector. A scalable one is `size` times a factor that the hardware chooses."""

    size: int
    is_scalable: bool = False

    def __str__(self) -> str:
        return f"[{self.size}]" if self.is_scalable else str(self.size)


def extents(type: Type) -> list[Extent]:
    """The dimensions of a vector; a scalar has none."""
    if not isinstance(type, VectorType):
        return []
    return [Extent(size, dim in type.scalable) for dim, size in enumerate(type.shape)]


def vector_of(dims: Iterable[Extent], element: Type) -> VectorType:
    listed = list(dims)
    scalable = tuple(dim for dim, extent in enumerate(listed) if extent.is_scalable)
    return VectorType(tuple(extent.size for extent in listed), element, scalable)


def vector_or_scalar(dims: Sequence[Extent], element: Type) -> Type:
    return vector_of(dims, element) if dims else element


def scalar_of(type: Type) -> Type:
    """The element of a vector; any other type itself."""
    return type.element if isinstance(type, VectorType) else type


def bit_width(type: Type) -> int:
    if isinstance(type, ir.ComplexType):
        return 2 * bit_width(type.element)
    return type.width if isinstance(type, ir.IntegerType | ir.IndexType | ir.FloatType) else 64


def _vectors(description: str, test: Callable[[VectorType], bool]) -> Constraint:
    return Constraint(description, lambda type: isinstance(type, VectorType) and test(type))


RankedVector = Annotated[VectorType, _vectors("vector of rank 1 or more", lambda type: type.rank > 0)]
FixedVector = Annotated[VectorType, _vectors("fixed-length vector", lambda type: not type.scalable)]
FloatVector = Annotated[VectorType, _vectors("vector of floats", lambda type: isinstance(type.element, ir.FloatType))]
BoolVector = Annotated[VectorType, _vectors("vector of i1", lambda type: type.element is ir.i1)]
MaskVector = Annotated[
    VectorType, _vectors("vector of i1 of rank 1 or more", lambda type: type.rank > 0 and type.element is ir.i1)
]
IndexVector = Annotated[
    VectorType,
    _vectors(
        "vector of integers or indices of rank 1 or more",
        lambda type: type.rank > 0 and isinstance(type.element, ir.IntegerType | ir.IndexType),
    ),
]


def check_type(what: str, found: Type, expected: Type) -> None:
    if found is not expected:
        raise Invalid(f"expected {what} to have type '{expected}', but it has '{found}'")


def check_count(what: str, found: int, expected: int) -> None:
    if found != expected:
        raise Invalid(f"expected {expected} {what}, but found {found}")


def check_same_element(first: Value, second: Value) -> None:
    if ir.element_type(first.type) is not ir.element_type(second.type):
        raise Invalid(f"expected one element type, but found '{first.type}' and '{second.type}'")
