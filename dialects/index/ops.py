"""Each op computes what an arith op does on `index`. It folds only to what is right for both 32 and 64 bits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, ClassVar

from pyopt import ir
from pyopt.decl import (
    Commutative,
    ConstantLike,
    Constants,
    EnumAttr,
    Folded,
    Formula,
    I1Type,
    IndexInt,
    Operand,
    Property,
    Result,
    Speculatable,
    by_signature,
    constant_int,
    inferred,
)
from pyopt.diagnostics import Invalid
from pyopt.dialects import arith
from pyopt.dialects.arith.folding import Computed, holds
from pyopt.ir import Attribute, Block, IndexType, IntegerAttr, IntegerType, Value


@cache
def _alone_in_block(kind: Callable[..., Computed], **properties: Any) -> Computed:
    block = Block([ir.index, ir.index])
    op = kind(lhs=block.arguments[0], rhs=block.arguments[1], **properties)
    block.append(op)
    return op


def _narrowed(number: IntegerAttr) -> IntegerAttr:
    return IntegerAttr(number.value, ir.i32) if number.type is ir.index else number


class ArithmeticOp(Speculatable):
    lhs: Operand[IndexType]
    rhs: Operand[IndexType]

    @property
    def counterpart(self) -> Computed:
        """The arith op that computes the same from the arguments of its own block."""
        raise NotImplementedError

    def fold(self, constants: Constants) -> Folded | None:
        numbers = [constant for constant in constants if isinstance(constant, IntegerAttr)]
        if len(numbers) < len(constants):
            return self.simplify(constants)
        wide, narrow = self.counterpart.compute(*numbers), self.counterpart.compute(*map(_narrowed, numbers))
        return wide if isinstance(wide, IntegerAttr) and _narrowed(wide) is narrow else None

    def simplify(self, constants: Constants) -> Folded | None:
        """The result, where it is known without knowing both operands."""
        raise NotImplementedError


class BinaryOp(ArithmeticOp):
    result: Result[IndexType] = inferred()
    syntax = "$lhs `,` $rhs attr-dict"
    computes: ClassVar[type[arith.IntegerBinaryOp]]

    @property
    def counterpart(self) -> Computed:
        kind: Callable[..., Computed] = self.computes
        return _alone_in_block(kind)

    def simplify(self, constants: Constants) -> Folded | None:
        if holds(constants[1], self.computes.neutral):
            return self.lhs
        return self.rhs if holds(constants[1], self.computes.absorbing) else None

    def speculation_hazard(self) -> str | None:
        is_safe = not issubclass(self.computes, arith.DivisionOp) or constant_int(self.rhs) not in (None, 0, -1)
        return None if is_safe else "could divide by zero"

    def bounds_of_index(self, value: Value) -> Formula | None:
        stated = self.counterpart.bounds_of_index(self.counterpart.results[0])
        if not isinstance(stated, Formula):
            return None
        return Formula(lambda *names: stated.expr.substitute((), names), *self.operands)


class AddOp(BinaryOp, Commutative, name="index.add"):
    """Add, wrapping around."""

    computes = arith.AddIOp


class SubOp(BinaryOp, name="index.sub"):
    """Subtract, wrapping around."""

    computes = arith.SubIOp


class MulOp(BinaryOp, Commutative, name="index.mul"):
    """Multiply, wrapping around."""

    computes = arith.MulIOp


class DivSOp(BinaryOp, name="index.divs"):
    """Divide as signed numbers, rounding toward zero."""

    computes = arith.DivSIOp


class DivUOp(BinaryOp, name="index.divu"):
    """Divide as unsigned numbers, rounding down."""

    computes = arith.DivUIOp


class CeilDivSOp(BinaryOp, name="index.ceildivs"):
    """Divide as signed numbers, rounding up."""

    computes = arith.CeilDivSIOp


class CeilDivUOp(BinaryOp, name="index.ceildivu"):
    """Divide as unsigned numbers, rounding up."""

    computes = arith.CeilDivUIOp


class FloorDivSOp(BinaryOp, name="index.floordivs"):
    """Divide as signed numbers, rounding down."""

    computes = arith.FloorDivSIOp


class RemSOp(BinaryOp, name="index.rems"):
    """What `index.divs` leaves over."""

    computes = arith.RemSIOp


class RemUOp(BinaryOp, name="index.remu"):
    """What `index.divu` leaves over."""

    computes = arith.RemUIOp


class MaxSOp(BinaryOp, Commutative, name="index.maxs"):
    """The larger, as signed numbers."""

    computes = arith.MaxSIOp


class MaxUOp(BinaryOp, Commutative, name="index.maxu"):
    """The larger, as unsigned numbers."""

    computes = arith.MaxUIOp


class MinSOp(BinaryOp, Commutative, name="index.mins"):
    """The smaller, as signed numbers."""

    computes = arith.MinSIOp


class MinUOp(BinaryOp, Commutative, name="index.minu"):
    """The smaller, as unsigned numbers."""

    computes = arith.MinUIOp


class ShlOp(BinaryOp, name="index.shl"):
    """Shift left."""

    computes = arith.ShLIOp


class ShrSOp(BinaryOp, name="index.shrs"):
    """Shift right, filling with the sign bit."""

    computes = arith.ShRSIOp


class ShrUOp(BinaryOp, name="index.shru"):
    """Shift right, filling with zeros."""

    computes = arith.ShRUIOp


class AndOp(BinaryOp, Commutative, name="index.and"):
    """The bits that are set in both."""

    computes = arith.AndIOp


class OrOp(BinaryOp, Commutative, name="index.or"):
    """The bits that are set in either."""

    computes = arith.OrIOp


class XOrOp(BinaryOp, Commutative, name="index.xor"):
    """The bits that are set in just one."""

    computes = arith.XOrIOp


class CmpPredicateAttr(EnumAttr, name="index.cmp_predicate"):
    """A relation between signed (`s`) or unsigned (`u`) numbers."""

    cases = "eq ne slt sle sgt sge ult ule ugt uge"
    bracketed = False


class CmpOp(ArithmeticOp, name="index.cmp"):
    """Compare two indices."""

    pred: Property[CmpPredicateAttr]
    result: Result[I1Type] = inferred()
    syntax = "`` $pred `(` $lhs `,` $rhs `)` attr-dict"

    @property
    def counterpart(self) -> Computed:
        return _alone_in_block(arith.CmpIOp, predicate=self.pred.value)

    def simplify(self, constants: Constants) -> Folded | None:
        return self.fold([IntegerAttr(0, ir.index)] * 2) if self.lhs is self.rhs else None


class CastOp(Speculatable):
    input: Operand[IntegerType | IndexType]
    output: Result[IntegerType | IndexType]
    syntax = "$input attr-dict `:` type($input) `to` type($output)"
    is_unsigned: ClassVar[bool] = False

    @by_signature
    def verify(self) -> None:
        if (self.input.type is ir.index) == (self.output.type is ir.index):
            raise Invalid(f"must cast to or from 'index', but casts '{self.input.type}' to '{self.output.type}'")

    def fold(self, constants: Constants) -> Folded | None:
        number, type = constants[0], self.output.type
        if not isinstance(number, IntegerAttr) or (isinstance(type, IntegerType) and type.signedness):
            return None
        wide, narrow = (each.unsigned if self.is_unsigned else each.signed for each in (number, _narrowed(number)))
        return IntegerAttr(wide, type) if IntegerAttr(wide, type) is IntegerAttr(narrow, type) else None


class CastSOp(CastOp, name="index.casts"):
    """Convert between `index` and an integer type, extending with the sign bit."""


class CastUOp(CastOp, name="index.castu"):
    """Convert between `index` and an integer type, extending with zeros."""

    is_unsigned = True


class SizeOfOp(Speculatable, name="index.sizeof"):
    """The number of bits in an `index`, which is 64 in the interpreter."""

    result: Result[IndexType] = inferred()
    syntax = "attr-dict"


class ConstantOp(ConstantLike, name="index.constant"):
    """An index that is known at compile time."""

    value: Property[IndexInt]
    result: Result[IndexType] = inferred()
    syntax = "attr-dict $value"

    def constant_value(self) -> Attribute:
        return IntegerAttr(self.value, ir.index)

    def result_names(self) -> Sequence[str]:
        return (f"idx{self.value}",)


class BoolConstantOp(ConstantLike, name="index.bool.constant"):
    """True or false."""

    value: Property[bool]
    result: Result[I1Type] = inferred()
    syntax = "attr-dict $value"

    def constant_value(self) -> Attribute:
        return ir.TRUE if self.value else ir.FALSE

    def result_names(self) -> Sequence[str]:
        return (str(self.constant_value()),)
