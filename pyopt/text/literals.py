"""Turns the text of numbers and of dense elements into bits, once their type is known."""

from __future__ import annotations

import re
import struct
from contextlib import suppress
from functools import cache
from itertools import cycle
from math import prod

from pyopt import ir
from pyopt.diagnostics import Invalid
from pyopt.ir.dense import ScalarType, element_size, pack_bits, scalar_type
from pyopt.limits import MAX_LITERAL_LENGTH

_FLOAT = r"\d++\.\d*+(?:[eE][-+]?\d++)?+"
NUMBER = re.compile(rf"(?:-\s*+)?+(?:0x[0-9a-fA-F]++|{_FLOAT}|\d++)", re.ASCII)
_ELEMENT = re.compile(r"[^][(),\s]++")
_ONLY_FLOATS = rf"(?a)(?:[][(),\s]++|-?{_FLOAT}(?![^][(),\s]))*+"
_STRING_TOKEN = r'"(?:[^"\\]++|\\.)*+"|//.*|\S'


def read_integer(text: str) -> int:
    _check_length(text)
    return int("".join(text.split()), 16 if "x" in text else 10)


def _check_length(text: str) -> None:
    if len(text) > MAX_LITERAL_LENGTH:
        raise Invalid(f"a number is limited to {MAX_LITERAL_LENGTH} characters, but this one has {len(text)}")


def number_bits(text: str, type: ScalarType) -> int:
    """The bits of a float, or the value of an integer."""
    if text in ("true", "false"):
        if not isinstance(type, ir.IntegerType) or type.width != 1:
            raise Invalid(f"expected a number of type {type}, but got {text}")
        return int(text == "true")
    if not NUMBER.fullmatch(text):
        raise Invalid(f"expected a number, but got '{text[:40]}'")
    if isinstance(type, ir.FloatType):
        return _float_bits(text, type)
    if "." in text:
        raise Invalid(f"floating point value {text[:40]} is not valid for the type {type}")
    value = read_integer(text)
    signedness = "s" if isinstance(type, ir.IndexType) else type.signedness
    half = (1 << type.width) // 2
    if not (0 if signedness == "u" else -half) <= value < max(1, half if signedness == "s" else 2 * half):
        raise Invalid(f"integer constant {text[:40]} is out of range for the type {type}")
    return value


def _float_bits(text: str, type: ir.FloatType) -> int:
    if "." in text:
        _check_length(text)
        return type.encoding.encode(float("".join(text.split())))
    if "x" not in text:
        raise Invalid(f"unexpected decimal integer literal for the type {type}; add a '.' to make it a float")
    bits = read_integer(text)
    if text.startswith("-") or bits >> type.width:
        raise Invalid(f"hexadecimal float constant {text[:40]} does not give the bits of a {type}")
    return bits


def dense_elements(text: str, type: ir.Type) -> ir.Attribute:
    """The constant `dense<text> : type`."""
    if not isinstance(type, ir.ShapedType) or not type.is_static:
        raise Invalid(f"elements literal must have a shaped type with a static shape, but has '{type}'")
    if not isinstance(type.element, ScalarType | ir.ComplexType):
        return ir.OpaqueAttr(f"dense<{_string_elements(text, type)}>", type)
    count = prod(type.static_shape)
    if text.startswith('"'):
        return ir.DenseElementsAttr(type, _from_hex(text, type, count))
    if "//" in text:
        text = re.sub(r"//.*", "", text)
    text = re.sub(r"-\s+", "-", text).strip()
    numbers = _ELEMENT.findall(text)
    outline = "".join(_ELEMENT.sub("0", text).split())
    element = "(0,0)" if isinstance(type.element, ir.ComplexType) else "0"
    if outline != element and (outline or count):
        _check_outline(outline, element, type)
    return ir.DenseElementsAttr(type, _pack(numbers, scalar_type(type.element), text))


def _string_elements(text: str, type: ir.ShapedType) -> str:
    """The elements of any type that is not a number are strings. They are checked, and kept as text."""
    tokens = [token for token in re.findall(_STRING_TOKEN, text) if not token.startswith("//")]
    strings = {token for token in tokens if token.startswith('"')}
    outline = "".join("0" if token in strings else token if token in "[,]" else "?" for token in tokens)
    if "?" in outline:
        raise Invalid(f"expected strings as the elements of '{type}'")
    if outline != "0" and (outline or type.element_count):
        _check_outline(outline, "0", type)
    return strings.pop() if len(strings) == 1 else "".join(", " if token == "," else token for token in tokens)


