"""Whether two arrays hold the same results.

Elements that differ by more than a rounding are judged by running the first program again with deliberate rounding
errors (see `Noise`). How far an element moves then is how far it may move, so the tolerance follows every type and
every sum on the way to that element, and is nil for one that was only copied.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pyopt import ir
from pyopt.interp import Array, Data, dtypes
from pyopt.interp.array import Ints, format_sizes
from pyopt.validate.verdicts import Mismatch

_MARGIN = 3
"""The tolerance, in units of the furthest that noise has moved an element."""
_RUNS_TO_SEE_MANY, _MANY = 4, 16
"""If that many runs leave most of many differences unexplained, more runs will not explain them all."""
_RUNS_TO_SEE_FAR, _FAR = 8, 30
"""Nor will they explain a difference that is so many times the furthest move in that many runs."""


class Slack(NamedTuple):
    """What is allowed beyond the tolerance that noise shows."""

    share: float = 0
    """Of the larger of an element and the usual size in its array, or in `usual`."""
    is_gross: bool = False
    """If so, what overflows or may overflow is not compared."""
    forgives_nan: bool = False
    """Whether a NaN may become an infinity. One that an infinity has caused depends on how a formula is written."""
    usual: Array | None = None


def mismatch(
    label: str,
    want: Array,
    got: Array,
    element: ir.Type,
    noisy: Iterable[Array],
    slack: Slack,
    cause_at: Callable[[Ints], ir.Operation | None],
) -> Mismatch | None:
    """`noisy` gives `want` as runs with noise compute it, and is read only as far as needed."""
    if want.shape != got.shape:
        return Mismatch(label, f"of shape {format_sizes(want.shape)}", format_sizes(got.shape))
    with np.errstate(all="ignore"):
        wrong = np.asarray(((want.data != got.data) | got.mask) & ~want.mask, bool)
        if wrong.any():
            wrong[wrong.copy()] = _Suspects(want, got, wrong, element, slack).unexplained(noisy)
    if not wrong.any():
        return None
    at = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape)))
    first, second = ("undefined" if array.mask[at] else format_element(array.data[at]) for array in (want, got))
    cause = cause_at(at) if got.mask[at] else None
    if not at:
        return Mismatch(label, first, second, "", cause)
    extent = f"; {np.count_nonzero(wrong)} of {wrong.size} elements differ"
    return Mismatch(f"{label} at {list(at)}", first, second, extent, cause)


class _Suspects:
    """The elements that are not equal."""

    def __init__(self, want: Array, got: Array, chosen: Data, element: ir.Type, slack: Slack) -> None:
        self.chosen, self.shape, self.slack = chosen.copy(), want.shape, slack
        self.is_integer = not isinstance(element, ir.FloatType | ir.ComplexType)
        self.is_defined = ~got.mask[chosen]
        self.expected, self.found = self._numbers(want), self._numbers(got)
        if self.is_integer:
            return
        self.distance, self.floor = np.abs(self.found - self.expected), np.zeros(self.expected.shape)
        self.is_finite = np.isfinite(self.expected) & np.isfinite(self.found)
        part = element.element if isinstance(element, ir.ComplexType) else element
        if isinstance(part, ir.FloatType) and part.width >= 16:
            self.floor = dtypes.epsilon(part) * np.maximum(np.abs(self.expected), dtypes.smallest_normal(part))
        if slack.share:
            usual = max(_usual_size(want), _usual_size(slack.usual or want))
            self.floor = np.maximum(self.floor, slack.share * np.maximum(np.abs(self.expected), usual))

    def _numbers(self, array: Array) -> Data:
        data: Data = array.data[self.chosen]
        return data if self.is_integer else _widened(data)

    def unexplained(self, noisy: Iterable[Array]) -> Data:
        wrong = ~self.is_defined | (True if self.is_integer else ~self._is_within(self.floor))
        count, is_far = np.count_nonzero(wrong), np.asarray(not self.is_integer)
        for runs, array in enumerate(noisy if count else (), 1):
            if array.shape == self.shape:
                moved = self._numbers(array)
                wrong &= ~(array.mask[self.chosen] | (self.is_defined & self._is_explained_by(moved)))
                is_far = is_far if self.is_integer else is_far & (self.distance > _FAR * np.abs(moved - self.expected))
            left = np.count_nonzero(wrong)
            are_many = runs >= _RUNS_TO_SEE_MANY and left > max(_MANY, count / 2)
            if not left or are_many or (runs >= _RUNS_TO_SEE_FAR and (wrong & is_far).any()):
                break
        return np.asarray(wrong)

    def _is_within(self, tolerance: Data) -> Data:
        is_nan = ~np.isfinite(self.found) if self.slack.forgives_nan else np.isnan(self.found)
        return np.asarray((self.is_finite & (self.distance <= tolerance)) | (np.isnan(self.expected) & is_nan))

    def _is_explained_by(self, moved: Data) -> Data:
        """An integer that noise moves hangs on a rounding, or is an address."""
        if self.is_integer:
            return np.asarray(moved != self.expected, bool)
        is_near = np.isfinite(moved) & self._is_within(self.floor + _MARGIN * np.abs(moved - self.expected))
        # At the edge of overflow or of a function's domain, noise must show the same kind of value.
        same_kind = (moved == self.found) | (np.isnan(moved) & np.isnan(self.found))
        same_kind |= np.isfinite(moved) & np.isfinite(self.found)
        is_unstable = self.slack.is_gross & (np.isfinite(moved) != np.isfinite(self.expected))
        return np.asarray(np.where(self.is_finite, is_near, same_kind) | is_unstable)


def _widened(data: Data) -> Data:
    return data.astype(np.complex128 if data.dtype.kind == "c" else np.float64)


def _finite(array: Array) -> Data:
    numbers = _widened(array.data[~array.mask])
    return np.asarray(numbers[np.isfinite(numbers)])


def _usual_size(array: Array) -> float:
    sizes = np.abs(_finite(array))
    return float(np.median(sizes[sizes > 0])) if sizes.any() else 0


def _distances(want: Array, got: Array) -> Data:
    """Between the elements that are finite in both."""
    with np.errstate(all="ignore"):
        return np.abs(_finite(Array(np.asarray(_widened(want.data) - _widened(got.data)), want.mask | got.mask)))


def relative_error(want: Array, got: Array) -> float:
    """The largest difference, as a share of the largest element."""
    if want.data.dtype.kind in "biuO" or np.array_equal(want.data, got.data):
        return 0.0
    error = float(_distances(want, got).max(initial=0))
    return error / (float(np.abs(_finite(want)).max(initial=0)) or 1)


def spread(plain: Array, noisy: Sequence[Array]) -> float:
    """How far noise typically moves an element."""
    distances = [_distances(plain, array) for array in noisy if array.shape == plain.shape]
    moves = np.concatenate([np.zeros(0), *distances])
    return float(np.sqrt(np.mean(np.square(moves)))) if moves.size else 0.0


def format_element(value: object) -> str:
    return str(value).lower() if isinstance(value, np.bool_) else str(value)
