"""Affine expressions as sums of terms: simplifying them to the same text as MLIR, and bounding them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from pyopt.diagnostics import Invalid
from pyopt.index.affine import AffineExpr, AffineMap, Binary, Constant, Dim, Operator, Symbol, combine

_MOST_GROWTH = 4
"""Flattening `e mod c` writes `e` twice, so nested remainders can grow without bound."""


class LinearForm(NamedTuple):
    """`constant` plus each term times its coefficient, which is never 0.

    A term is a dimension, a symbol, or something that is not linear, such as a quotient.
    """

    terms: dict[AffineExpr, int]
    constant: int = 0

    def plus(self, other: LinearForm) -> LinearForm:
        terms = self.terms | {term: self.terms.get(term, 0) + factor for term, factor in other.terms.items()}
        return LinearForm({term: factor for term, factor in terms.items() if factor}, self.constant + other.constant)

    def times(self, scale: int) -> LinearForm:
        return LinearForm({term: factor * scale for term, factor in self.terms.items() if scale}, self.constant * scale)

    def over(self, divisor: int) -> LinearForm:
        """For a divisor of every coefficient and of the constant."""
        return LinearForm({term: factor // divisor for term, factor in self.terms.items()}, self.constant // divisor)


class _Flattener:
    def __init__(self) -> None:
        self._nonlinear: dict[AffineExpr, int] = {}
        """These are written in the order in which they were met."""
        self._known: dict[AffineExpr, LinearForm] = {}

    def flatten(self, expr: AffineExpr) -> LinearForm:
        if not isinstance(expr, Binary):
            return self._term(expr)
        if expr not in self._known:
            self._known[expr] = self._combine(expr.operator, self.flatten(expr.left), self.flatten(expr.right))
        return self._known[expr]

    def _term(self, expr: AffineExpr) -> LinearForm:
        if isinstance(expr, Constant):
            return LinearForm({}, expr.value)
        if isinstance(expr, Binary):
            self._nonlinear.setdefault(expr, len(self._nonlinear))
        return LinearForm({expr: 1})

    def _combine(self, operator: Operator, left: LinearForm, right: LinearForm) -> LinearForm:
        if operator == "+":
            return left.plus(right)
        if operator == "*" and not (left.terms and right.terms):
            return right.times(left.constant) if right.terms else left.times(right.constant)
        if right.terms or right.constant <= 0:
            divisor = self.rebuild(right)
            if operator != "*" and (quotient := self._exact_quotient(left, divisor)):
                return LinearForm({}) if operator == "mod" else quotient
            return self._term(combine(operator, self.rebuild(left), divisor))
        if operator == "mod":
            return left.plus(self._combine("floordiv", left, right).times(-right.constant))
        common = math.gcd(right.constant, left.constant, *left.terms.values())
        if common == right.constant:
            return left.over(common)
        return self._term(combine(operator, self.rebuild(left.over(common)), Constant(right.constant // common)))

    def _exact_quotient(self, dividend: LinearForm, divisor: AffineExpr) -> LinearForm | None:
        """The quotient by a symbol that is a factor of every term."""
        if dividend.constant or not isinstance(divisor, Symbol):
            return None
        total = LinearForm({})
        for term, factor in dividend.terms.items():
            if term is divisor:
                rest: AffineExpr = Constant(1)
            elif isinstance(term, Binary) and term.operator == "*" and divisor in (term.left, term.right):
                rest = term.left if term.right is divisor else term.right
            else:
                return None
            total = total.plus(self.flatten(rest).times(factor))
        return total

    def _rank(self, term: AffineExpr) -> tuple[int, int]:
        if isinstance(term, Dim | Symbol):
            return isinstance(term, Symbol), term.position
        return 2, self._nonlinear[term]

    def rebuild(self, form: LinearForm) -> AffineExpr:
        if not all(-(2**63) <= number < 2**63 for number in (form.constant, *form.terms.values())):
            raise Invalid("a coefficient does not fit in 64 bits")
        total: AffineExpr = Constant(0)
        for term in sorted(form.terms, key=self._rank):
            total += term * form.terms[term]
        return total + form.constant


def linear_form(expr: AffineExpr) -> LinearForm:
    try:
        return _Flattener().flatten(expr)
    except Invalid:
        return LinearForm({expr: 1})


def constant_difference(first: AffineExpr, second: AffineExpr) -> int | None:
    """`first - second`, if that is the same number everywhere."""
    difference = linear_form(first).plus(linear_form(second).times(-1))
    return None if difference.terms else difference.constant


@lru_cache(maxsize=4096)
def size_of(expr: AffineExpr) -> int:
    """How many operators, variables and constants the text of an expression has."""
    return 1 + size_of(expr.left) + size_of(expr.right) if isinstance(expr, Binary) else 1


def is_affine(expr: AffineExpr) -> bool:
    """Whether MLIR can read it: no product of dimensions, and no dimension in a divisor."""
    return not any(
        isinstance(part, Binary)
        and part.operator != "+"
        and part.right.dims
        and (part.operator != "*" or part.left.dims)
        for part in expr.walk()
    )


@lru_cache(maxsize=4096)
def simplify_expr(expr: AffineExpr) -> AffineExpr:
    """Collect like terms and cancel common divisors. Dimensions come first, then symbols, then the rest."""
    flattener = _Flattener()
    try:
        simplified = flattener.rebuild(flattener.flatten(expr))
    except Invalid:  # too deep or too large to write
        return expr
    return simplified if size_of(simplified) <= _MOST_GROWTH * size_of(expr) else expr


def simplify_map(map: AffineMap) -> AffineMap:
    return AffineMap(map.dim_count, map.symbol_count, tuple(simplify_expr(result) for result in map.results))


class Bounds(NamedTuple):
    """The lowest and the highest value, both included; None where there is no known limit."""

    lowest: int | None = None
    highest: int | None = None


def bounds_of(expr: AffineExpr, dims: Sequence[Bounds], symbols: Sequence[Bounds] = ()) -> Bounds:
    """Limits that hold for the expression, given those of its variables. They need not be tight."""
    if isinstance(expr, Constant):
        return Bounds(expr.value, expr.value)
    if isinstance(expr, Dim | Symbol):
        return (dims if isinstance(expr, Dim) else symbols)[expr.position]
    assert isinstance(expr, Binary)
    left, right = bounds_of(expr.left, dims, symbols), bounds_of(expr.right, dims, symbols)
    if expr.operator == "+":
        return Bounds(*(None if a is None or b is None else a + b for a, b in zip(left, right, strict=True)))
    if expr.operator == "*":
        return _product_bounds(left, right)
    divisor = right.lowest
    if divisor is None or divisor != right.highest or divisor <= 0:
        return Bounds()
    if expr.operator == "mod":
        if left.lowest is None or left.highest is None or left.lowest // divisor != left.highest // divisor:
            return Bounds(0, divisor - 1)
        return Bounds(left.lowest % divisor, left.highest % divisor)
    upward = divisor - 1 if expr.operator == "ceildiv" else 0
    return Bounds(*(None if limit is None else (limit + upward) // divisor for limit in left))


def _product_bounds(left: Bounds, right: Bounds) -> Bounds:
    if (scale := right.lowest) is not None and scale == right.highest:
        first, second = (None if limit is None else limit * scale for limit in left)
        return Bounds(first, second) if scale >= 0 else Bounds(second, first)
    corners = [a * b for a in left for b in right if a is not None and b is not None]
    return Bounds(min(corners), max(corners)) if len(corners) == 4 else Bounds()
