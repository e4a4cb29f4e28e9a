"""Sizes that can be multiplied and divided exactly, dynamic ones included.

Reshapes and shared loops tie dynamic sizes together, so that those of each connected set are multiples of one unknown.
The unknowns have no names: compare only extents whose dynamic dimensions correspond one to one, in order.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from fractions import Fraction
from functools import reduce
from math import gcd, lcm
from operator import mul

from pyopt.interned import Interned
from pyopt.ir import Shape

_LARGEST_FACTOR = 2**62


class Multiple(Interned):
    """`factor` times the product of some unknown sizes."""

    factor: int = 1
    unknowns: int = 1

    def __mul__(self, other: Extent) -> Extent:
        unknowns, factor = _parts(other)
        return _extent(self.unknowns + unknowns, self.factor * factor)

    __rmul__ = __mul__


Extent = int | Multiple
Extents = tuple[Extent, ...]


def _parts(extent: Extent) -> tuple[int, int]:
    """As a key, it sorts an extent before those that it divides."""
    return (0, extent) if isinstance(extent, int) else (extent.unknowns, extent.factor)


def _extent(unknowns: int, factor: int) -> Extent:
    return Multiple(factor, unknowns) if unknowns and factor else factor


def divides(divisor: Extent, extent: Extent) -> bool:
    """Whether it does whatever the unknowns are."""
    (fewer, small), (more, large) = _parts(divisor), _parts(extent)
    return fewer <= more and large % small == 0


def quotient(extent: Extent, divisor: Extent) -> Extent:
    (fewer, small), (more, large) = _parts(divisor), _parts(extent)
    return _extent(more - fewer, large // small)


def product(extents: Iterable[Extent]) -> Extent:
    return reduce(mul, extents, 1)


def dynamic_factors(extents: Extents) -> list[int]:
    return [extent.factor for extent in extents if isinstance(extent, Multiple)]


def static_part(extents: Extents) -> Shape:
    return tuple([extent if isinstance(extent, int) else None for extent in extents])


def strides_of(extents: Extents) -> Extents:
    return tuple([product(extents[dim + 1 :]) for dim in range(len(extents))])


def pieces_of(extent: Extent, cuts: Iterable[Extent]) -> Extents:
    """The sizes, outermost first, into which strides that divide each other split `extent`."""
    pieces = []
    for cut in sorted(cuts, key=_parts, reverse=True):
        pieces.append(quotient(extent, cut))
        extent = cut
    return (*pieces, extent)


class Ratios:
    """Equations `a = ratio * b` between dynamic sizes, which any hashable keys name."""

    def __init__(self) -> None:
        self._neighbours: defaultdict[Hashable, list[tuple[Hashable, Fraction]]] = defaultdict(list)

    def relate(self, a: Hashable, b: Hashable, ratio: Fraction = Fraction(1)) -> None:
        self._neighbours[b].append((a, ratio))
        self._neighbours[a].append((b, 1 / ratio))

    def solve(self) -> dict[Hashable, Multiple | None]:
        """The extent of each size; None throughout a set whose equations contradict each other."""
        extents: dict[Hashable, Multiple | None] = {}
        for start in self._neighbours:
            if start not in extents:
                extents.update(self._solve_set(start))
        return extents

    def _solve_set(self, start: Hashable) -> dict[Hashable, Multiple | None]:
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
                return {key: Multiple(int(size / unit)) for key, size in sizes.items()}
        return dict.fromkeys(sizes)
