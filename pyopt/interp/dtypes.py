"""How the elements of each type are stored, and how numbers become such elements.

An `i1` is a bool. Other integers are sign-extended (zero-extended for the `ui` types) into the smallest NumPy type
that holds them; beyond 64 bits they are Python integers.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from pyopt import ir
from pyopt.interp import rounding
from pyopt.interp.array import Array, Data, Unsupported
from pyopt.ir.dense import element_size

_NUMPY_FLOATS = {"f16": np.float16, "f32": np.float32, "tf32": np.float32, "f64": np.float64}
_TF32_SPARE_BITS = 13


@cache
def dtype_of(element: ir.Type) -> np.dtype[Any]:
    if isinstance(element, ir.IntegerType | ir.IndexType):
        if element.width == 1:
            return np.dtype(bool)
        return _integer_dtype(element.width, "u" if _is_unsigned(element) else "i")
    if isinstance(element, ir.FloatType) and element.name in _NUMPY_FLOATS:
        return np.dtype(_NUMPY_FLOATS[element.name])
    if isinstance(element, ir.FloatType) and element.width <= 16:
        import ml_dtypes  # Slow to import, and few programs need it.

        name = "bfloat16" if element is ir.bf16 else f"float{element.name[1]}_{element.name[2:].lower()}"
        narrow: np.dtype[Any] = np.dtype(getattr(ml_dtypes, name))
        return narrow
    if isinstance(element, ir.ComplexType) and element.element in (ir.f32, ir.f64):
        return np.dtype(np.complex64 if element.element is ir.f32 else np.complex128)
    raise Unsupported(f"elements of type '{element}' cannot be run")


def _integer_dtype(width: int, kind: str) -> np.dtype[Any]:
    size = next((size for size in (1, 2, 4, 8) if width <= 8 * size), None)
    return np.dtype(object if size is None else f"{kind}{size}")


def _is_unsigned(element: ir.Type) -> bool:
    return isinstance(element, ir.IntegerType) and element.signedness == "u"


def width_of(element: ir.Type) -> int:
    if not isinstance(element, ir.IntegerType | ir.IndexType | ir.FloatType):
        raise Unsupported(f"expected integers or floats, but got '{element}'")
    return element.width


def epsilon(element: ir.FloatType) -> float:
    """The distance from 1 to the next number of the type."""
    return 2.0**-element.encoding.fraction_bits


@cache
def largest(element: ir.FloatType) -> float:
    """The largest finite number of the type."""
    encoding = element.encoding
    top = (1 << encoding.exponent_bits + encoding.fraction_bits) - 1
    below_specials = {"ieee": 1 << encoding.fraction_bits, "nan is all ones": 1}.get(encoding.specials, 0)
    return encoding.decode(top - below_specials)


def smallest_normal(element: ir.FloatType) -> float:
    return 2.0 ** (1 - element.encoding.bias)


def signed(data: Data, element: ir.Type) -> Data:
    """The elements as numbers to compute with: a true `i1` is -1, and narrow floats are widened."""
    if isinstance(element, ir.FloatType):
        return data.astype(np.float32) if data.dtype.itemsize < 4 else data
    if data.dtype.kind == "b":
        return np.asarray(-data.astype(np.int8))
    return cast(data, ir.IntegerType(width_of(element))) if _is_unsigned(element) else data


def unsigned(data: Data, element: ir.Type) -> Data:
    """The bits of integers, read as numbers that are not negative."""
    width = width_of(element)
    dtype = _integer_dtype(width, "u")
    data = data.astype(dtype)
    return data if width == 8 * dtype.itemsize else np.asarray(data & ((1 << width) - 1), dtype)


def cast(numbers: Any, element: ir.Type) -> Data:
    """Numbers as elements of a type: wrapped to its width, or rounded once to the nearest."""
    dtype = dtype_of(element)
    data = np.asarray(numbers, object) if type(numbers) is int else np.asarray(numbers)
    if isinstance(element, ir.IntegerType | ir.IndexType):
        return _wrap(data, element, dtype)
    if isinstance(element, ir.FloatType) and data.dtype.kind in "iuO":
        data = rounding.integers_as_doubles(data, odd=element.width < 64)
    if isinstance(element, ir.FloatType) and element.width < 32:
        return data if data.dtype == dtype and element.width <= 16 else _round_narrow(data, element, dtype)
    return data.astype(dtype, copy=False)


def converted(array: Array, source: ir.Type, target: ir.Type) -> Array:
    """The same numbers in another type, for an op that leaves it to the type whether integers have a sign."""
    numbers = unsigned(array.data, source) if _is_unsigned(source) else signed(array.data, source)
    return Array(cast(numbers, target), array.undefined, array.rank)


def is_native(element: ir.Type) -> bool:
    """Whether NumPy's arithmetic on the stored elements is already that of the type."""
    return element in (ir.f32, ir.f64, ir.index, ir.i8, ir.i16, ir.i32, ir.i64)


