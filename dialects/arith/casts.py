"""Conversions between number types."""

from __future__ import annotations

import math
from typing import Annotated, Any, ClassVar

from pyopt import ir
from pyopt.decl import (
    Constants,
    Constraint,
    Elementwise,
    FloatLike,
    Folded,
    IntegerLike,
    Op,
    Operand,
    Property,
    Result,
    Speculatable,
    by_signature,
    field,
)
from pyopt.decl.constraints import is_signless_integer
from pyopt.diagnostics import Invalid
from pyopt.dialects.arith.attributes import FastMathAttr, OverflowAttr, RoundingMode
from pyopt.dialects.arith.folding import Computed, fits_python, rounded, rounded_ratio
from pyopt.dialects.arith.ops import integer_range
from pyopt.ir import FloatAttr, IntegerAttr, Type, Value
from pyopt.ir.dense import ScalarAttr, ScalarType, scalar_type


def _integers_or(description: str, kind: type[Type]) -> Constraint:
    def test(type: Type) -> bool:
        element = ir.element_type(type)
        return not isinstance(type, ir.UnrankedMemRefType) and (
            is_signless_integer(element) or isinstance(element, kind)
        )

    return Constraint(f"a signless integer or {description}, or a vector, tensor or memref of them", test)


IndexCastable = Annotated[Type, _integers_or("an index", ir.IndexType)]
BitCastable = Annotated[Type, _integers_or("a float", ir.FloatType)]


def _element(value: Value) -> ScalarType:
    return scalar_type(ir.element_type(value.type))


def _check_cast(op: Op, widening: bool | None) -> None:
    """Only the element may change: to a wider one, a narrower one, or, given None, to any."""
    source, result = op.operands[0], op.results[0]
    if type(source.type) is not type(result.type) and not isinstance(source.type, ScalarType):
        raise Invalid(f"cannot cast '{source.type}' to another kind of type, '{result.type}'")
    for part in ("shape", "encoding") if isinstance(source.type, ir.TensorType) else ("shape",):
        if getattr(source.type, part, None) != getattr(result.type, part, None):
            raise Invalid(f"must keep the {part}, but casts '{source.type}' to '{result.type}'")
    before, after = _element(source), _element(result)
    if widening is not None and not (after.width > before.width if widening else after.width < before.width):
        raise Invalid(
            f"result type '{after}' must be {'wider' if widening else 'narrower'} than operand type '{before}'"
        )


class CastOp(Computed):
    source: Operand[Type]
    result: Result[Type]
    syntax = "$source attr-dict `:` type($source) `to` type($result)"

    is_widening: ClassVar[bool | None] = None
    is_unsigned: ClassVar[bool] = False
    """How the op reads or writes an integer."""

    @by_signature
    def verify(self) -> None:
        _check_cast(self, self.is_widening)

    def convert(self, number: Any, target: Any) -> ScalarAttr | None:
        """By default, from an integer to another."""
        return IntegerAttr(number.unsigned if self.is_unsigned else number.signed, target)

    def compute(self, *operands: ScalarAttr) -> ScalarAttr | None:
        return self.convert(operands[0], _element(self.result))

    def undone(self, *kinds: type[CastOp]) -> Value | None:
        """The value that a cast of one of these kinds started from, if this one returns to its type."""
        inner = self.source.producer
        return inner.source if isinstance(inner, kinds) and inner.source.type is self.result.type else None


class IntegerCastOp(CastOp):
    source: Operand[IntegerLike]
    result: Result[IntegerLike]


class ExtUIOp(IntegerCastOp, name="arith.extui"):
    """Widen an integer, filling with zeros."""

    is_unsigned = True
    is_widening = True


class ExtSIOp(IntegerCastOp, name="arith.extsi"):
    """Widen an integer, filling with the sign bit."""

    is_widening = True


class TruncIOp(IntegerCastOp, name="arith.trunci"):
    """Keep the low bits of an integer."""

    overflow: Property[OverflowAttr] = field(default=OverflowAttr(), name="overflowFlags")
    syntax = "$source (`overflow` `` $overflow^)? attr-dict `:` type($source) `to` type($result)"
    is_widening = False

    def simplify(self, constants: Constants) -> Folded | None:
        return self.undone(ExtUIOp, ExtSIOp)


class FloatCastOp(CastOp):
    source: Operand[FloatLike]
    result: Result[FloatLike]
    fastmath: Property[FastMathAttr | None] = field(default=None)

    def convert(self, number: FloatAttr, target: ir.FloatType) -> FloatAttr | None:
        return rounded(number.value, target) if fits_python(number.type) else None


class ExtFOp(FloatCastOp, name="arith.extf"):
    """Convert a float to a wider type."""

    syntax = "$source (`fastmath` `` $fastmath^)? attr-dict `:` type($source) `to` type($result)"
    is_widening = True


