"""Steps that keep a result from being rounded twice.

Rounding to a wide type and then to a narrow one can go the wrong way, when the first step lands on a tie. It cannot if
the first step rounds *to odd*: an inexact number takes that of its two neighbours whose last bit is set.
"""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from pyopt import ir
from pyopt.interp.array import Data, broadcast, compact

_HALF = np.uint64(1 << 63)
_TINY = 2.0**-120
"""With a larger product, a sum below the normal range of a narrower type is exact as a double."""
_SAFE = 2.0**480
"""Between this and its inverse, products of doubles and their errors neither overflow nor underflow."""


def to_odd(nearest: Data, lost: Data) -> Data:
    """`nearest + lost`, rounded to odd. Only the sign of `lost` counts."""
    must_move = (np.abs(lost) > 0) & (nearest.view(f"u{nearest.itemsize}") & 1 == 0) & np.isfinite(nearest)
    return np.where(must_move, np.nextafter(nearest, np.copysign(np.inf, lost).astype(nearest.dtype)), nearest)


def integers_as_doubles(data: Data, *, odd: bool) -> Data:
    """Rounded to odd, or else to the nearest."""
    if data.dtype.kind == "O":
        return np.array([_as_double(number, odd=odd) for number in data.flat], np.float64).reshape(data.shape)
    if odd and data.itemsize == 8:
        low = data & data.dtype.type(0x7FF)
        sticky = data - low | (low != 0).astype(data.dtype) << data.dtype.type(11)
        data = np.where(np.abs(data.astype(np.float64)) >= 2.0**53, sticky, data)
    return data.astype(np.float64)


def _as_double(number: int | Fraction, *, odd: bool = False) -> float:
    try:
        nearest = float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf
    lost = (number > nearest) - (number < nearest)
    return float(to_odd(np.asarray(nearest), np.asarray(lost))) if odd else nearest


def _sum_and_error(a: Data, b: Data) -> tuple[Data, Data]:
    total = np.asarray(a + b)
    part = total - a
    return total, (a - (total - part)) + (b - part)


def _halves(data: Data) -> tuple[Data, Data]:
    """Two doubles of 26 bits each that add up to `data`, so that their products are exact."""
    scaled = data * (2.0**27 + 1)
    high = scaled - (scaled - data)
    return high, data - high


def fused_multiply_add(element: ir.FloatType, a: Data, b: Data, c: Data) -> Data:
    """`a * b + c` as doubles that round to the type of the operands as the exact result would."""
    if element is ir.f64:
        return _fused_doubles(*np.broadcast_arrays(a, b, c))
    shape, a, b = broadcast(a.shape, b.shape, c.shape), compact(a), compact(b)
    product = a.astype(np.float64) * b.astype(np.float64)  # exact
    total = np.asarray(product + c)
    beyond = total.view(np.uint64) << np.uint64(12 + element.encoding.fraction_bits)
    may_tie = np.asarray(beyond == _HALF)
    if _least(a) * _least(b) < _TINY:  # Among the subnormal numbers, ties lie elsewhere.
        may_tie |= beyond == 0
    if may_tie.any():
        product, c = (np.broadcast_to(data, total.shape)[may_tie] for data in (product, c))
        total[may_tie] = to_odd(*_sum_and_error(product, c))
    return total if total.shape == shape else np.broadcast_to(total, shape)


def _least(data: Data) -> float:
    return float(np.abs(data).min(initial=1, where=(data != 0) & (data == data)))


def _fused_doubles(a: Data, b: Data, c: Data) -> Data:
    product, (a_high, a_low), (b_high, b_low) = a * b, _halves(a), _halves(b)
    total, lost = _sum_and_error(product, c)
    rest = to_odd(*_sum_and_error(lost, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low))
    result = np.where(np.isfinite(rest) & (rest != 0), total + rest, total)
    is_extreme = np.zeros(a.shape, bool)
    for size in map(np.abs, (a, b, c)):
        is_extreme |= (size > _SAFE) | ((size < 1 / _SAFE) & (size != 0))
    for at in map(tuple, np.argwhere(is_extreme & np.isfinite(a) & np.isfinite(b))):
        if not np.isfinite(c[at]):
            result[at] = c[at]
        elif exact := Fraction(a[at]) * Fraction(b[at]) + Fraction(c[at]):
            result[at] = _as_double(exact)
    return result
