"""Shapes as whole numbers, dynamic sizes included.

Reshapes and shared loops tie dynamic sizes together. In each connected set they are multiples of one unknown, and
`UNKNOWN`, a prime above every static size, stands for it. One prime serves all sets: the reshapes that we follow keep
the dynamic dimensions of a tensor apart and in order, so sizes of different sets are never compared.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from fractions import Fraction
from math import gcd, lcm, prod

from pyopt.ir import Shape

UNKNOWN = 2**89 - 1
Extents = tuple[int, ...]

_LARGEST_FACTOR = 2**62


def is_dynamic(extent: int) -> bool:
    return extent >= UNKNOWN


def static_part(extents: Extents) -> Shape:
    return tuple([None if extent >= UNKNOWN else extent for extent in extents])


def strides_of(extents: Extents) -> Extents:
    return tuple([prod(extents[dim + 1 :]) for dim in range(len(extents))])


def pieces_of(extent: int, cuts: Iterable[int]) -> Extents:
    """The sizes, outermost first, into which cuts that agree split `extent`."""
    pieces = []
    for cut in sorted(cuts, reverse=True):
        pieces.append(extent // cut)
        extent = cut
    return (*pieces, extent)


class Ratios:
    """Equations `a = ratio * b` between dynamic sizes, which any hashable keys name."""

    def __init__(self) -> None:
        self._neighbours: defaultdict[Hashable, list[tuple[Hashable, Fraction]]] = defaultdict(list)

    def relate(self, a: Hashable, b: Hashable, ratio: Fraction = Fraction(1)) -> None:
        self._neighbours[b].append((a, ratio))
        self._neighbours[a].append((b, 1 / ratio))

    def solve(self) -> dict[Hashable, int | None]:
        """The extent of each size; None throughout a set whose equations contradict each other."""
        extents: dict[Hashable, int | None] = {}
        for start in self._neighbours:
            if start not in extents:
                extents.update(self._solve_set(start))
        return extents

    def _solve_set(self, start: Hashable) -> dict[Hashable, int | None]:
        sizes, pending, is_sound = {start: Fraction(1)}, [start], True
        while pending:
            key = pending.pop()
            for other, ratio in self._neighbours[key]:
                size = sizes[key] * ratio if is_sound else ratio
                if other not in sizes:
                    sizes[other] = size
                    pending.append(other)
                is_sound &= sizes[other] == size and max(size.numerator, size.denominator) < _LARGEST_FACTOR
        if is_sound:
            distinct = set(sizes.values())
            unit = Fraction(gcd(*(size.numerator for size in distinct)), lcm(*(size.denominator for size in distinct)))
            if max(distinct) / unit < _LARGEST_FACTOR:
                return {key: int(size / unit) * UNKNOWN for key, size in sizes.items()}
        return dict.fromkeys(sizes)
