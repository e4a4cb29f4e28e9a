"""Fused ops and conversions round once. The right values come from exact fractions."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

import pyopt

FRACTION_BITS = {"f8E4M3FN": 3, "bf16": 7, "f16": 10, "tf32": 10, "f32": 23, "f64": 52}


def nearest(exact, type):
    """For a number in the type's normal range."""
    size = abs(Fraction(exact))
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    unit = Fraction(2) ** (exponent - (size < Fraction(2) ** exponent) - FRACTION_BITS[type])
    return float(round(exact / unit) * unit)


def run_and_fold(op, number, source, target):
    module = pyopt.parse(f"""func.func @f() -> {target} {{
      %x = arith.constant {number!r} : {source}
      %r = arith.{op} %x : {source} to {target}
      return %r : {target}
    }}""")
    ran = float(module.call("f")[0])
    module.apply("canonicalize")
    assert op not in str(module)
    return ran, float(module.call("f")[0])


@pytest.mark.parametrize(
    ("width", "top", "target"),
    [(64, 60, "bf16"), (64, 62, "f32"), (64, 60, "tf32"), (32, 30, "bf16"), (128, 100, "f32"), (128, 100, "f64")],
)
@pytest.mark.parametrize(("op", "sign"), [("sitofp", 1), ("sitofp", -1), ("uitofp", 1)])
def test_an_integer_beside_a_tie_goes_to_the_nearest_float(op, sign, width, top, target):
    half = 1 << top - FRACTION_BITS[target] - 1
    for number in (sign * ((1 << top) + offset) for offset in (half + 1, half, 3 * half - 1, 3 * half)):
        assert run_and_fold(op, number, f"i{width}", target) == (nearest(number, target),) * 2


@pytest.mark.parametrize("target", ["f8E4M3FN", "bf16", "f16", "tf32", "f32"])
def test_a_double_beside_a_tie_goes_to_the_nearest_float(target):
    half = 2.0 ** -(FRACTION_BITS[target] + 1)
    for number in (1 + half + 2.0**-50, 1 + half, -1 - 3 * half + 2.0**-50):
        assert run_and_fold("truncf", number, "f64", target) == (nearest(Fraction(number), target),) * 2


FUSED = [
    "%r = math.fma %a, %b, %c : V",
    "%r = vector.fma %a, %b, %c : V",
    "%s = vector.extract %b[0] : E from V  %r = vector.outerproduct %a, %s, %c : V, E",
]


def fused(text, element, a, b, c):
    text = f"func.func @f(%a: V, %b: V, %c: V) -> V {{ {text}  return %r : V }}"
    text = text.replace("V", f"vector<{len(a)}xE>").replace("E", element)
    return pyopt.parse(text).call("f", *map(np.array, (a, b, c)))[0].tolist()


@pytest.mark.parametrize("text", FUSED)
@pytest.mark.parametrize(
    ("element", "a", "b", "c"),
    [
        ("f64", 0.1, 10.0, -1.0),
        ("f64", 1 + 2.0**-26, 1 + 2.0**-27, 2.0**-200),
        ("f64", 2.0**1000, 2.0**24, -(2.0**1023)),
        ("f32", 1 + 2.0**-12, 1 + 2.0**-12, 2.0**-100),
        ("bf16", 1 + 2.0**-4, 1 + 2.0**-4, 2.0**-100),
    ],
)
def test_a_fused_product_on_a_tie_is_moved_by_a_tiny_term(text, element, a, b, c):
    assert fused(text, element, [a], [b], [c]) == [nearest(Fraction(a) * Fraction(b) + Fraction(c), element)]


def test_fused_doubles_are_exact_at_any_scale():
    draw = random.Random(0).uniform
    a, b = ([math.ldexp(draw(-9, 9), int(draw(-540, 500))) for _ in range(500)] for _ in range(2))
    c = [-x * y * draw(0.5, 2) for x, y in zip(a, b, strict=True)]
    exact = [float(Fraction(x) * Fraction(y) + Fraction(z)) for x, y, z in zip(a, b, c, strict=True)]
    assert fused(FUSED[0], "f64", a, b, c) == exact
    assert fused(FUSED[0], "f64", [1e300, math.inf], [1e300, 2.0], [-math.inf, 1.0]) == [-math.inf, math.inf]
