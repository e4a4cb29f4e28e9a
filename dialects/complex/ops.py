"""Ops on one complex number. Tensors of them are computed in the bodies of linalg ops."""

from __future__ import annotations

from typing import Annotated, ClassVar

from pyopt import ir
from pyopt.decl import (
    ConstantLike,
    Constants,
    Constraint,
    Folded,
    I1Type,
    Operand,
    Property,
    Result,
    SignlessInteger,
    Speculatable,
    by_signature,
    field,
    inferred,
)
from pyopt.diagnostics import Invalid
from pyopt.dialects.arith.attributes import FastMathAttr
from pyopt.ir import ArrayAttr, Attribute, ComplexType, FloatAttr, FloatType, IntegerAttr, IntegerType, Type

ComplexFloat = Annotated[
    ComplexType,
    Constraint(
        "complex type with floating-point elements",
        lambda type: isinstance(type, ComplexType) and isinstance(type.element, FloatType),
    ),
]
_FASTMATH = "(`fastmath` `` $fastmath^)?"


def _part_type(type: ComplexType) -> Type:
    return type.element


class ConstantOp(ConstantLike, name="complex.constant"):
    """A complex number, given as its real and its imaginary part."""

    value: Property[ArrayAttr]
    result: Result[ComplexType] = field(ssa_name="cst")
    syntax = "$value attr-dict `:` type($result)"

    def constant_value(self) -> Attribute:
        return self.value

    @by_signature
    def verify(self) -> None:
        parts, element = self.value.elements, self.result.type.element
        if len(parts) != 2 or not all(isinstance(part, FloatAttr | IntegerAttr) for part in parts):
            raise Invalid(f"expected a real and an imaginary part, but got {self.value}")
        if any(getattr(part, "type", None) is not element for part in parts):
            raise Invalid(f"expected parts of type '{element}', but got {self.value}")


class CreateOp(Speculatable, name="complex.create"):
    """Put a complex number together from its parts."""

    real: Operand[FloatType] = field(type_of="result", through=_part_type)
    imaginary: Operand[FloatType] = field(type_of="result", through=_part_type)
    result: Result[ComplexFloat]
    syntax = "$real `,` $imaginary attr-dict `:` type($result)"

    def fold(self, constants: Constants) -> Folded | None:
        real, imaginary = self.real.producer, self.imaginary.producer
        is_rejoined = isinstance(real, ReOp) and isinstance(imaginary, ImOp) and real.operand is imaginary.operand
        return real.operands[0] if real is not None and is_rejoined else None


class BitcastOp(Speculatable, name="complex.bitcast"):
    """The bits of a complex number as one integer or float, or the converse. The real part has the low bits."""

    operand: Operand[ComplexType | IntegerType | FloatType]
    result: Result[ComplexType | IntegerType | FloatType]
    syntax = "$operand attr-dict `:` type($operand) `to` type($result)"

    @by_signature
    def verify(self) -> None:
        source, target = self.operand.type, self.result.type
        if source is not target and isinstance(source, ComplexType) == isinstance(target, ComplexType):
            raise Invalid(f"must cast to or from a complex type, but casts '{source}' to '{target}'")
        if _width(source) != _width(target):
            raise Invalid(f"cannot cast {_width(source)} bits to {_width(target)}")

    def fold(self, constants: Constants) -> Folded | None:
        return self.operand if self.operand.type is self.result.type else None


def _width(type: Type) -> int:
    if isinstance(type, ComplexType):
        return 2 * _width(type.element)
    assert isinstance(type, IntegerType | FloatType)
    return type.width


class OfOneNumber(Speculatable):
    operand: Operand[ComplexFloat]
    fastmath: Property[FastMathAttr] = field(default=FastMathAttr())
    syntax = f"$operand {_FASTMATH} attr-dict `:` type($operand)"


class RealValuedOp(OfOneNumber):
    result: Result[FloatType] = inferred("operand", _part_type)


class AbsOp(RealValuedOp, name="complex.abs"):
    """The distance from zero."""


