"""Integer and floating-point arithmetic."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

from pyopt import ir
from pyopt.decl import (
    BoolLike,
    Commutative,
    ConstantLike,
    Elementwise,
    FloatLike,
    IntegerOrIndexLike,
    Keywords,
    Operand,
    Property,
    Result,
    field,
    inferred,
)
from pyopt.dialects.arith.attributes import FastMathAttr, OverflowAttr
from pyopt.ir import Attribute, Type


class ConstantOp(ConstantLike, name="arith.constant"):
    """An integer, a float, or a tensor or vector of them."""

    value: Property[Attribute]
    result: Result[Type] = inferred("value")
    syntax = "attr-dict $value"

    def constant_value(self) -> Attribute:
        return self.value

    def result_names(self) -> Sequence[str]:
        value = self.value
        if not isinstance(value, ir.IntegerAttr):
            return ("cst",)
        if value.type is ir.i1:
            return (str(value),)
        return (f"c{value.value}" if value.type is ir.index else f"c{value.value}_{value.type}",)


class FloatBinaryOp(Elementwise):
    lhs: Operand[FloatLike]
    rhs: Operand[FloatLike] = field(type_of="lhs")
    result: Result[FloatLike] = inferred("lhs")
    fastmath: Property[FastMathAttr] = field(default=FastMathAttr())
    syntax = "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"


class AddFOp(FloatBinaryOp, Commutative, name="arith.addf"):
    """Add floats."""


class MulFOp(FloatBinaryOp, Commutative, name="arith.mulf"):
    """Multiply floats."""


class IntegerBinaryOp(Elementwise):
    lhs: Operand[IntegerOrIndexLike]
    rhs: Operand[IntegerOrIndexLike] = field(type_of="lhs")
    result: Result[IntegerOrIndexLike] = inferred("lhs")
    syntax = "$lhs `,` $rhs attr-dict `:` type($result)"


class OverflowingOp(IntegerBinaryOp):
    overflow: Property[OverflowAttr] = field(default=OverflowAttr(), name="overflowFlags")
    syntax = "$lhs `,` $rhs (`overflow` `` $overflow^)? attr-dict `:` type($result)"


class AddIOp(OverflowingOp, Commutative, name="arith.addi"):
    """Add integers, wrapping around."""


class MulIOp(OverflowingOp, Commutative, name="arith.muli"):
    """Multiply integers, wrapping around."""


def bools_like(type: Type) -> Type:
    return ir.with_element_type(type, ir.i1)


class CmpIOp(Elementwise, name="arith.cmpi"):
    """Compare integers, as signed (`s`) or unsigned (`u`) numbers."""

    predicate: Property[Annotated[str, Keywords("eq ne slt sle sgt sge ult ule ugt uge")]]
    lhs: Operand[IntegerOrIndexLike]
    rhs: Operand[IntegerOrIndexLike] = field(type_of="lhs")
    result: Result[BoolLike] = inferred("lhs", bools_like)
    syntax = "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)"
