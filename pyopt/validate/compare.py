"""Whether two arrays hold the same results.

Floats that differ by more than a rounding are judged by running the first program again with deliberate rounding
errors (see `Noise`). How far an element moves then is how far it may move, so the tolerance follows every type and
every sum on the way to that element, and is nil for one that was only copied.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pyopt import ir
from pyopt.interp import dtypes
from pyopt.interp.array import Array, Data, format_sizes

_MARGIN = 3
"""The tolerance, in units of the furthest that noise has moved an element."""


class Mismatch(NamedTuple):
    """The words for what each side has, and for where and how much."""

    place: str
    first: str
    second: str
    extent: str = ""

    def text(self, what: str, first_side: str, second_side: str) -> str:
        return f"{what}{self.place} is {self.first} {first_side}, but {self.second} {second_side}{self.extent}"


def mismatch(want: Array, got: Array, element: ir.Type, noisy: Iterable[Array]) -> Mismatch | None:
    """`noisy` gives `want` as runs with noise compute it. It is read only as far as needed."""
    if want.shape != got.shape:
        return Mismatch("", f"of shape {format_sizes(want.shape)}", format_sizes(got.shape))
    with np.errstate(all="ignore"):
        wrong = np.asarray((want.data != got.data) & ~want.mask & ~got.mask, bool)
        if isinstance(element, ir.FloatType | ir.ComplexType) and wrong.any():
            wrong[wrong.copy()] = _beyond_rounding(want, got, wrong, element, noisy)
    wrong |= got.mask & ~want.mask
    if not wrong.any():
        return None
    at = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape)))
    first, second = ("undefined" if array.mask[at] else format_element(array.data[at]) for array in (want, got))
    if not at:
        return Mismatch("", first, second)
    count = np.count_nonzero(wrong)
    return Mismatch(f" at {list(at)}", first, second, f"; {count} of {wrong.size} elements differ")


def _beyond_rounding(want: Array, got: Array, chosen: Data, element: ir.Type, noisy: Iterable[Array]) -> Data:
    def numbers(array: Array) -> Data:
        return array.data[chosen].astype(np.complex128 if isinstance(element, ir.ComplexType) else np.float64)

    expected, found = numbers(want), numbers(got)
    distance, floor = np.abs(found - expected), np.zeros(expected.shape)
    if isinstance(element, ir.FloatType) and element.width >= 16:
        smallest_normal = 2.0 ** (1 - element.encoding.bias)
        floor = dtypes.epsilon(element) * np.maximum(np.abs(expected), smallest_normal)
    is_finite = np.isfinite(expected) & np.isfinite(found)
    wrong: Data = ~((is_finite & (distance <= floor)) | (np.isnan(expected) & np.isnan(found)))
    for array in noisy if wrong.any() else ():
        if array.shape == want.shape:
            moved = numbers(array)
            # At the edge of overflow or of a function's domain, noise must show the same kind of value.
            same_kind = (
                (moved == found) | (np.isnan(moved) & np.isnan(found)) | (np.isfinite(moved) & np.isfinite(found))
            )
            is_near = np.isfinite(moved) & (distance <= floor + _MARGIN * np.abs(moved - expected))
            wrong &= ~np.where(is_finite, is_near, same_kind)
            if not wrong.any():
                break
    return wrong


def format_element(value: object) -> str:
    return str(value).lower() if isinstance(value, np.bool_) else str(value)
