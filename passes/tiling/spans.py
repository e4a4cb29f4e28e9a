"""Parts of loops and of values, in terms of the loops of a nest.

Offsets and extents are affine expressions, so two slices can be compared without emitting them. `Dim(p)` is the
induction variable of the nest's loop `p`, and `Symbol(p)` the extent of its current tile. Later symbols are dynamic
sizes, minima and given indices.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.decl import Dimension, Size
from pyopt.dialects.linalg import operand_shape
from pyopt.index.affine import AffineExpr, Constant, Dim, Symbol
from pyopt.index.simplify import constant_difference, linear_form
from pyopt.ir import Value


class Span(NamedTuple):
    """A run of steps of a loop, or of indices of a dimension."""

    offset: AffineExpr
    extent: AffineExpr


Box = tuple[Span | None, ...]
"""A span for each loop of an op, or for each dimension of a value. None is all of it."""


def hull(first: Box, second: Box) -> Box | None:
    """The least box that holds both, if they start together and their extents differ by constants."""
    spans = []
    for one, other in zip(first, second, strict=True):
        if one != other:
            if one is None or other is None or one.offset is not other.offset:
                return None
            if (excess := constant_difference(one.extent, other.extent)) is None:
                return None
            one = one if excess > 0 else other
        spans.append(one)
    return tuple(spans)


class Loop(NamedTuple):
    """A loop of the nest. It walks loop `tiled` of the root, whose `extent` is None if it is dynamic."""

    tiled: int
    step: Size
    """At least 1."""
    extent: int | None

    @property
    def runs_once(self) -> bool:
        return self.extent is not None and isinstance(self.step, int) and self.extent <= self.step

    @property
    def tile_extent(self) -> int | None:
        """None if the last tile may be smaller than the others."""
        if self.runs_once:
            return self.extent
        if not isinstance(self.step, int):
            return None
        return self.step if self.step == 1 or (self.extent is not None and self.extent % self.step == 0) else None


class Minimum(NamedTuple):
    first: AffineExpr
    second: AffineExpr


Meaning = Dimension | Minimum | Value


class NestSpace:
    """The loops of a nest, outermost first, and the symbols that its spans use."""

    def __init__(self, loops: Sequence[Loop]) -> None:
        self.loops = loops
        self._meanings: list[Meaning] = []
        self._symbols: dict[Meaning, Symbol] = {}

    def span(self, level: int) -> Span:
        """The current tile of a loop of the nest."""
        extent = self.loops[level].tile_extent
        return Span(Dim(level), Symbol(level) if extent is None else Constant(extent))

    def symbol(self, meaning: Meaning) -> Symbol:
        if meaning not in self._symbols:
            self._symbols[meaning] = Symbol(len(self.loops) + len(self._meanings))
            self._meanings.append(meaning)
        return self._symbols[meaning]

    def meaning(self, symbol: Symbol) -> Meaning:
        return self._meanings[symbol.position - len(self.loops)]

    def expr_of(self, size: Size) -> AffineExpr:
        return Constant(size) if isinstance(size, int) else self.symbol(size)

    def size(self, value: Value, dim: int) -> AffineExpr:
        static = operand_shape(value.type)[dim]
        return self.symbol((value, dim)) if static is None else Constant(static)

    def is_multiple(self, offset: AffineExpr, divisor: AffineExpr) -> bool:
        if not isinstance(divisor, Constant) or divisor.value == 1:
            return divisor is Constant(1)
        steps = (0 if loop.runs_once else loop.step if isinstance(loop.step, int) else 1 for loop in self.loops)
        starts = [Dim(level) * step for level, step in enumerate(steps)]
        return not offset.symbols and offset.substitute(starts).known_divisor % divisor.value == 0

    def largest(self, extent: AffineExpr) -> int | None:
        """A number that the extent never exceeds, if it is constant or that of a loop's tile."""
        if isinstance(extent, Symbol) and extent.position < len(self.loops):
            return step if isinstance(step := self.loops[extent.position].step, int) else None
        return extent.value if isinstance(extent, Constant) else None

    def may_be_negative(self, extent: AffineExpr) -> bool:
        """A tile is never empty, but a whole dynamic loop may be, and a window over it then ends before it starts."""
        form = linear_form(extent)
        tiles = (factor for term, factor in form.terms.items() if max(term.symbols, default=0) < len(self.loops))
        return form.constant + sum(tiles) < 0

    def repeats(self, box: Box) -> int | None:
        """A loop of the root along which the tiles' boxes are not known to be disjoint; None if there is none."""
        for level, loop in enumerate(self.loops):
            own = self.span(level)
            if not any(span == own or (loop.runs_once and span and span.offset is own.offset) for span in box):
                return loop.tiled
        return None
