"""The kinds of values that inputs are made of."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf, log2, nan, prod
from typing import Any, NamedTuple

import numpy as np

from pyopt import ir
from pyopt.interp import Data, dtypes
from pyopt.interp.array import Ints
from pyopt.validate.thresholds import Number

MOST_ROUNDS = 25
_MOST_SHUFFLED = 1 << 14
_KEPT_AT_EACH_END, _KEPT_BETWEEN = 4, 40
"""Together they keep a sum of ones within the integers that `bf16` holds, also along two axes of a few elements."""
_FEW_ELEMENTS = 8
_LARGE = 1000.0


class Draw(NamedTuple):
    """The making of one argument in one round."""

    random: np.random.Generator
    shape: Ints
    element: Any
    round: int
    position: int
    constants: Sequence[Number] = ()

    def among(self, choices: Sequence[Number]) -> Data:
        """Each choice equally often, so that even a tiny array varies.

        From round to round a scalar goes through all of them, and two scalars through their pairs.
        """
        dtype = (
            self._wide if isinstance(self.element, ir.FloatType) else np.int64 if self.element.width <= 64 else object
        )
        pool, size = np.array(choices, dtype), prod(self.shape)
        if not self.shape:
            turn, at = divmod(self.round, len(pool))
            apart = (1, 0, -1, 2, -2)[turn % 5]
            return np.asarray(pool[(at + apart * self.position + self.position // len(pool)) % len(pool)], pool.dtype)
        if size > _MOST_SHUFFLED:
            return np.asarray(pool[self.random.integers(len(pool), size=self.shape, dtype=np.uint8)])
        order = self.random.permutation(np.resize(self.random.permutation(len(pool)), size))
        return np.asarray(pool[order.reshape(self.shape)])

    @property
    def _wide(self) -> Any:
        return np.float64 if self.element.width >= 64 else np.float32

    def fractions(self) -> Data:
        """Above 0, to 1."""
        return np.asarray(1 - self.random.random(self.shape, self._wide))

    def signs(self) -> Data:
        """Scalars go through the combinations of signs from round to round."""
        if self.shape:
            return self.among([-1, 1])
        return np.asarray(1 - 2 * (((self.round ^ 1) >> self.position % 3 ^ self.position // 3) & 1))

    def small(self) -> Data:
        """Integers that are safe as divisors and as indices."""
        largest = min(7, max(1, (1 << self.element.width - 1) - 1))
        return (
            self.among(range(1, largest + 1))
            if self.shape
            else self._replace(round=int(self.random.integers(largest))).among(range(1, largest + 1))
        )

    def up_to(self, limit: float) -> Data:
        """Floats from 1 to the limit, as many in each binade."""
        return np.asarray(np.exp2(self.fractions() * log2(limit)))

    def any_length(self) -> Data:
        """Integers that are not negative, as many of each length in bits."""
        bits = min(self.element.width, 64) - 1
        lengths = np.maximum(self.random.integers(1, bits + bits // 3 + 1, self.shape), 1).clip(max=bits)
        numbers = np.asarray(self.random.integers(1 << 62, 1 << 63, self.shape) >> 63 - lengths)
        return numbers if self.element.width <= 64 else np.asarray(numbers.astype(object) << self.element.width - 64)

    @property
    def highest(self) -> Any:
        return (
            dtypes.largest(self.element)
            if isinstance(self.element, ir.FloatType)
            else (1 << self.element.width - 1) - 1
        )

    @property
    def large(self) -> float:
        """The product of two is still finite."""
        return float(min(_LARGE, self.highest**0.5))


class Kind(NamedTuple):
    name: str
    floats: Callable[[Draw], Data]
    integers: Callable[[Draw], Data]
    flags: Callable[[Draw], Data] = lambda draw: draw.among([0, 1])
    rounds: int = 1
    """How many it gets if an argument is a scalar."""
    is_extreme: bool = False
    """If so, only a gross difference counts, and indices stay in range."""
    is_round: bool = False
    """Whether it has whole numbers, on which sums are exact."""


def _plain_floats(draw: Draw) -> Data:
    return np.asarray(2 * draw.fractions() - 1)


def _all(flag: int) -> Callable[[Draw], Data]:
    return lambda draw: np.full(draw.shape, flag)


def _sparse_units(draw: Draw) -> Data:
    """Along a long axis most are 0. Arrays of one length keep the same places, so that their products survive."""
    data = draw.signs()
    for axis, size in enumerate(draw.shape):
        if size > 2 * _KEPT_AT_EACH_END + _KEPT_BETWEEN:
            kept = np.zeros(size, bool)
            kept[np.random.default_rng([size, draw.round]).choice(size, _KEPT_BETWEEN, replace=False)] = True
            kept[:_KEPT_AT_EACH_END] = kept[-_KEPT_AT_EACH_END:] = True
            data = data * kept.reshape((size,) + (1,) * (len(draw.shape) - axis - 1))
    return data


def _units(draw: Draw) -> Data:
    """A product that misses its first or its last factor gets the wrong sign."""
    data = draw.signs()
    if data.size > _FEW_ELEMENTS:
        data.flat[0] = data.flat[-1] = -1
    return data


def _ends(first: int, between: int, last: int) -> Callable[[Draw], Data]:
    def make(draw: Draw) -> Data:
        data = np.full(draw.shape, between)
        data.flat[:1], data.flat[-1:] = first, last
        return data

    return make


def _near_constants(draw: Draw) -> Data:
    """Each constant and what lies just beside it, and then further away. Integers also meet it as a shift."""
    if isinstance(draw.element, ir.FloatType):
        usable = [float(number) for number in draw.constants if abs(number) <= draw.highest] or [2.0]
        step = dtypes.epsilon(draw.element)
        near: list[Number] = [number * factor for number in usable for factor in (1, 1 + step, 1 - step)]
        near += [other for number in usable for other in (number + 0.75, number - 0.75, -number)] + [0]
        return draw.among([number for number in near if abs(number) <= draw.highest][:250])
    whole = [int(number) for number in draw.constants if abs(number) <= 2 * draw.highest + 1] or [2]
    near = [number + offset for number in whole for offset in (0, 1, -1)]
    near += [other for number in whole for other in (-number, 2 * number, -number - 1)] + [0]
    near += [(1 << number) - offset for number in whole if 1 < number < draw.element.width for offset in (0, 1)]
    return draw.among([ir.IntegerAttr(int(number), draw.element).signed for number in near[:250]])


def _edges_of_integers(draw: Draw) -> Data:
    return draw.among([~draw.highest, draw.highest, -1, 0, 3])


def _infinities(draw: Draw) -> Data:
    return draw.among([inf, -inf, 0, 1.5, -1]) if draw.element.encoding.specials == "ieee" else _plain_floats(draw)


def _nans(draw: Draw) -> Data:
    return draw.among([nan, 0, 1.5]) if draw.element.encoding.specials != "none" else _plain_floats(draw)


def _rare_infinities(draw: Draw) -> Data:
    """So that most sums stay finite."""
    data = _plain_floats(draw)
    if data.size > 2 and draw.element.encoding.specials == "ieee":
        data.flat[draw.random.choice(data.size, 2, replace=False)] = inf, -inf
    return data


PLAIN = Kind("plain", _plain_floats, Draw.small)
POSITIVE = Kind("positive", Draw.fractions, Draw.small, _all(1))
NEGATIVE = Kind("negative", lambda draw: -draw.fractions(), lambda draw: -draw.small(), _all(0))
SIGNED = Kind(
    "signed", lambda draw: 2 * draw.fractions() * draw.signs(), lambda draw: draw.small() * draw.signs(), rounds=8
)
FEW = Kind(
    "few",
    lambda draw: draw.among([0, -1, 0.5, 2, -2.5, 1, -0.5, 1.5, -2, 2.5, -1.5]),
    lambda draw: draw.among([0, 1, -1, 2, -2]),
    rounds=MOST_ROUNDS,
    is_round=True,
)
"""Zeros, halves and ties."""
UNITS = Kind("units", _units, _units, is_round=True)
"""A sum of these is exact in any likely order, and a product neither vanishes nor overflows."""
SPARSE_UNITS = Kind("sparse units", _sparse_units, Draw.signs, is_round=True)
"""Even a sum of their squares is exact."""
ZEROS = Kind("zeros", _all(0), _all(0), _all(0), is_round=True)
ENDS = (
    Kind("low first", _ends(-2, 0, 1), _ends(-2, 0, 1), _ends(0, 0, 1), is_round=True),
    Kind("low last", _ends(1, 0, -2), _ends(1, 0, -2), _ends(1, 0, 0), is_round=True),
)
"""The first and the last element alone decide a maximum, a minimum or an `or`, so that it cannot miss them unseen."""
ENDS_AMONG_ONES = (
    Kind("ones, low first", _plain_floats, _ends(-3, -1, -2), _ends(0, 1, 1)),
    Kind("ones, low last", _plain_floats, _ends(-2, -1, -3), _ends(1, 1, 0)),
)
"""The same for an `and`, and for a minimum without signs."""
SIGNED_ZEROS = Kind("signed zeros", lambda draw: draw.among([-0.0, 1, 0.0]), Draw.small, rounds=6, is_round=True)
CONSTANTS = Kind("constants", _near_constants, _near_constants, rounds=MOST_ROUNDS, is_round=True)
INDICES = Kind("indices", _plain_floats, Draw.small, rounds=8)
"""Like the plain values, but each index covers its dimension."""
LARGE = Kind(
    "large",
    lambda draw: draw.up_to(draw.large) * draw.signs(),
    lambda draw: draw.any_length() * draw.signs(),
    rounds=16,
    is_extreme=True,
)
FAR_BELOW = Kind("far below", lambda draw: -draw.large * (1 - draw.fractions() / 2), Draw.small, is_extreme=True)
"""The `exp` of each is 0, unless their true maximum is taken from them first."""
HUGE = Kind(
    "huge",
    lambda draw: draw.up_to(draw.highest) * draw.signs(),
    _edges_of_integers,
    rounds=MOST_ROUNDS,
    is_extreme=True,
)
LOWEST = Kind(
    "lowest",
    lambda draw: -draw.highest * (1 - draw.fractions() / 2),
    lambda draw: ~draw.highest + draw.small() - 1,
    _all(0),
    is_extreme=True,
)
HIGHEST = Kind(
    "highest",
    lambda draw: draw.highest * (1 - draw.fractions() / 2),
    lambda draw: draw.highest - draw.small() + 1,
    _all(1),
    is_extreme=True,
)
"""A maximum or a minimum of these shows a wrong neutral value."""
INFINITIES = Kind("infinities", _infinities, Draw.small, rounds=MOST_ROUNDS, is_extreme=True)
RARE_INFINITIES = Kind("rare infinities", _rare_infinities, Draw.small, is_extreme=True)
NANS = Kind("NaNs", _nans, Draw.small, rounds=9, is_extreme=True)


def numbers(kind: Kind, draw: Draw) -> Data:
    element = draw.element
    if isinstance(element, ir.ComplexType):
        part = draw._replace(element=element.element)
        real, imaginary = (numbers(PLAIN if kind.is_extreme else kind, part) for _ in range(2))
        return np.asarray(real + 1j * imaginary)
    if isinstance(element, ir.FloatType):
        data = np.asarray(kind.floats(draw))
        return data if element.encoding.signed else np.asarray(np.abs(data) + (data == 0))
    return np.asarray(kind.flags(draw) if element.width <= 1 else kind.integers(draw))
