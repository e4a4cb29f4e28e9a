"""The builtin types. In a shape, a stride or an offset, None stands for `?`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import prod
from typing import Any, Literal, Self

from pyopt.diagnostics import Invalid
from pyopt.ir.base import Attribute, Formatter, Type
from pyopt.ir.floats import FLOAT_FORMATS, FloatFormat
from pyopt.limits import MAX_INTEGER_WIDTH

Shape = tuple[int | None, ...]


class IntegerType(Type):
    width: int
    signedness: Literal["", "s", "u"] = ""

    def verify(self) -> None:
        if self.width > MAX_INTEGER_WIDTH:
            raise Invalid(f"integer types are limited to {MAX_INTEGER_WIDTH} bits, but got {self.width}")

    def format(self, show: Formatter) -> str:
        return f"{self.signedness}i{self.width}"


class IndexType(Type):
    @property
    def width(self) -> int:
        return 64

    def format(self, show: Formatter) -> str:
        return "index"


class FloatType(Type):
    name: str

    @cached_property
    def encoding(self) -> FloatFormat:
        return FLOAT_FORMATS[self.name]

    @cached_property
    def width(self) -> int:
        return self.encoding.width

    def format(self, show: Formatter) -> str:
        return self.name


class NoneType(Type):
    def format(self, show: Formatter) -> str:
        return "none"


class ComplexType(Type):
    element: Type

    def verify(self) -> None:
        if not isinstance(self.element, IntegerType | FloatType):
            raise Invalid(f"invalid element type for complex: expected an integer or a float, got {self.element}")

    def format(self, show: Formatter) -> str:
        return f"complex<{show(self.element)}>"


class TupleType(Type):
    members: tuple[Type, ...]

    def format(self, show: Formatter) -> str:
        return f"tuple<{show.all(self.members)}>"


class FunctionType(Type):
    inputs: tuple[Type, ...]
    results: tuple[Type, ...]

    def format(self, show: Formatter) -> str:
        return f"({show.all(self.inputs)}) -> {format_result_types(self.results, show)}"


def format_result_types(types: Sequence[Type], show: Formatter) -> str:
    """What follows `->`: a lone type needs no parentheses."""
    if len(types) == 1 and not isinstance(types[0], FunctionType):
        return show(types[0])
    return f"({show.all(types)})"


def format_size(size: int | None) -> str:
    return "?" if size is None else str(size)


def format_shape(shape: Iterable[int | None]) -> str:
    """Each size followed by `x`, ready for the element type."""
    return "".join([f"{'?' if size is None else size}x" for size in shape])


class ShapedType(Type):
    """A tensor, memref or vector of known rank."""

    shape: Shape
    element: Type

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_static(self) -> bool:
        return None not in self.shape

    @property
    def static_shape(self) -> tuple[int, ...]:
        """The shape of a type that is known to have no `?`."""
        sizes = tuple(size for size in self.shape if size is not None)
        assert len(sizes) == len(self.shape), f"{self} has a dynamic size"
        return sizes

    @property
    def element_count(self) -> int | None:
        return prod(self.static_shape) if self.is_static else None

    def with_shape(self, shape: Iterable[int | None]) -> Self:
        return self.replaced(shape=tuple(shape))

    def with_element(self, element: Type) -> Self:
        return self.replaced(element=element)


class UnrankedType(Type):
    element: Type


class TensorType(ShapedType):
    encoding: Attribute | None = None

    def verify(self) -> None:
        _check_element("tensor", self.element, (MemRefType, UnrankedMemRefType))

    def format(self, show: Formatter) -> str:
        body = format_shape(self.shape) + show(self.element)
        return f"tensor<{body}>" if self.encoding is None else f"tensor<{body}, {show(self.encoding)}>"


class UnrankedTensorType(UnrankedType):
    def verify(self) -> None:
        _check_element("tensor", self.element, MemRefType | UnrankedMemRefType)

    def format(self, show: Formatter) -> str:
        return f"tensor<*x{show(self.element)}>"


class VectorType(ShapedType):
    shape: tuple[int, ...]
    scalable: tuple[int, ...] = ()
    """The positions of the dimensions that are written in brackets."""

    def verify(self) -> None:
        _check_element("vector", self.element, ShapedType | UnrankedMemRefType | ComplexType)
        if not all(self.shape):
            sizes = ", ".join(map(format_size, self.shape))
            raise Invalid(f"vector types must have positive constant sizes but got {sizes}")

    def format(self, show: Formatter) -> str:
        sizes = (f"[{size}]x" if dim in self.scalable else f"{size}x" for dim, size in enumerate(self.shape))
        return f"vector<{''.join(sizes)}{show(self.element)}>"


class MemRefLayout(Attribute):
    """An attribute that maps a memref's indices to places in its buffer."""

    @property
    def rank(self) -> int:
        raise NotImplementedError

    @property
    def is_default(self) -> bool:
        """Whether the layout says nothing, so that the type drops it."""
        return False

    def as_strided(self) -> StridedLayout | None:
        raise NotImplementedError


