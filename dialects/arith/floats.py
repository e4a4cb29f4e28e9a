"""Floating-point arithmetic."""

from __future__ import annotations

import math
from typing import ClassVar

from pyopt.decl import Commutative, Constants, FloatLike, Folded, Operand, Property, Result, field, inferred
from pyopt.dialects.arith.attributes import FastMathAttr
from pyopt.dialects.arith.folding import Computed, apply_to_floats, fits_python, scalar_of
from pyopt.ir import FloatAttr


class FloatOp(Computed):
    fastmath: Property[FastMathAttr] = field(default=FastMathAttr())

    only_moves_bits: ClassVar[bool] = False
    """Whether the op keeps the payload of a NaN, which a Python float may not."""

    def formula(self, *numbers: float) -> float:
        """The result before it is rounded to the op's type."""
        raise NotImplementedError

    def compute(self, *operands: FloatAttr) -> FloatAttr | None:
        if self.only_moves_bits and any(math.isnan(operand.value) for operand in operands):
            return None
        return apply_to_floats(self.formula, operands)


class FloatUnaryOp(FloatOp):
    operand: Operand[FloatLike]
    result: Result[FloatLike] = inferred("operand")
    syntax = "$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"


class FloatBinaryOp(FloatOp):
    lhs: Operand[FloatLike]
    rhs: Operand[FloatLike] = field(type_of="lhs")
    result: Result[FloatLike] = inferred("lhs")
    syntax = "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"

    neutral: ClassVar[float | None] = None
    """The right operand that leaves every left one as it is, zeros of either sign included."""

    def simplify(self, constants: Constants) -> Folded | None:
        rhs = scalar_of(constants[1])
        if self.neutral is None or not isinstance(rhs, FloatAttr) or not fits_python(rhs.type):
            return None
        # Unlike `==`, the text tells the two zeros apart and finds a NaN.
        return self.lhs if repr(rhs.value) == repr(self.neutral) else None


class NegFOp(FloatUnaryOp, name="arith.negf"):
    """Flip the sign of a float."""

    only_moves_bits = True

    def formula(self, *numbers: float) -> float:
        return -numbers[0]

    def simplify(self, constants: Constants) -> Folded | None:
        inner = self.operand.producer
        return inner.operand if isinstance(inner, NegFOp) else None


class AddFOp(FloatBinaryOp, Commutative, name="arith.addf"):
    """Add floats."""

    neutral = -0.0

    def formula(self, *numbers: float) -> float:
        return numbers[0] + numbers[1]


class SubFOp(FloatBinaryOp, name="arith.subf"):
    """Subtract floats."""

    neutral = 0.0

    def formula(self, *numbers: float) -> float:
        return numbers[0] - numbers[1]


class MulFOp(FloatBinaryOp, Commutative, name="arith.mulf"):
    """Multiply floats."""

    neutral = 1.0

    def formula(self, *numbers: float) -> float:
        return numbers[0] * numbers[1]

    def simplify(self, constants: Constants) -> Folded | None:
        rhs = scalar_of(constants[1])
        is_zero = isinstance(rhs, FloatAttr) and fits_python(rhs.type) and rhs.value == 0
        return self.rhs if is_zero and {"nnan", "nsz"} <= self.fastmath.flags else super().simplify(constants)


class DivFOp(FloatBinaryOp, name="arith.divf"):
    """Divide floats."""

    neutral = 1.0

    def formula(self, *numbers: float) -> float:
        a, b = numbers
        return a / b if b else a * math.copysign(math.inf, b)


class RemFOp(FloatBinaryOp, name="arith.remf"):
    """The remainder of a division that rounds toward zero; it has the sign of `lhs`."""

    def formula(self, *numbers: float) -> float:
        return math.fmod(*numbers)


class FloatExtremeOp(FloatBinaryOp, Commutative):
    is_maximum: ClassVar[bool] = False
    ignores_nan: ClassVar[bool] = False

    def formula(self, *numbers: float) -> float:
        real = [number for number in numbers if not math.isnan(number)]
        if len(real) < (1 if self.ignores_nan else 2):
            return math.nan
        ordered = sorted(real, key=lambda number: (number, math.copysign(1, number)))
        return ordered[-1 if self.is_maximum else 0]

    def simplify(self, constants: Constants) -> Folded | None:
        return self.lhs if self.lhs is self.rhs else super().simplify(constants)


class MaximumFOp(FloatExtremeOp, name="arith.maximumf"):
    """The larger of two floats, or NaN if either is. -0.0 is less than 0.0."""

    is_maximum = True
    neutral = -math.inf


class MinimumFOp(FloatExtremeOp, name="arith.minimumf"):
    """The smaller of two floats, or NaN if either is. -0.0 is less than 0.0."""

    neutral = math.inf


class MaxNumFOp(FloatExtremeOp, name="arith.maxnumf"):
    """The larger of two floats; if one is NaN, the other."""

    is_maximum = True
    ignores_nan = True
    neutral = math.nan


class MinNumFOp(FloatExtremeOp, name="arith.minnumf"):
    """The smaller of two floats; if one is NaN, the other."""

    ignores_nan = True
    neutral = math.nan
