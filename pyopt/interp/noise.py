"""Deliberate rounding errors. Running a program with them shows how far each result may honestly move."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce
from math import log, prod, sqrt
from typing import Any

import numpy as np

from pyopt import ir
from pyopt.decl import constant_of
from pyopt.interp import dtypes
from pyopt.interp.array import Array, Data, either

SumOf = Callable[[Callable[[Data], Data]], Data]
"""Adds up a function of the terms of a sum. The function of a product is the product of its values."""

_ADDITIONS = ("addf", "subf", "fma")
_ARITHMETIC = (*_ADDITIONS, "mulf", "divf")
_HYPERBOLIC = ("sinh", "tanh", "asinh", "atanh")
"""Their usual formulas add or take away 1, so near 0 they err as 1 is rounded."""
_APPROXIMATION = 2.0**-12
"""The error that `afn` allows: half the bits of an `f32`."""
_HEADROOM = 16
"""A result within this factor of the largest float might overflow in another order."""
_ERRORS = np.concatenate([np.linspace(-1, -0.5, 128), np.linspace(0.5, 1, 128)]).astype(np.float32)
_PAGE = 4096


def fastmath_flags(op: ir.Operation) -> frozenset[str]:
    return getattr(op.properties.get("fastmath"), "flags", frozenset())


class Noise:
    """Runs `2n` and `2n + 1` err in opposite directions, so a value at a threshold is seen on both sides of it."""

    def __init__(self, run: int, *, drops_overflows: bool = False, is_literal: bool = False) -> None:
        """With `drops_overflows`, what overflows or nearly does is undefined. A sum that may overflow always is.

        Noise that `is_literal` has the errors of the program as it is written, and not also those of its rewrites.
        """
        self._random = np.random.default_rng(run // 2)
        self._run, self._drops_overflows, self._is_literal = run, drops_overflows, is_literal
        self.is_used = False
        self.roundings: Counter[ir.FloatType] = Counter()
        self._roughness: dict[ir.FloatType, float] = {}
        """The typical error of the roughest sum so far, in roundings of its total."""

    def address_shift(self) -> int:
        self.is_used = True
        return _PAGE * (self._run + 1)

    def _moved(self, data: Data, scale: Data, element: ir.FloatType, unit: float = 0) -> Data:
        """Either way, by half to one unit in the last place of `scale`; by four times that where bits abound."""
        self.is_used = True
        unit = max(unit, dtypes.epsilon(element) * (4 if element.width >= 32 else 1))
        shape = np.broadcast_shapes(data.shape, scale.shape)
        draw = np.frombuffer(self._random.bytes(prod(shape)), np.uint8).reshape(shape)
        errors = (_ERRORS * np.float32(-unit if self._run % 2 else unit)).take(draw)
        smallest = np.asarray(dtypes.smallest_normal(element), scale.dtype)
        if scale.min(initial=np.inf) >= smallest and scale.max(initial=0) < np.inf:
            return np.asarray(data + scale * errors)
        return np.where((scale > 0) & (scale < np.inf), data + np.maximum(scale, smallest) * errors, data)

    def rounded(self, numbers: Any, element: ir.FloatType) -> Data:
        """The result of one operation, off by about a unit in the last place."""
        data = np.asarray(numbers)
        self.roundings[element] += data.size
        # In a narrower type such a unit would hide real mistakes.
        return data if element.width < 16 else self._moved(data, np.asarray(np.abs(data)), element)

    def after(self, op: ir.Operation, operands: Sequence[Data], result: Array, *, is_exact: bool) -> Array:
        """The result of an elementwise op, as this op or an honest rewrite of it might give it."""
        element, name, flags = ir.element_type(op.results[0].type), op.name.rpartition(".")[2], fastmath_flags(op)
        may_be_skipped = name == "truncf" and (self._is_literal or "contract" in flags)
        if not isinstance(element, ir.FloatType) or (is_exact and not may_be_skipped):
            return result
        data, undefined = dtypes.signed(result.data, element), result.undefined
        if self._drops_overflows:
            is_near = ~(np.abs(data) <= dtypes.largest(element) / _HEADROOM) & ~np.isnan(data)
            undefined = either(undefined, self._overflows(reduce(np.logical_and, map(np.isfinite, operands), is_near)))
        self.roundings[element] += data.size
        if element.width >= 16:
            scale = np.abs(data) if self._is_literal else self._scale(op, name, flags, operands, data, element)
            data = self._moved(
                data, np.asarray(scale), element, _APPROXIMATION * ("afn" in flags and name not in _ARITHMETIC)
            )
        return Array(dtypes.cast(data, element), undefined, result.rank)

    def _scale(
        self,
        op: ir.Operation,
        name: str,
        flags: frozenset[str],
        operands: Sequence[Data],
        data: Data,
        element: ir.FloatType,
    ) -> Data:
        """What the error is in proportion to."""
        scale: Data = np.abs(data)
        if name.startswith("exp"):  # In another base, its argument is a product, and that is rounded.
            growth = np.clip(np.abs(operands[0]), 1, log(dtypes.largest(element)))
            return np.asarray(np.nan_to_num(scale * growth))
        if name in _HYPERBOLIC:
            return np.maximum(scale, 0.25)
        if name not in _ARITHMETIC:
            return np.maximum(scale, 1) if "afn" in flags and name.startswith(("sin", "cos", "log")) else scale
        if name in _ADDITIONS:
            if "reassoc" not in flags and any(_rounds_to_whole(value, element) for value in op.operands):
                return np.zeros_like(scale)
            # In another order, or fused with a product, a sum errs as its terms do, however they cancel.
            scale = np.maximum(scale, np.abs(operands[-1]))
        roughness = self._roughness.get(element, 1) if name in ("addf", "subf", "divf") else 1
        if roughness > 1 and (meets := np.abs(data) == (name == "divf")).any():
            # Here a value meets itself. A rewrite may compute it twice, and round it another way the second time.
            scale = np.where(meets, scale * roughness, scale)
        if not flags & {"reassoc", "arcp"} and (is_exact := _is_short(data, element)).any():
            is_exact = reduce(np.logical_and, [_is_short(operand, element) for operand in operands], is_exact)
            scale = scale * ~is_exact
        return scale

    def _overflows(self, flags: Data) -> Data | None:
        self.is_used |= bool(flags.any())
        return np.asarray(flags) if flags.any() else None

    def summed(self, total: Data, sum_of: SumOf, count: int, element: ir.FloatType) -> tuple[Data, Data | None]:
        """A sum of `count` terms as another order might give it, and where it is undefined.

        Each addition errs in proportion to the partial sum, and the errors add up like a random walk. Partial sums
        reach the size of the total, or `magnitude / sqrt(count)` where terms cancel. Where they do not, a long sum in a
        narrow type can stall, once its terms are too small to move it.
        """
        magnitude, size = sum_of(np.abs), np.abs(total)
        error = (magnitude + sqrt(count) * size) / 2
        if (unit := dtypes.epsilon(element)) * count > 2:
            error = error + np.nan_to_num(size / magnitude * size * (1 - 2 / (unit * count))) / (2 * unit)
        if not self._is_literal and ((total == np.rint(total)) & (magnitude == np.rint(magnitude))).any():
            # Whole numbers add exactly up to a limit, which a random walk to the total is sure to stay below.
            limit = 2 / unit
            stays_below = (magnitude <= limit) | (limit * (limit - size) > 10 * sum_of(np.square))
            is_whole = sum_of(lambda terms: (terms == np.rint(terms)).astype(terms.dtype)) == sum_of(np.ones_like)
            error = error * ~(is_whole & stays_below)
        is_finite = np.isfinite(error)
        roughness = float(np.sum(error, where=is_finite)) / (float(np.sum(size, where=is_finite)) or np.inf)
        self._roughness[element] = max(self._roughness.get(element, 1), min(roughness, count))
        self.roundings[element] += count * total.size
        undefined, most = None, dtypes.largest(element) / (_HEADROOM if self._drops_overflows else 1)
        if not magnitude.max(initial=0) <= most:
            finite_part = sum_of(lambda terms: np.where(np.isfinite(terms), np.abs(terms), 0))
            undefined = self._overflows(np.asarray(~(finite_part <= most)))
        return self._moved(total, np.asarray(error), element), undefined

    def multiplied(self, total: Data, sum_of: SumOf, count: int, element: ir.FloatType) -> tuple[Data, Data | None]:
        """Like `summed`, for a product. Its large factors alone may overflow, or its small ones vanish."""
        self.roundings[element] += count * total.size
        undefined = None
        if self._drops_overflows:
            reach = sum_of(lambda terms: np.nan_to_num(np.abs(np.log(np.abs(terms))), nan=0, posinf=0))
            undefined = self._overflows(np.asarray(reach > log(dtypes.largest(element) / _HEADROOM)))
        return self._moved(total, np.asarray(np.abs(total) * (1 + sqrt(count)) / 2), element), undefined


def _is_short(data: Data, element: ir.FloatType) -> Data:
    """Whole numbers and quarters with bits to spare, on which arithmetic is exact if its result is one too."""
    quarters, limit = data * 4, 1 / dtypes.epsilon(element)
    if not (is_round := np.asarray(quarters == np.rint(quarters))).any():
        return is_round
    return np.asarray(is_round & ((np.abs(quarters) <= limit) | ((data == np.rint(data)) & (np.abs(data) <= limit))))


def _rounds_to_whole(value: ir.Value, element: ir.FloatType) -> bool:
    """Adding so large a constant is a way to round, or to mask, and not a step of a sum."""
    constant = constant_of(value)
    constant = constant.splat_value if isinstance(constant, ir.DenseElementsAttr) else constant
    return isinstance(constant, ir.FloatAttr) and abs(constant.value) * dtypes.epsilon(element) >= 1