class StridedLayout(MemRefLayout):
    strides: Shape
    offset: int | None = 0

    @staticmethod
    def row_major(shape: Shape) -> StridedLayout:
        strides: list[int | None] = []
        stride: int | None = 1
        for size in reversed(shape):
            strides.append(stride)
            stride = None if stride is None or size is None else stride * size
        return StridedLayout(tuple(reversed(strides)))

    @property
    def rank(self) -> int:
        return len(self.strides)

    def as_strided(self) -> StridedLayout:
        return self

    def format(self, show: Formatter) -> str:
        offset = "" if self.offset == 0 else f", offset: {format_size(self.offset)}"
        return f"strided<[{', '.join(map(format_size, self.strides))}]{offset}>"


class MemRefType(ShapedType):
    layout: MemRefLayout | None = None
    memory_space: Attribute | None = None

    @classmethod
    def normalize(cls, *parameters: Any) -> tuple[Any, ...]:
        shape, element, layout, memory_space = parameters
        if layout is not None and layout.rank != len(shape):
            raise Invalid(f"memref layout mismatch: the type has rank {len(shape)}, its layout {layout.rank}")
        return shape, element, None if layout is None or layout.is_default else layout, memory_space

    def verify(self) -> None:
        _check_element("memref", self.element, TensorType)

    @cached_property
    def strided(self) -> StridedLayout | None:
        """The strides and offset, however the layout is written; None if it has no such form."""
        return StridedLayout.row_major(self.shape) if self.layout is None else self.layout.as_strided()

    def format(self, show: Formatter) -> str:
        text = format_shape(self.shape) + show(self.element)
        extras = (extra.format_short(show) for extra in (self.layout, self.memory_space) if extra is not None)
        return f"memref<{', '.join([text, *extras])}>"


class UnrankedMemRefType(UnrankedType):
    memory_space: Attribute | None = None

    def verify(self) -> None:
        _check_element("memref", self.element, TensorType)

    def format(self, show: Formatter) -> str:
        space = "" if self.memory_space is None else f", {self.memory_space.format_short(show)}"
        return f"memref<*x{show(self.element)}{space}>"


def _check_element(container: str, element: Type, also_banned: Any) -> None:
    if isinstance(element, (FunctionType, NoneType, TupleType, TensorType, UnrankedTensorType, also_banned)):
        raise Invalid(f"invalid {container} element type: {element}")


class OpaqueType(Type):
    """A type of a dialect that we do not know, kept as written."""

    text: str

    def format(self, show: Formatter) -> str:
        return self.text


def element_type(type: Type) -> Type:
    """The element of a tensor, memref or vector; any other type itself."""
    return type.element if isinstance(type, (ShapedType, UnrankedType)) else type


def with_element_type(type: Type, element: Type) -> Type:
    """The same container with another element; for a scalar, `element` itself."""
    return type.replaced(element=element) if isinstance(type, (ShapedType, UnrankedType)) else element


def shapes_compatible(first: Sequence[int | None], second: Sequence[int | None]) -> bool:
    """Whether the two shapes can be equal at run time."""
    pairs = zip(first, second, strict=False)
    return len(first) == len(second) and all(a is None or b is None or a == b for a, b in pairs)


index = IndexType()
i1, i8, i16, i32, i64 = map(IntegerType, (1, 8, 16, 32, 64))
f16, bf16, f32, f64 = map(FloatType, ("f16", "bf16", "f32", "f64"))
