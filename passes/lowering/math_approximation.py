"""`--math-approximate`.

Each polynomial minimizes the largest relative error of its function on its interval. The coefficients were rounded to
f32 one at a time, from the lowest power up, and the rest fitted again. The highest power comes first.
"""

from __future__ import annotations

import math as numbers
from collections.abc import Callable, Sequence
from typing import Literal, get_args

from pyopt import ir
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, math
from pyopt.dialects.arith.build import cast, constant
from pyopt.ir import Builder, Operation, Type, Value
from pyopt.passes.transforms.fold import rewrite_and_fold
from pyopt.pipeline import Pass, option
from pyopt.rewrite import Report, Rewriter

Function = Literal["exp", "log", "tanh", "erf"]
Approximated = math.ExpOp | math.LogOp | math.TanhOp | math.ErfOp

_EXP = (0.0013820742, 0.008368676, 0.041668266, 0.16666521, 0.49999994)
"""(exp(r) - 1 - r) / r^2, for |r| <= log(2) / 2."""
_LOG = (-0.076219074, 0.12908173, -0.13244839, 0.14181265, -0.16608757, 0.20001999, -0.250016, 0.33333325, -0.49999988)
"""(log(1 + f) - f) / f^2, for 1 + f from sqrt(1/2) to sqrt(2)."""
_TANH = (-0.005716203, 0.020649709, -0.053743172, 0.13331486, -0.33333284)
"""(tanh(a) - a) / a^3 in terms of a^2, for a < 0.625."""
_ERF = (-0.00060342683, 0.005001473, -0.026772091, 0.11281961, -0.37612507, 0.12837915)
"""(erf(a) - a) / a in terms of a^2, for a < 0.875."""
_LOG_ERFC = (-9.752339e-06, 0.00030804356, -0.0035826468, 0.02363606, -0.10609127, -0.6352389, -1.1286271)
"""log(1 - erf(a)) / a, for a from 0.875 to 4."""

_LOG_2_HIGH = 355 / 512
"""So short that its product with an exponent is exact."""
_LOG_2_LOW = numbers.log(2) - _LOG_2_HIGH
_FRACTION_BITS, _EXPONENT_BIAS = 23, 127
_BITS_OF_SQRT_HALF = 0x3F3504F3


class MathApproximate(Pass, name="math-approximate"):
    """Compute exp, log, tanh and erf by polynomials, which vectorize, instead of by calls to a library."""

    only: tuple[Function, ...] = option(default=get_args(Function), help="The functions to replace.")

    def run(self, root: Operation, report: Report) -> None:
        def approximate_chosen(op: Approximated, rewriter: Rewriter) -> None:
            if op.name.removeprefix("math.") in self.only:
                approximate(op, rewriter)

        rewrite_and_fold(root, [approximate_chosen], report)


def approximate(op: Approximated, rewriter: Rewriter) -> None:
    """Narrower types are computed in f32."""
    type = op.result.type
    if not isinstance(type, ir.FloatType | ir.VectorType):
        raise Decline("it works on a tensor; see --convert-elementwise-to-linalg")
    if (element := ir.element_type(type)) not in (ir.f32, ir.FloatType("f16"), ir.FloatType("bf16")):
        raise Decline(f"the polynomials are for f32, f16 and bf16, not for {element}")
    x = cast(rewriter, op.operands[0], ir.f32)
    rewriter.replace(op, [cast(rewriter, _FUNCTIONS[op.__class__](_Emitter(rewriter, x.type), x), element)])


Number = Value | float


class _Emitter:
    """Arithmetic on f32 and i32 values of one shape. No op has a fastmath flag: each rounding is counted on."""

    def __init__(self, builder: Builder, type: Type) -> None:
        self.builder = builder
        self.floats, self.integers = type, ir.with_element_type(type, ir.i32)

    def _result(self, op: Operation) -> Value:
        return self.builder.insert(op).results[0]

    def _value(self, number: Number, type: Type | None = None) -> Value:
        return number if isinstance(number, Value) else constant(self.builder, number, type or self.floats)

    def unary(self, kind: type[arith.FloatUnaryOp], x: Value) -> Value:
        return self._result(kind(operand=x))

    def binary(self, kind: type[arith.FloatBinaryOp | arith.IntegerBinaryOp], lhs: Number, rhs: Number) -> Value:
        type = self.floats if issubclass(kind, arith.FloatBinaryOp) else self.integers
        return self._result(kind(lhs=self._value(lhs, type), rhs=self._value(rhs, type)))

    def fma(self, a: Number, b: Number, c: Number) -> Value:
        return self._result(math.FmaOp(a=self._value(a), b=self._value(b), c=self._value(c)))

    def polynomial(self, coefficients: Sequence[float], x: Value) -> Value:
        total = self._value(coefficients[0])
        for coefficient in coefficients[1:]:
            total = self.fma(total, x, coefficient)
        return total

    def choose(self, x: Value, predicate: str, bound: Number, chosen: Number, otherwise: Number) -> Value:
        holds = self._result(arith.CmpFOp(predicate=predicate, lhs=x, rhs=self._value(bound)))
        return self._result(
            arith.SelectOp(condition=holds, true_value=self._value(chosen), false_value=self._value(otherwise))
        )

    def at_most(self, x: Value, bound: float) -> Value:
        """NaN gives the bound too."""
        return self.choose(x, "olt", bound, x, bound)

    def reinterpret(self, x: Value) -> Value:
        return self._result(arith.BitcastOp(source=x, result=self.integers if x.type is self.floats else self.floats))

    def times_power_of_two(self, x: Value, exponent: Value) -> Value:
        biased = self.binary(arith.AddIOp, exponent, _EXPONENT_BIAS)
        return self.binary(arith.MulFOp, x, self.reinterpret(self.binary(arith.ShLIOp, biased, _FRACTION_BITS)))