class TruncFOp(FloatCastOp, name="arith.truncf"):
    """Round a float to a narrower type."""

    rounding_mode: Property[RoundingMode | None] = field(default=None, name="roundingmode")
    syntax = "$source ($rounding_mode^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($source) `to` type($result)"
    is_widening = False

    def convert(self, number: FloatAttr, target: ir.FloatType) -> FloatAttr | None:
        nearest = super().convert(number, target)
        is_exact = nearest is not None and nearest.value == number.value
        return nearest if is_exact or self.rounding_mode in (None, "to_nearest_even") else None

    def simplify(self, constants: Constants) -> Folded | None:
        return self.undone(ExtFOp) if ir.element_type(self.source.type) in (ir.f32, ir.f64) else None


class ScalingCastOp(Elementwise, Speculatable):
    source: Operand[FloatLike]
    scale: Operand[FloatLike]
    result: Result[FloatLike]
    fastmath: Property[FastMathAttr | None] = field(default=None)


class ScalingExtFOp(ScalingCastOp, name="arith.scaling_extf"):
    """Widen a float and multiply it by the power of two in `scale`."""

    syntax = (
        "$source `,` $scale (`fastmath` `` $fastmath^)? attr-dict `:` type($source) `,` type($scale) `to` type($result)"
    )

    @by_signature
    def verify(self) -> None:
        _check_cast(self, widening=True)


class ScalingTruncFOp(ScalingCastOp, name="arith.scaling_truncf"):
    """Divide a float by the power of two in `scale`, and round it to a narrower type."""

    rounding_mode: Property[RoundingMode | None] = field(default=None, name="roundingmode")
    syntax = (
        "$source `,` $scale ($rounding_mode^)? (`fastmath` `` $fastmath^)?"
        " attr-dict `:` type($source) `,` type($scale) `to` type($result)"
    )

    @by_signature
    def verify(self) -> None:
        _check_cast(self, widening=False)


class IntegerToFloatOp(CastOp):
    source: Operand[IntegerLike]
    result: Result[FloatLike]

    def convert(self, number: IntegerAttr, target: ir.FloatType) -> FloatAttr | None:
        return rounded_ratio(number.unsigned if self.is_unsigned else number.signed, 1, target)


class SIToFPOp(IntegerToFloatOp, name="arith.sitofp"):
    """The float nearest to a signed integer."""


class UIToFPOp(IntegerToFloatOp, name="arith.uitofp"):
    """The float nearest to an unsigned integer."""

    is_unsigned = True


class FloatToIntegerOp(CastOp):
    source: Operand[FloatLike]
    result: Result[IntegerLike]

    def convert(self, number: FloatAttr, target: ir.IntegerType) -> IntegerAttr | None:
        if not fits_python(number.type) or not math.isfinite(number.value):
            return None
        lowest, highest = integer_range(target.width, unsigned=self.is_unsigned)
        return IntegerAttr(whole, target) if lowest <= (whole := int(number.value)) <= highest else None


class FPToSIOp(FloatToIntegerOp, name="arith.fptosi"):
    """Round a float toward zero, to a signed integer."""


class FPToUIOp(FloatToIntegerOp, name="arith.fptoui"):
    """Round a float toward zero, to an unsigned integer."""

    is_unsigned = True


class IndexConversionOp(CastOp):
    source: Operand[IndexCastable]
    result: Result[IndexCastable]

    @by_signature
    def verify(self) -> None:
        super().verify()
        if (_element(self.source) is ir.index) == (_element(self.result) is ir.index):
            raise Invalid(
                f"must cast between index and an integer, but casts '{self.source.type}' to '{self.result.type}'"
            )

    def simplify(self, constants: Constants) -> Folded | None:
        is_lossless = _element(self.source).width >= _element(self.result).width
        return self.undone(IndexConversionOp) if is_lossless else None


class IndexCastOp(IndexConversionOp, name="arith.index_cast"):
    """Convert between `index` and a signed integer."""


class IndexCastUIOp(IndexConversionOp, name="arith.index_castui"):
    """Convert between `index` and an unsigned integer."""

    is_unsigned = True


class BitcastOp(CastOp, name="arith.bitcast"):
    """Read the same bits as another type of the same width."""

    source: Operand[BitCastable]
    result: Result[BitCastable]

    @by_signature
    def verify(self) -> None:
        super().verify()
        if _element(self.source).width != _element(self.result).width:
            raise Invalid(f"must keep the width, but casts '{self.source.type}' to '{self.result.type}'")

    def convert(self, number: ScalarAttr, target: ScalarType) -> ScalarAttr:
        bits = number.bits if isinstance(number, FloatAttr) else number.unsigned
        return FloatAttr(bits, target) if isinstance(target, ir.FloatType) else IntegerAttr(bits, target)

    def simplify(self, constants: Constants) -> Folded | None:
        return self.source if self.source.type is self.result.type else self.undone(BitcastOp)
