"""Simplifying, flattening and bounding an affine expression agree with evaluating it."""

import random
from itertools import product

from pyopt.index.affine import Binary, Constant, Dim, Symbol, combine
from pyopt.index.simplify import Bounds, bounds_of, constant_difference, linear_form, simplify_expr, size_of

POINTS = [((a, b), (s,)) for a, b, s in product((-7, 0, 12), (-3, 1, 8), (1, 6))]


def expression(rng, depth):
    if depth == 0:
        return rng.choice([Dim(0), Dim(1), Symbol(0), Constant(rng.randint(-9, 9))])
    operator = rng.choice(["+", "+", "+", "*", "*", "floordiv", "ceildiv", "mod"])
    if operator == "+":
        right = expression(rng, rng.randrange(depth))
    else:
        right = Symbol(0) if rng.random() < 0.15 else Constant(rng.randint(-4 if operator == "*" else 1, 8))
    return rng.choice([combine, Binary])(operator, expression(rng, depth - 1), right)


EXPRESSIONS = [expression(random.Random(seed), 1 + seed % 6) for seed in range(1000)]


def test_simplifying_keeps_values():
    for expr in EXPRESSIONS:
        simplified, form = simplify_expr(expr), linear_form(expr)
        for point in POINTS:
            total = form.constant + sum(factor * term.evaluate(*point) for term, factor in form.terms.items())
            assert expr.evaluate(*point) == simplified.evaluate(*point) == total, expr


def test_simplifying_comes_to_rest():
    for expr in EXPRESSIONS:
        for _ in range(4):
            expr = simplify_expr(expr)
        assert simplify_expr(expr) is expr


def test_bounds_hold():
    for expr in EXPRESSIONS:
        for dims in ([Bounds(-7, 12), Bounds(-3, 8)], [Bounds(-7, None), Bounds(None, 8)]):
            lowest, highest = bounds_of(expr, dims, [Bounds(1, 6)])
            values = [expr.evaluate(*point) for point in POINTS]
            assert lowest is None or lowest <= min(values), expr
            assert highest is None or highest >= max(values), expr


def test_known_answers():
    i, n = Dim(0), Symbol(0)
    assert simplify_expr((i * 4 + 2) // 8) is (i * 2 + 1) // 4
    assert simplify_expr(i // 4 * 4 + i % 4) is i
    assert simplify_expr((i * n + n) // n) is i + 1
    assert constant_difference(i + n + 3, n + i) == 3
    assert constant_difference(i, n) is None
    assert bounds_of(i * 4 + i % 3, [Bounds(0, 9)]) == Bounds(0, 38)


def test_nested_remainders_do_not_blow_up():
    expr = Dim(0)
    for divisor in range(50, 10, -1):
        expr = (expr * 3 + Dim(1)) % divisor
    assert size_of(simplify_expr(expr)) <= 4 * size_of(expr)