class AngleOp(RealValuedOp, name="complex.angle"):
    """The angle to the positive real axis, between -pi and pi."""


class PartOp(RealValuedOp):
    part: ClassVar[int]

    def fold(self, constants: Constants) -> Folded | None:
        if isinstance(constants[0], ir.ArrayAttr):
            return constants[0].elements[self.part]
        origin = self.operand.producer
        return origin.operands[self.part] if isinstance(origin, CreateOp) else None


class ReOp(PartOp, name="complex.re"):
    """The real part."""

    part = 0


class ImOp(PartOp, name="complex.im"):
    """The imaginary part."""

    part = 1


class UnaryOp(OfOneNumber):
    result: Result[ComplexFloat] = inferred("operand")


class InvolutionOp(UnaryOp):
    def fold(self, constants: Constants) -> Folded | None:
        inner = self.operand.producer
        return inner.operands[0] if isinstance(inner, type(self)) else None


class ConjOp(InvolutionOp, name="complex.conj"):
    """Negate the imaginary part."""


class NegOp(InvolutionOp, name="complex.neg"):
    """Negate both parts."""


class CosOp(UnaryOp, name="complex.cos"):
    """The cosine."""


class SinOp(UnaryOp, name="complex.sin"):
    """The sine."""


class TanOp(UnaryOp, name="complex.tan"):
    """The tangent."""


class TanhOp(UnaryOp, name="complex.tanh"):
    """The hyperbolic tangent."""


class ExpOp(UnaryOp, name="complex.exp"):
    """e to the power of the operand."""


class Expm1Op(UnaryOp, name="complex.expm1"):
    """`exp(z) - 1`, accurate near zero."""


class LogOp(UnaryOp, name="complex.log"):
    """The natural logarithm, with an imaginary part between -pi and pi."""


class Log1pOp(UnaryOp, name="complex.log1p"):
    """`log(1 + z)`."""


class SqrtOp(UnaryOp, name="complex.sqrt"):
    """The square root whose real part is not negative."""


class RsqrtOp(UnaryOp, name="complex.rsqrt"):
    """`1 / sqrt(z)`."""


class SignOp(UnaryOp, name="complex.sign"):
    """`z / abs(z)`, and zero for zero."""


class BinaryOp(Speculatable):
    lhs: Operand[ComplexFloat]
    rhs: Operand[ComplexFloat] = field(type_of="lhs")
    fastmath: Property[FastMathAttr] = field(default=FastMathAttr())
    result: Result[ComplexFloat] = inferred("lhs")
    syntax = f"$lhs `,` $rhs {_FASTMATH} attr-dict `:` type($result)"


class AddOp(BinaryOp, name="complex.add"):
    """Add complex numbers."""


class SubOp(BinaryOp, name="complex.sub"):
    """Subtract complex numbers."""


class MulOp(BinaryOp, name="complex.mul"):
    """Multiply complex numbers."""


class DivOp(BinaryOp, name="complex.div"):
    """Divide complex numbers."""


class PowOp(BinaryOp, name="complex.pow"):
    """`lhs` to the power of `rhs`."""


class Atan2Op(BinaryOp, name="complex.atan2"):
    """The arc tangent of `lhs / rhs`, continued to complex numbers."""


class PowiOp(Speculatable, name="complex.powi"):
    """`lhs` to the power of a signed integer."""

    lhs: Operand[ComplexFloat]
    rhs: Operand[SignlessInteger]
    fastmath: Property[FastMathAttr | None] = field(default=None)
    result: Result[ComplexFloat] = inferred("lhs")
    syntax = f"$lhs `,` $rhs {_FASTMATH} attr-dict `:` type($result) `,` type($rhs)"


class ComparisonOp(Speculatable):
    lhs: Operand[ComplexFloat]
    rhs: Operand[ComplexFloat] = field(type_of="lhs")
    result: Result[I1Type] = inferred()
    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"


class EqualOp(ComparisonOp, name="complex.eq"):
    """Whether both parts are equal. With a NaN, they are not."""


class NotEqualOp(ComparisonOp, name="complex.neq"):
    """The opposite of `complex.eq`."""
