"""The words in which an op states the sizes of its results and the bounds of its indices."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pyopt.index.affine import AffineExpr, AffineMap, Symbol, as_expr
from pyopt.ir import Value

Dimension = tuple[Value[Any], int]
"""A ranked tensor or buffer and one of its dimensions. It stands for the size."""
Quantity = int | Value | Dimension


class Formula:
    """`Formula(lambda a, b: a + 2 * b, x, y)` is that function of two quantities."""

    __slots__ = ("expr", "operands")

    def __init__(self, function: Callable[..., AffineExpr | int], *operands: Quantity) -> None:
        self.expr = as_expr(function(*map(Symbol, range(len(operands)))))
        """Symbol `i` is operand `i`."""
        self.operands = operands

    @staticmethod
    def sum(operands: Sequence[Quantity]) -> Formula:
        return Formula(lambda *terms: _balanced_sum(terms), *operands)

    @staticmethod
    def of_map(map: AffineMap, operands: Sequence[Quantity], offset: int = 0) -> list[Formula]:
        """One for each result of the map, plus `offset`."""

        def function_of(result: AffineExpr) -> Callable[..., AffineExpr]:
            return lambda *names: result.substitute(names[: map.dim_count], names[map.dim_count :]) + offset

        return [Formula(function_of(result), *operands) for result in map.results]


def _balanced_sum(terms: Sequence[AffineExpr]) -> AffineExpr:
    """An expression may not be deep, and an op may have many operands."""
    half = len(terms) // 2
    return _balanced_sum(terms[:half]) + _balanced_sum(terms[half:]) if half else terms[0]


Term = Quantity | Formula


class IndexBounds(NamedTuple):
    """What holds of an index wherever it is defined. As in MLIR, indices are taken not to overflow."""

    lower: Sequence[Term] = ()
    """It is at least each of these."""
    upper: Sequence[Term] = ()
    """It is at most each of these."""
    one_of: Sequence[Term] = ()
    """If there are any, it equals one of them."""
    step: int = 1
    """With one lower bound, it exceeds that by a multiple of this."""

    @staticmethod
    def minimum(terms: Sequence[Term]) -> IndexBounds:
        return IndexBounds(upper=terms, one_of=terms)

    @staticmethod
    def maximum(terms: Sequence[Term]) -> IndexBounds:
        return IndexBounds(lower=terms, one_of=terms)


def listed_size(shape: Sequence[int | None], dynamic_sizes: Sequence[Value], dim: int) -> int | Value:
    """For an op that has one operand for each `?` of a shape."""
    static = shape[dim]
    return dynamic_sizes[shape[:dim].count(None)] if static is None else static
