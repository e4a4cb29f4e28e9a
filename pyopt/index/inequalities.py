"""Bounds on sums of integer variables, each of which is bounded in terms of earlier ones."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from math import gcd, inf
from typing import NamedTuple

from pyopt.index.affine import AffineExpr, Binary, Constant, Symbol
from pyopt.index.simplify import LinearForm

_MOST_STEPS = 96
"""After so many substitutions, a question is settled with each variable's own least and greatest value."""
_MOST_TERMS = 16
_HUGE = 2**64

_Limit = tuple[LinearForm, int]
"""A form and a positive divisor: their exact quotient."""


class _Variable(NamedTuple):
    lower: Sequence[_Limit]
    upper: Sequence[_Limit]
    one_of: Sequence[LinearForm]
    least: float
    greatest: float


def number(value: int) -> LinearForm:
    return LinearForm({}, value)


def _position(term: AffineExpr) -> int:
    assert isinstance(term, Symbol)
    return term.position


def _key(form: LinearForm) -> Hashable:
    return frozenset(form.terms.items()), form.constant


def _is_small(form: LinearForm) -> bool:
    """A larger form gets a variable of its own, or a long chain of sums would take quadratic time."""
    return len(form.terms) <= _MOST_TERMS and all(abs(each) <= _HUGE for each in (form.constant, *form.terms.values()))


def _floor(value: float, divisor: int) -> float:
    return value if value in (inf, -inf) else value // divisor


class Inequalities:
    """Variables are the symbols of linear forms. A bound is found by replacing the latest one, again and again."""

    def __init__(self) -> None:
        self._variables: list[_Variable] = []
        self._derived: dict[Hashable, LinearForm] = {}
        self._steps = 0

    def variable(
        self, lower: Sequence[LinearForm] = (), upper: Sequence[LinearForm] = (), one_of: Sequence[LinearForm] = ()
    ) -> LinearForm:
        """A number that is at least each of `lower`, at most each of `upper`, and equal to one of `one_of`, if any."""
        if one_of and _is_small(one_of[0]) and all(each == one_of[0] for each in one_of):
            return one_of[0]
        return self._add([(form, 1) for form in lower], [(form, 1) for form in upper], one_of)

    def _add(self, lower: Sequence[_Limit], upper: Sequence[_Limit], one_of: Sequence[LinearForm] = ()) -> LinearForm:
        ends = []
        for sign, limits in ((-1, lower), (1, upper)):
            found = [_floor(self._roughly(form.times(sign)), divisor) for form, divisor in limits]
            found.append(max((self._roughly(form.times(sign)) for form in one_of), default=inf))
            ends.append(sign * min(found))
        self._variables.append(_Variable(lower, upper, one_of, *ends))
        return LinearForm({Symbol(len(self._variables) - 1): 1})

    def evaluate(self, expr: AffineExpr, symbols: Sequence[LinearForm]) -> LinearForm:
        if isinstance(expr, Constant):
            return number(expr.value)
        if not isinstance(expr, Binary):
            return symbols[_position(expr)]
        left, right = self.evaluate(expr.left, symbols), self.evaluate(expr.right, symbols)
        if expr.operator == "+":
            return left.plus(right)
        if expr.operator == "*" and not (left.terms and right.terms):
            return right.times(left.constant) if right.terms else left.times(right.constant)
        if right.terms or (divisor := right.constant) <= 0:
            return self._nonlinear(expr.operator, left, right)
        if expr.operator == "mod":
            return left.plus(self.quotient(left, divisor).times(-divisor))
        return self.quotient(left.plus(number(divisor - 1)) if expr.operator == "ceildiv" else left, divisor)

    def quotient(self, form: LinearForm, divisor: int) -> LinearForm:
        """Rounded down, by a positive divisor."""
        whole = {term: factor // divisor for term, factor in form.terms.items() if factor % divisor == 0}
        exact = LinearForm(whole, form.constant // divisor)
        rest = form.plus(exact.times(-divisor))
        if not rest.terms:
            return exact
        if (key := (_key(rest), divisor)) not in self._derived:
            self._derived[key] = self._add([(rest.plus(number(1 - divisor)), divisor)], [(rest, divisor)])
        return exact.plus(self._derived[key])

    def _nonlinear(self, operator: str, left: LinearForm, right: LinearForm) -> LinearForm:
        if (key := (operator, _key(left), _key(right))) not in self._derived:
            lower, upper = [], []
            (a, b), (c, d) = ((self.lowest(form), self.highest(form)) for form in (left, right))
            if operator == "mod" and c is not None and c > 0:
                lower, upper = [number(0)], [right.plus(number(-1))]
            elif a is None or c is None or min(a, c) < 0:
                pass
            elif operator == "*":
                lower = [number(a * c)]
                upper = [form.times(most) for form, most in ((left, d), (right, b)) if most is not None]
            elif c > 0:
                lower, upper = [number(0)], [left]
            self._derived[key] = self.variable(lower, upper)
        return self._derived[key]

    def highest(self, form: LinearForm) -> int | None:
        self._steps = _MOST_STEPS
        found = self._search(form, 1)
        return None if found == inf else int(found)

    def lowest(self, form: LinearForm) -> int | None:
        found = self.highest(form.times(-1))
        return None if found is None else -found

    @staticmethod
    def known_divisor(form: LinearForm) -> int:
        return gcd(form.constant, *form.terms.values())

    def _roughly(self, form: LinearForm) -> float:
        """An upper bound that takes the variables to be independent."""
        total: float = form.constant if abs(form.constant) <= _HUGE**2 else inf
        for term, factor in form.terms.items():
            variable = self._variables[_position(term)]
            end = variable.greatest if factor > 0 else variable.least
            if abs(end) > _HUGE or abs(factor) > _HUGE:
                return inf
            total += factor * end
        return total

    def _search(self, form: LinearForm, scale: int) -> float:
        """An upper bound on the whole number `form / scale`."""
        best = _floor(self._roughly(form), scale)
        self._steps -= 1
        if not form.terms or self._steps < 0:
            return best
        latest = max(form.terms, key=_position)
        factor, variable = form.terms[latest], self._variables[_position(latest)]
        rest = LinearForm({term: each for term, each in form.terms.items() if term is not latest}, form.constant)
        limits = variable.upper if factor > 0 else variable.lower
        for limit, divisor in limits:
            best = min(best, self._search(rest.times(divisor).plus(limit.times(factor)), scale * divisor))
        if variable.one_of and len(limits) < len(variable.one_of):
            best = min(best, max(self._search(rest.plus(each.times(factor)), scale) for each in variable.one_of))
        return best