def _exp_parts(emit: _Emitter, x: Value) -> tuple[Value, Value]:
    """For a moderate `x`: a number near 1, and the power of two by which it gives `exp(x)`."""
    exponent = emit.unary(math.FloorOp, emit.fma(x, 1 / numbers.log(2), 0.5))
    rest = emit.fma(exponent, -_LOG_2_LOW, emit.fma(exponent, -_LOG_2_HIGH, x))
    above_one = emit.fma(emit.polynomial(_EXP, rest), emit.binary(arith.MulFOp, rest, rest), rest)
    return emit.binary(arith.AddFOp, above_one, 1), cast(emit.builder, exponent, ir.i32)


def _exp(emit: _Emitter, x: Value) -> Value:
    """Scaling in two halves reaches the subnormal numbers, zero and infinity."""
    power, exponent = _exp_parts(emit, emit.at_most(emit.choose(x, "ogt", -104, x, -104), 89))
    half = emit.binary(arith.ShRSIOp, exponent, 1)
    power = emit.times_power_of_two(emit.times_power_of_two(power, half), emit.binary(arith.SubIOp, exponent, half))
    return emit.choose(x, "uno", x, x, power)


def _log(emit: _Emitter, x: Value) -> Value:
    least_normal = 2.0 ** (1 - _EXPONENT_BIAS)
    bits = emit.reinterpret(emit.choose(x, "olt", least_normal, emit.binary(arith.MulFOp, x, 2**_FRACTION_BITS), x))
    power = emit.binary(arith.ShRSIOp, emit.binary(arith.SubIOp, bits, _BITS_OF_SQRT_HALF), _FRACTION_BITS)
    near_one = emit.reinterpret(emit.binary(arith.SubIOp, bits, emit.binary(arith.ShLIOp, power, _FRACTION_BITS)))
    scaled_by = emit.choose(x, "olt", least_normal, _FRACTION_BITS, 0)
    exponent = emit.binary(arith.SubFOp, cast(emit.builder, power, ir.f32), scaled_by)
    f = emit.binary(arith.SubFOp, near_one, 1)
    of_fraction = emit.fma(emit.polynomial(_LOG, f), emit.binary(arith.MulFOp, f, f), f)
    total = emit.fma(exponent, _LOG_2_HIGH, emit.fma(exponent, _LOG_2_LOW, of_fraction))
    if_positive = emit.choose(x, "olt", numbers.inf, total, x)
    return emit.choose(x, "ogt", 0, if_positive, emit.choose(x, "oeq", 0, -numbers.inf, numbers.nan))


def _tanh(emit: _Emitter, x: Value) -> Value:
    a = emit.unary(math.AbsFOp, x)
    square = emit.binary(arith.MulFOp, a, a)
    small = emit.fma(emit.binary(arith.MulFOp, emit.polynomial(_TANH, square), square), a, a)
    growth = emit.times_power_of_two(*_exp_parts(emit, emit.binary(arith.MulFOp, emit.at_most(a, 10), 2)))
    large = emit.binary(arith.SubFOp, 1, emit.binary(arith.DivFOp, 2, emit.binary(arith.AddFOp, growth, 1)))
    return emit.binary(math.CopySignOp, emit.choose(a, "oge", 0.625, large, small), x)


def _erf(emit: _Emitter, x: Value) -> Value:
    a = emit.unary(math.AbsFOp, x)
    small = emit.fma(emit.polynomial(_ERF, emit.binary(arith.MulFOp, a, a)), a, a)
    limited = emit.at_most(a, 4)
    log_of_rest = emit.binary(arith.MulFOp, emit.polynomial(_LOG_ERFC, limited), limited)
    large = emit.binary(arith.SubFOp, 1, emit.times_power_of_two(*_exp_parts(emit, log_of_rest)))
    return emit.binary(math.CopySignOp, emit.choose(a, "oge", 0.875, large, small), x)


_FUNCTIONS: dict[type[Operation], Callable[[_Emitter, Value], Value]] = {
    math.ExpOp: _exp,
    math.LogOp: _log,
    math.TanhOp: _tanh,
    math.ErfOp: _erf,
}
