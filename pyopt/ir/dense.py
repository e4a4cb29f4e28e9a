"""Tensor and vector constants, held as little-endian bytes. A splat holds one element, whatever its shape."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from pyopt.diagnostics import Invalid
from pyopt.ir.attributes import FloatAttr, IntegerAttr, format_integer, wrap_integer
from pyopt.ir.base import Attribute, Formatter, Type, bare_or_quoted
from pyopt.ir.types import ComplexType, FloatType, IndexType, IntegerType, ShapedType, i1

ScalarAttr = IntegerAttr | FloatAttr
ScalarType = IntegerType | IndexType | FloatType

MOST_ELEMENTS_IN_DECIMAL = 100


def scalar_type(element: Type) -> ScalarType:
    """The type of the numbers that make up an element: a complex element has two."""
    scalar = element.element if isinstance(element, ComplexType) else element
    if not isinstance(scalar, ScalarType):
        raise Invalid(f"dense elements must be integers, floats or complex numbers, but got {element}")
    return scalar


def element_size(element: Type) -> int:
    """Bytes per element. Each number is padded to whole bytes."""
    return max(1, (scalar_type(element).width + 7) // 8) * (2 if isinstance(element, ComplexType) else 1)


def pack_bits(bits: Iterable[int], scalar: ScalarType) -> bytes:
    size, span = element_size(scalar), 1 << scalar.width
    return b"".join([(number % span).to_bytes(size, "little") for number in bits])


class DenseElementsAttr(Attribute, large=True):
    type: ShapedType
    data: bytes

    @classmethod
    def normalize(cls, *parameters: Any) -> tuple[Any, ...]:
        type, data = parameters
        size = element_size(type.element)
        if type.element_count == 0:
            return type, b""
        all_equal = data[:size] == data[-size:] and data.startswith(memoryview(data)[size:])
        return type, data[:size] if all_equal else data

    @staticmethod
    def of(type: ShapedType, elements: Iterable[ScalarAttr]) -> DenseElementsAttr:
        """From every element in row-major order, or from one for a splat."""
        bits = (element.bits if isinstance(element, FloatAttr) else element.value for element in elements)
        return DenseElementsAttr(type, pack_bits(bits, scalar_type(type.element)))

    @property
    def is_splat(self) -> bool:
        return len(self.data) == element_size(self.type.element)

    @property
    def splat_value(self) -> ScalarAttr | None:
        """The one integer or float that fills the constant, if there is one."""
        is_real = not isinstance(self.type.element, ComplexType)
        return next(self.stored_values()) if is_real and self.is_splat else None

    def _stored_bits(self) -> Iterator[int]:
        size, data = element_size(scalar_type(self.type.element)), self.data
        return (int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size))

    def stored_values(self) -> Iterator[ScalarAttr]:
        """The numbers in row-major order; just one for a splat."""
        scalar = scalar_type(self.type.element)
        if isinstance(scalar, FloatType):
            return (FloatAttr(bits, scalar) for bits in self._stored_bits())
        return (IntegerAttr(bits, scalar) for bits in self._stored_bits())

    def value_at(self, position: int) -> ScalarAttr:
        """The integer or float at a row-major position."""
        size = element_size(self.type.element)
        start = 0 if self.is_splat else position * size
        scalar = scalar_type(self.type.element)
        bits = int.from_bytes(self.data[start : start + size], "little")
        return FloatAttr(bits, scalar) if isinstance(scalar, FloatType) else IntegerAttr(bits, scalar)

    def format(self, show: Formatter) -> str:
        return format_elements(self, show, MOST_ELEMENTS_IN_DECIMAL)

    def _format_decimal(self) -> str:
        scalar = scalar_type(self.type.element)
        if isinstance(scalar, FloatType):
            texts = list(map(scalar.encoding.format, self._stored_bits()))
        else:
            texts = [format_integer(wrap_integer(bits, scalar), scalar) for bits in self._stored_bits()]
        if isinstance(self.type.element, ComplexType):
            texts = [f"({real},{imaginary})" for real, imaginary in zip(texts[::2], texts[1::2], strict=True)]
        if len(texts) > 1:
            for size in reversed(self.type.static_shape):
                texts = [f"[{', '.join(texts[at : at + size])}]" for at in range(0, len(texts), size)]
        return "".join(texts)


def format_elements(constant: DenseElementsAttr, show: Formatter, most_in_decimal: int) -> str:
    """A constant with more elements than that is written in hex, unless the limit is -1."""
    if constant.is_splat or not 0 <= most_in_decimal < (constant.type.element_count or 0):
        return f"dense<{constant._format_decimal()}> : {show(constant.type)}"
    data = _eight_to_a_byte(constant.data) if constant.type.element is i1 else constant.data
    return f'dense<"0x{data.hex().upper()}"> : {show(constant.type)}'


def _eight_to_a_byte(flags: bytes) -> bytes:
    digits = flags[::-1].translate(bytes.maketrans(b"\0\1", b"01"))
    return int(digits, 2).to_bytes((len(flags) + 7) // 8, "little")


class Resource:
    """A named blob from the end of a file. Constants refer to it before its bytes have been read."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.alignment = 1
        self.data: bytes | None = None


class DenseResourceAttr(Attribute, large=True):
    type: ShapedType
    resource: Resource

    def format(self, show: Formatter) -> str:
        return f"dense_resource<{bare_or_quoted(self.resource.name)}> : {show(self.type)}"