def _wrap(data: Data, element: ir.IntegerType | ir.IndexType, dtype: np.dtype[Any]) -> Data:
    width = element.width
    if width == 1:
        return data if data.dtype == dtype else np.asarray(_wrap(data, ir.i8, np.dtype(np.int8)) & 1, bool)
    if data.dtype.kind == "O" or dtype.kind == "O" or width == 0:
        half = 0 if _is_unsigned(element) else (1 << width) >> 1
        wrapped = [(int(number) + half) % (1 << width) - half for number in data.flat]
        return np.array(wrapped, dtype).reshape(data.shape)
    data = data.astype(dtype, copy=False)
    spare = dtype.type(8 * dtype.itemsize - width)
    return np.asarray(data << spare >> spare) if spare else data


def _round_narrow(data: Data, element: ir.FloatType, dtype: np.dtype[Any]) -> Data:
    single = data.astype(np.float32)
    if data.dtype != np.float32:
        single = rounding.to_odd(single, data.astype(np.float64) - single)
    if element.width <= 16:
        return single.astype(dtype)
    bits = single.view(np.uint32).astype(np.int64)
    bits = bits + (1 << _TF32_SPARE_BITS - 1) - 1 + (bits >> _TF32_SPARE_BITS & 1)
    rounded = np.asarray(bits >> _TF32_SPARE_BITS << _TF32_SPARE_BITS).astype(np.uint32).view(np.float32)
    return np.where(np.isnan(single), single, rounded)


def to_bits(data: Data, element: ir.Type) -> Data:
    """The bit pattern of each element, as an unsigned integer."""
    if not isinstance(element, ir.FloatType):
        return unsigned(data, element)
    bits = data.view(f"u{data.dtype.itemsize}")
    return np.asarray(bits >> _TF32_SPARE_BITS) if element.name == "tf32" else bits


def from_bits(bits: Any, element: ir.Type) -> Data:
    if not isinstance(element, ir.FloatType):
        return cast(bits, element)
    dtype = dtype_of(element)
    words = np.asarray(bits).astype(f"u{dtype.itemsize}", copy=False)
    return (np.asarray(words << _TF32_SPARE_BITS, np.uint32) if element.name == "tf32" else words).view(dtype)


def bitcast(array: Array, source: ir.Type, target: ir.Type) -> Array:
    """The same bits as elements of another type of the same width."""
    return Array(from_bits(to_bits(array.data, source), target), array.undefined, array.rank)


def _from_bytes(raw: bytes, element: ir.Type) -> Data:
    size = element_size(element)
    if isinstance(element, ir.ComplexType):
        return np.frombuffer(raw, dtype_of(element))
    if size in (1, 2, 4, 8):
        return from_bits(np.frombuffer(raw, f"<u{size}"), element)
    numbers = [int.from_bytes(raw[at : at + size], "little") for at in range(0, len(raw), size)]
    return from_bits(np.array(numbers, object), element)


def constant(attribute: ir.Attribute) -> Array:
    """The value of an integer, float, dense or dense resource attribute."""
    if isinstance(attribute, ir.IntegerAttr):
        return Array(cast(attribute.value, attribute.type))
    if isinstance(attribute, ir.FloatAttr):
        return Array(from_bits(attribute.bits, attribute.type))
    if not isinstance(attribute, ir.DenseElementsAttr | ir.DenseResourceAttr):
        raise Unsupported(f"the constant {str(attribute)[:60]} cannot be run")
    type = attribute.type
    if isinstance(attribute, ir.DenseElementsAttr):
        data = _from_bytes(attribute.data, type.element)
        return Array(
            np.broadcast_to(data.reshape(()), type.static_shape) if attribute.is_splat else _shaped(data, type)
        )
    name, raw = attribute.resource.name, attribute.resource.data
    if raw is None:
        raise Unsupported(f"the file holds no data for the resource '{name}'")
    if len(raw) != (needed := (type.element_count or 0) * element_size(type.element)):
        raise Unsupported(f"the resource '{name}' has {len(raw)} bytes, but '{type}' needs {needed}")
    return Array(_shaped(_from_bytes(raw, type.element), type))


def _shaped(data: Data, type: ir.ShapedType) -> Data:
    return data.reshape(type.static_shape)


def poison(type: ir.Type) -> Array:
    """An undefined scalar, vector or statically shaped tensor."""
    if isinstance(type, ir.MemRefType) or (isinstance(type, ir.ShapedType) and not type.is_static):
        raise Unsupported(f"an undefined value of type '{type}' cannot be run")
    return Array.poison(type.static_shape if isinstance(type, ir.ShapedType) else (), dtype_of(ir.element_type(type)))