def sparse_elements(text: str, type: ir.Type) -> ir.Attribute:
    """The constant `sparse<indices, values> : type`. No pass looks inside, so it is checked and kept as text."""
    if not isinstance(type, ir.ShapedType) or not type.is_static:
        raise Invalid(f"elements literal must have a shaped type with a static shape, but has '{type}'")
    text = re.sub(r'(".*?")|//.*', r"\1", text).strip()
    if not text:
        return ir.OpaqueAttr("sparse<>", type)
    found = re.fullmatch(r"(\[\s*+\[.*?\]\s*+\]|\[[^][]*+\]|\w++)\s*+,\s*+(.+)", text, re.DOTALL)
    if found is None:
        raise Invalid("expected sparse<indices, values>")
    indices, values = found.groups()
    numbers = [number_bits(number, ir.i64) for number in _ELEMENT.findall(indices)]
    numbers *= 1 if indices.startswith("[") else type.rank
    count = indices.count("[") - 1 if indices.count("[") > 1 else len(numbers) // max(type.rank, 1)
    is_flat = type.rank == 1 and indices.count("[") == 1
    written = dense_elements(indices, ir.TensorType((count,) if is_flat else (count, type.rank), ir.i64))
    if any(not 0 <= index < size for index, size in zip(numbers, cycle(type.static_shape))):
        raise Invalid(f"a sparse index lies outside '{type}'")
    shown = [_inside(written), _inside(dense_elements(values, ir.TensorType((count,), type.element)))]
    shown[0] = " ".join(indices.split()) if shown[0].startswith('"') else shown[0]  # Indices are never hex.
    return ir.OpaqueAttr(f"sparse<{', '.join(shown)}>" if count else "sparse<>", type)


def _inside(constant: ir.Attribute) -> str:
    return str(constant).removeprefix("dense<").rpartition("> : ")[0]


def _check_outline(outline: str, element: str, type: ir.ShapedType) -> None:
    """`outline` is the literal with each number replaced by 0."""
    expected = element
    for size in reversed(type.static_shape):
        expected = f"[{','.join([expected] * size)}]" if size * len(expected) <= len(outline) else "?" * len(outline)
    if outline != expected:
        found = outline.count(element)
        raise Invalid(f"the elements literal, with {found} elements, does not have the shape of '{type}'")


def _pack(numbers: list[str], scalar: ScalarType, text: str) -> bytes:
    if isinstance(scalar, ir.FloatType) and scalar.encoding.struct_code and re.fullmatch(_ONLY_FLOATS, text):
        _check_length(max(numbers, key=len, default=""))
        with suppress(OverflowError):
            return struct.pack(f"<{len(numbers)}{scalar.encoding.struct_code}", *map(float, numbers))
    bits = {number: number_bits(number, scalar) for number in dict.fromkeys(numbers)}
    return pack_bits(map(bits.__getitem__, numbers), scalar)


def hex_bytes(text: str) -> bytes:
    """The bytes of `0x...`."""
    with suppress(ValueError):
        if text.startswith("0x") and 2 * len(data := bytes.fromhex(text[2:])) == len(text) - 2:
            return data
    raise Invalid("expected a string of hex digits that starts with `0x`")


def _from_hex(literal: str, type: ir.ShapedType, count: int) -> bytes:
    data, size = hex_bytes(literal[1:-1]), element_size(type.element)
    if type.element is ir.i1:
        if data in (b"\0", b"\xff"):
            return bytes([data[0] & 1])
        if len(data) == (count + 7) // 8:
            return b"".join(map(_bits_of_each_byte().__getitem__, data))[:count]
    elif len(data) in (size, size * count):
        scalar = scalar_type(type.element)
        if scalar.width < 8:
            return data.translate(bytes(byte % (1 << scalar.width) for byte in range(256)))
        return data
    raise Invalid(f"elements hex data has {len(data)} bytes, which does not fit '{type}'")


@cache
def _bits_of_each_byte() -> list[bytes]:
    return [bytes(byte >> bit & 1 for bit in range(8)) for byte in range(256)]
