"""Mathematical functions."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from pyopt import ir
from pyopt.decl import (
    BoolLike,
    Constants,
    Elementwise,
    FloatLike,
    Folded,
    IntegerOrIndexLike,
    Operand,
    Property,
    Result,
    Speculatable,
    constant_int,
    field,
    inferred,
)
from pyopt.diagnostics import Invalid
from pyopt.dialects import arith
from pyopt.dialects.arith.folding import Computed, apply_to_floats, fits_python, map_elements, rounded_ratio
from pyopt.ir import FloatAttr, IntegerAttr


class FloatFunction(arith.FloatOp):
    function: ClassVar[staticmethod[..., float]]

    def formula(self, *numbers: float) -> float:
        return type(self).function(*numbers)


class UnaryFunction(FloatFunction, arith.FloatUnaryOp):
    pass


class BinaryFunction(FloatFunction, arith.FloatBinaryOp):
    pass


def _to_whole(to_integer: Callable[[float], int]) -> staticmethod[..., float]:
    """A rounding that keeps infinities, NaN and the sign of a zero."""
    return staticmethod(lambda x: math.copysign(to_integer(x), x) if math.isfinite(x) else x)


def _half_away_from_zero(number: float) -> int:
    fraction, whole = math.modf(abs(number))
    return int(whole) + (fraction >= 0.5)


class AbsFOp(UnaryFunction, name="math.absf"):
    """The magnitude of a float."""

    function = staticmethod(math.fabs)
    only_moves_bits = True


class AcosOp(UnaryFunction, name="math.acos"):
    """The inverse cosine."""

    function = staticmethod(math.acos)


class AcoshOp(UnaryFunction, name="math.acosh"):
    """The inverse hyperbolic cosine."""

    function = staticmethod(math.acosh)


class AsinOp(UnaryFunction, name="math.asin"):
    """The inverse sine."""

    function = staticmethod(math.asin)


class AsinhOp(UnaryFunction, name="math.asinh"):
    """The inverse hyperbolic sine."""

    function = staticmethod(math.asinh)


class AtanOp(UnaryFunction, name="math.atan"):
    """The inverse tangent."""

    function = staticmethod(math.atan)


class AtanhOp(UnaryFunction, name="math.atanh"):
    """The inverse hyperbolic tangent."""

    function = staticmethod(math.atanh)


class CbrtOp(UnaryFunction, name="math.cbrt"):
    """The cube root."""

    function = staticmethod(math.cbrt)


class CeilOp(UnaryFunction, name="math.ceil"):
    """Round up to a whole number."""

    function = _to_whole(math.ceil)


class CosOp(UnaryFunction, name="math.cos"):
    """The cosine of an angle in radians."""

    function = staticmethod(math.cos)


class CoshOp(UnaryFunction, name="math.cosh"):
    """The hyperbolic cosine."""

    function = staticmethod(math.cosh)


class ErfOp(UnaryFunction, name="math.erf"):
    """The error function."""

    function = staticmethod(math.erf)


class ErfcOp(UnaryFunction, name="math.erfc"):
    """One minus the error function."""

    function = staticmethod(math.erfc)


class ExpOp(UnaryFunction, name="math.exp"):
    """e to the power of the operand."""

    function = staticmethod(math.exp)


class Exp2Op(UnaryFunction, name="math.exp2"):
    """2 to the power of the operand."""

    function = staticmethod(math.exp2)


class ExpM1Op(UnaryFunction, name="math.expm1"):
    """`exp(x) - 1`, accurate near zero."""

    function = staticmethod(math.expm1)


class FloorOp(UnaryFunction, name="math.floor"):
    """Round down to a whole number."""

    function = _to_whole(math.floor)


class LogOp(UnaryFunction, name="math.log"):
    """The natural logarithm."""

    function = staticmethod(math.log)


class Log10Op(UnaryFunction, name="math.log10"):
    """The logarithm to base 10."""

    function = staticmethod(math.log10)


class Log1pOp(UnaryFunction, name="math.log1p"):
    """`log(1 + x)`, accurate near zero."""

    function = staticmethod(math.log1p)


class Log2Op(UnaryFunction, name="math.log2"):
    """The logarithm to base 2."""

    function = staticmethod(math.log2)


class RoundOp(UnaryFunction, name="math.round"):
    """Round to the nearest whole number, with ties away from zero."""

    function = _to_whole(_half_away_from_zero)


class RoundEvenOp(UnaryFunction, name="math.roundeven"):
    """Round to the nearest whole number, with ties to the even one."""

    function = _to_whole(round)


class RsqrtOp(UnaryFunction, name="math.rsqrt"):
    """One over the square root."""

    function = staticmethod(lambda x: 1 / math.sqrt(x))


class SinOp(UnaryFunction, name="math.sin"):
    """The sine of an angle in radians."""

    function = staticmethod(math.sin)


class SinhOp(UnaryFunction, name="math.sinh"):
    """The hyperbolic sine."""

    function = staticmethod(math.sinh)


class SqrtOp(UnaryFunction, name="math.sqrt"):
    """The square root."""

    function = staticmethod(math.sqrt)


class TanOp(UnaryFunction, name="math.tan"):
    """The tangent of an angle in radians."""

    function = staticmethod(math.tan)


class TanhOp(UnaryFunction, name="math.tanh"):
    """The hyperbolic tangent."""

    function = staticmethod(math.tanh)


class TruncOp(UnaryFunction, name="math.trunc"):
    """Round toward zero to a whole number."""

    function = _to_whole(math.trunc)


class Atan2Op(BinaryFunction, name="math.atan2"):
    """The angle of the point whose y is `lhs` and whose x is `rhs`."""

    function = staticmethod(math.atan2)


class CopySignOp(BinaryFunction, name="math.copysign"):
    """The magnitude of `lhs` with the sign of `rhs`."""

    function = staticmethod(math.copysign)
    only_moves_bits = True


class PowFOp(BinaryFunction, name="math.powf"):
    """Raise a float to the power of a float."""

    function = staticmethod(math.pow)


class FPowIOp(arith.FloatOp, name="math.fpowi"):
    """Raise a float to the power of a signed integer."""

    lhs: Operand[FloatLike]
    rhs: Operand[IntegerOrIndexLike]
    result: Result[FloatLike] = inferred("lhs")
    syntax = "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs) `,` type($rhs)"

    def verify(self) -> None:
        lhs, rhs = ir.types_of(self.operands)
        if (ir.element_type(lhs) is lhs) != (ir.element_type(rhs) is rhs):
            raise Invalid(f"requires one shape for both operands, but has '{lhs}' and '{rhs}'")

    def compute(self, *operands: Any) -> FloatAttr | None:
        base, exponent = operands
        if abs(exponent.signed) > 2**53:  # as a float it would lose its parity
            return None
        return apply_to_floats(lambda x: math.pow(x, exponent.signed), [base])


class FmaOp(arith.FloatOp, name="math.fma"):
    """`a * b + c`, rounded once."""

    a: Operand[FloatLike]
    b: Operand[FloatLike] = field(type_of="a")
    c: Operand[FloatLike] = field(type_of="a")
    result: Result[FloatLike] = inferred("a")
    syntax = "$a `,` $b `,` $c (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"

    def compute(self, *operands: FloatAttr) -> FloatAttr | None:
        if not all(math.isfinite(operand.value) for operand in operands):
            return None
        (a, under_a), (b, under_b), (c, under_c) = (operand.value.as_integer_ratio() for operand in operands)
        if numerator := a * b * under_c + c * under_a * under_b:
            return rounded_ratio(numerator, under_a * under_b * under_c, operands[0].type)
        return apply_to_floats(lambda x, y, z: x * y + z, operands)  # exact, and it gives the zero its sign


class ClampFOp(arith.FloatOp, name="math.clampf"):
    """The float between `min` and `max` that is nearest to `value`."""

    value: Operand[FloatLike]
    min: Operand[FloatLike] = field(type_of="value")
    max: Operand[FloatLike] = field(type_of="value")
    result: Result[FloatLike] = inferred("value")
    syntax = "$value `to` ` ` `[` $min `,` $max `]` (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"

    def compute(self, *operands: FloatAttr) -> FloatAttr | None:
        value, low, high = operands
        # Targets differ on a NaN, on crossed bounds, and on which of two zeros they pick.
        if not fits_python(value.type) or math.isnan(value.value) or not low.value <= high.value:
            return None
        if len({operand for operand in operands if operand.value == 0}) > 1:
            return None
        return low if value.value < low.value else high if value.value > high.value else value


class SincosOp(Elementwise, Speculatable, name="math.sincos"):
    """The sine and the cosine of an angle in radians."""

    operand: Operand[FloatLike]
    sin: Result[FloatLike] = inferred("operand", ssa_name="sin")
    cos: Result[FloatLike] = inferred("operand", ssa_name="cos")
    fastmath: Property[arith.FastMathAttr] = field(default=arith.FastMathAttr())
    syntax = "$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($operand)"

    def fold(self, constants: Constants) -> Sequence[Folded] | None:
        sin = map_elements(lambda x: apply_to_floats(math.sin, [x]), constants, self.sin.type)
        cos = map_elements(lambda x: apply_to_floats(math.cos, [x]), constants, self.cos.type)
        return (sin, cos) if sin and cos else None


class ClassificationOp(Computed):
    operand: Operand[FloatLike]
    result: Result[BoolLike] = inferred("operand", arith.bools_like)
    fastmath: Property[arith.FastMathAttr] = field(default=arith.FastMathAttr())
    syntax = "$operand attr-dict `:` type($operand)"

    def test(self, number: FloatAttr) -> bool:
        raise NotImplementedError

    def compute(self, *operands: FloatAttr) -> IntegerAttr | None:
        return IntegerAttr(self.test(operands[0]), ir.i1) if fits_python(operands[0].type) else None


class IsFiniteOp(ClassificationOp, name="math.isfinite"):
    """Whether a float is neither infinite nor NaN."""

    def test(self, number: FloatAttr) -> bool:
        return math.isfinite(number.value)


class IsInfOp(ClassificationOp, name="math.isinf"):
    """Whether a float is infinite."""

    def test(self, number: FloatAttr) -> bool:
        return math.isinf(number.value)


class IsNaNOp(ClassificationOp, name="math.isnan"):
    """Whether a float is NaN."""

    def test(self, number: FloatAttr) -> bool:
        return math.isnan(number.value)


class IsNormalOp(ClassificationOp, name="math.isnormal"):
    """Whether a float is finite, not zero and not subnormal."""

    def test(self, number: FloatAttr) -> bool:
        exact = number.type.encoding.exact(number.bits)
        return not isinstance(exact, float) and exact[1] >> number.type.encoding.fraction_bits != 0


class IntegerUnaryOp(Computed):
    operand: Operand[IntegerOrIndexLike]
    result: Result[IntegerOrIndexLike] = inferred("operand")
    syntax = "$operand attr-dict `:` type($result)"

    def formula(self, number: IntegerAttr) -> int:
        raise NotImplementedError

    def compute(self, *operands: IntegerAttr) -> IntegerAttr:
        return IntegerAttr(self.formula(operands[0]), operands[0].type)


class AbsIOp(IntegerUnaryOp, name="math.absi"):
    """The magnitude of a signed integer."""

    def formula(self, number: IntegerAttr) -> int:
        return abs(number.signed)


class CountLeadingZerosOp(IntegerUnaryOp, name="math.ctlz"):
    """How many zero bits stand above the highest set bit."""

    def formula(self, number: IntegerAttr) -> int:
        return number.type.width - number.unsigned.bit_length()


class CountTrailingZerosOp(IntegerUnaryOp, name="math.cttz"):
    """How many zero bits stand below the lowest set bit."""

    def formula(self, number: IntegerAttr) -> int:
        bits = number.unsigned
        return (bits & -bits).bit_length() - 1 if bits else number.type.width


class CtPopOp(IntegerUnaryOp, name="math.ctpop"):
    """How many bits are set."""

    def formula(self, number: IntegerAttr) -> int:
        return number.unsigned.bit_count()


class IPowIOp(arith.IntegerBinaryOp, name="math.ipowi"):
    """Raise a signed integer to the power of another, rounding toward zero."""

    def formula(self, a: int, b: int, width: int) -> int | None:
        if b >= 0:
            return pow(a, b, 1 << width)
        if abs(a) == 1:
            return a if b % 2 else 1
        return 0 if a else None

    def speculation_hazard(self) -> str | None:
        exponent = constant_int(self.rhs)
        return "could divide by zero" if exponent is None or exponent < 0 else None
