"""The functions that `mlir-runner` links in, which programs declare with no body."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pyopt import ir
from pyopt.decl import FunctionLike
from pyopt.interp import dtypes
from pyopt.interp.array import Array, Data
from pyopt.interp.frame import Frame
from pyopt.interp.memory import MemRef, row_major

Meaning = Callable[[FunctionLike, Frame, Sequence[Any]], list[object]]

_MARKS = {"printOpen": "( ", "printClose": " )", "printComma": ", ", "printNewline": "\n"}
_NUMBERS = ("printI64", "printU64", "printF16", "printBF16", "printF32", "printF64")
_CLOCKS = ("rtclock", "nanoTime")
_PRINT_MEMREF = re.compile(r"printMemref(Shape|\dd)?(B?F16|[FCI](32|64)|I8|I16|Ind)")


def format_number(data: Data, undefined: Data, *, unsigned: bool = False) -> str:
    """One element, as C prints it."""
    if undefined:
        return "?"
    if data.dtype.kind == "c":
        return f"({format_number(data.real, undefined)},{format_number(data.imag, undefined)})"
    if data.dtype.kind in "biuO":
        return str(int(data) % 2**64 if unsigned else int(data))
    return "-nan" if data != data and np.signbit(data) else f"{float(data):g}"


def meaning_of(function: FunctionLike) -> Meaning | None:
    if function.entry is not None:
        return None
    name, inputs, results = function.symbol, function.signature.inputs, function.signature.results
    if name in _CLOCKS:
        return lambda *_: [dtypes.poison(type) for type in results]
    if results:
        return None
    if name in _MARKS:
        return _print_mark
    if name == "printFlops":  # It goes to the standard error, and comes from a clock.
        return lambda *_: []
    if len(inputs) != 1:
        return None
    if name in _NUMBERS and isinstance(inputs[0], ir.IntegerType | ir.IndexType | ir.FloatType):
        return _print_number
    is_shaped = isinstance(inputs[0], ir.ShapedType | ir.UnrankedType)
    return _print_memref if is_shaped and _PRINT_MEMREF.fullmatch(name) else None


def _print_mark(function: FunctionLike, frame: Frame, arguments: Sequence[Any]) -> list[object]:
    frame.machine.print(_MARKS[function.symbol], None, None)
    return []


def _print_number(function: FunctionLike, frame: Frame, arguments: Sequence[Array]) -> list[object]:
    (value,), (type,) = arguments, function.signature.inputs
    if type is ir.i16 and function.symbol.endswith("F16"):
        type = ir.bf16 if function.symbol == "printBF16" else ir.f16
        value = dtypes.bitcast(value, ir.i16, type)
    frame.machine.print(format_number(value.data, value.mask, unsigned=function.symbol == "printU64"), value, type)
    return []


def _print_memref(function: FunctionLike, frame: Frame, arguments: Sequence[MemRef | Array]) -> list[object]:
    (whole,), (type,) = arguments, function.signature.inputs
    offset, strides = (whole.offset, whole.strides) if isinstance(whole, MemRef) else (0, row_major(whole.shape))
    head = f"{'Unranked ' * isinstance(type, ir.UnrankedType)}Memref base@ = 0x1000 rank = {len(whole.shape)}"
    head += f" offset = {offset} sizes = {list(whole.shape)} strides = {list(strides)}"
    if "Shape" in function.symbol:
        frame.machine.print(f"{head}\n", Array(np.array(whole.shape, np.int64)), ir.index)
        return []
    values, element = whole.read() if isinstance(whole, MemRef) else whole.copy(), ir.element_type(type)

    def rows(data: Data, undefined: Data, depth: int) -> str:
        if not data.ndim:
            is_character = element is ir.i8 and not undefined
            return (
                bytes([int(data) % 256]).decode(errors="surrogateescape")
                if is_character
                else format_number(data, undefined, unsigned=element is ir.index)
            )
        between = ", " + "\n" * (data.ndim > 1) + " " * (depth + 1)
        return f"[{between.join(rows(data[row, ...], undefined[row, ...], depth + 1) for row in range(len(data)))}]"

    text = rows(values.data, values.mask, 0)
    frame.machine.print(f"{head} data = \n{text if values.rank else f'[{text}]'}\n", values, ir.element_type(element))
    return []
