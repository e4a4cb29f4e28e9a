"""Integer arithmetic."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from pyopt import ir
from pyopt.decl import (
    BoolLike,
    Commutative,
    Constants,
    Elementwise,
    Flag,
    Folded,
    Formula,
    IndexBounds,
    IntegerOrIndexLike,
    Operand,
    Property,
    Result,
    Speculatable,
    Term,
    constant_int,
    constant_of,
    field,
    inferred,
)
from pyopt.dialects.arith.attributes import OverflowAttr
from pyopt.dialects.arith.folding import Computed, filled, holds, map_elements, scalar_of
from pyopt.dialects.arith.ops import bools_like, integer_range
from pyopt.ir import IntegerAttr, Value


class IntegerBinaryOp(Computed):
    lhs: Operand[IntegerOrIndexLike]
    rhs: Operand[IntegerOrIndexLike] = field(type_of="lhs")
    result: Result[IntegerOrIndexLike] = inferred("lhs")
    syntax = "$lhs `,` $rhs attr-dict `:` type($result)"

    is_unsigned: ClassVar[bool] = False
    neutral: ClassVar[int | None] = None
    """The right operand that leaves the left one as it is."""
    absorbing: ClassVar[int | None] = None
    """The right operand that is the result, whatever the left one."""

    def formula(self, a: int, b: int, width: int) -> int | None:
        """The result before it wraps around; None if it is undefined."""
        raise NotImplementedError

    def compute(self, *operands: IntegerAttr) -> IntegerAttr | None:
        lhs, rhs = operands
        a, b = (lhs.unsigned, rhs.unsigned) if self.is_unsigned else (lhs.signed, rhs.signed)
        number = self.formula(a, b, lhs.type.width)
        return None if number is None else IntegerAttr(number, lhs.type)

    def simplify(self, constants: Constants) -> Folded | None:
        if constants[1] is None:
            return self.simplify_values(*self.operands)
        if holds(constants[1], self.neutral):
            return self.operands[0]
        return self.operands[1] if holds(constants[1], self.absorbing) else self.simplify_values(*self.operands)

    def simplify_values(self, lhs: Value, rhs: Value) -> Folded | None:
        """The result, where it follows from which values the operands are."""
        return None


class OverflowingOp(IntegerBinaryOp):
    overflow: Property[OverflowAttr] = field(default=OverflowAttr(), name="overflowFlags")
    syntax = "$lhs `,` $rhs (`overflow` `` $overflow^)? attr-dict `:` type($result)"


class ExactOp(IntegerBinaryOp):
    exact: Property[Flag] = field(default=False, name="isExact")
    syntax = "$lhs `,` $rhs (`exact` $exact^)? attr-dict `:` type($result)"


class DivisionOp(IntegerBinaryOp):
    @property
    def divides_an_index(self) -> bool:
        """By a positive constant."""
        return self.result.type is ir.index and (constant_int(self.rhs) or 0) > 0

    def speculation_hazard(self) -> str | None:
        divisor = constant_of(self.rhs)
        is_safe = scalar_of(divisor) is not None and not holds(divisor, 0) and not holds(divisor, -1)
        return None if is_safe else "could divide by zero"


def _other_operand(value: Value, kind: type[IntegerBinaryOp], known: Value) -> Value | None:
    """`x`, if `value` is `x op known` or `known op x`."""
    if not isinstance(producer := value.producer, kind):
        return None
    lhs, rhs = producer.operands
    return lhs if rhs is known else rhs if lhs is known else None


def _other_factor(product: Value, known: Value, promise: str) -> Value | None:
    """`x`, if `product` is `x * known` and has promised not to wrap around."""
    producer = product.producer
    is_whole = isinstance(producer, MulIOp) and promise in producer.overflow.flags
    return _other_operand(product, MulIOp, known) if is_whole else None


def _is_complement(value: Value, of: Value) -> bool:
    mask = _other_operand(value, XOrIOp, of)
    return mask is not None and holds(constant_of(mask), -1)


def _can_divide(a: int, b: int, width: int) -> bool:
    return b != 0 and not (b == -1 and a == -(1 << width - 1))


def _toward_zero(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


class AddIOp(OverflowingOp, Commutative, name="arith.addi"):
    """Add integers, wrapping around."""

    neutral = 0

    def formula(self, a: int, b: int, width: int) -> int:
        return a + b

    def simplify_values(self, lhs: Value, rhs: Value) -> Folded | None:
        for difference, other in ((lhs.producer, rhs), (rhs.producer, lhs)):
            if isinstance(difference, SubIOp) and difference.rhs is other:
                return difference.lhs
        return None

    def bounds_of_index(self, value: Value) -> Term | IndexBounds | None:
        return Formula(lambda a, b: a + b, *self.operands) if value.type is ir.index else None


class SubIOp(OverflowingOp, name="arith.subi"):
    """Subtract integers, wrapping around."""

    neutral = 0

    def formula(self, a: int, b: int, width: int) -> int:
        return a - b

    def simplify_values(self, lhs: Value, rhs: Value) -> Folded | None:
        if lhs is rhs:
            return filled(lhs.type, 0)
        if isinstance(inner := rhs.producer, SubIOp) and inner.lhs is lhs:
            return inner.rhs
        return _other_operand(lhs, AddIOp, rhs)

    def bounds_of_index(self, value: Value) -> Term | IndexBounds | None:
        return Formula(lambda a, b: a - b, *self.operands) if value.type is ir.index else None


class MulIOp(OverflowingOp, Commutative, name="arith.muli"):
    """Multiply integers, wrapping around."""

    neutral = 1
    absorbing = 0

    def formula(self, a: int, b: int, width: int) -> int:
        return a * b

    def result_names(self) -> Sequence[str]:
        for scale, factor in (self.operands, self.operands[::-1]):
            is_vscale = scale.producer is not None and scale.producer.name == "vector.vscale"
            if is_vscale and (count := constant_int(factor)) is not None:
                return (f"c{count}_vscale",)
        return ()

    def bounds_of_index(self, value: Value) -> Term | IndexBounds | None:
        return Formula(lambda a, b: a * b, *self.operands) if value.type is ir.index else None


class DivUIOp(ExactOp, DivisionOp, name="arith.divui"):
    """Divide unsigned integers, rounding down."""

    is_unsigned = True
    neutral = 1

    def formula(self, a: int, b: int, width: int) -> int | None:
        return a // b if b and not (self.exact and a % b) else None

    def simplify_values(self, lhs: Value, rhs: Value) -> Folded | None:
        return _other_factor(lhs, rhs, "nuw")


class DivSIOp(ExactOp, DivisionOp, name="arith.divsi"):
    """Divide signed integers, rounding toward zero."""

    neutral = 1

    def formula(self, a: int, b: int, width: int) -> int | None:
        return _toward_zero(a, b) if _can_divide(a, b, width) and not (self.exact and a % b) else None

    def simplify_values(self, lhs: Value, rhs: Value) -> Folded | None:
        return _other_factor(lhs, rhs, "nsw")


class CeilDivUIOp(DivisionOp, name="arith.ceildivui"):
    """Divide unsigned integers, rounding up."""

    is_unsigned = True
    neutral = 1

    def formula(self, a: int, b: int, width: int) -> int | None:
        return -(-a // b) if b else None


class CeilDivSIOp(DivisionOp, name="arith.ceildivsi"):
    """Divide signed integers, rounding up."""

    neutral = 1

    def formula(self, a: int, b: int, width: int) -> int | None:
        return -(-a // b) if _can_divide(a, b, width) else None

    def bounds_of_index(self, value: Value) -> Term | IndexBounds | None:
        return Formula(lambda a, b: a.ceildiv(b), *self.operands) if self.divides_an_index else None


class FloorDivSIOp(DivisionOp, name="arith.floordivsi"):
    """Divide signed integers, rounding down."""

    neutral = 1

    def formula(self, a: int, b: int, width: int) -> int | None:
        return a // b if _can_divide(a, b, width) else None

    def bounds_of_index(self, value: Value) -> Term | IndexBounds | None:
        return Formula(lambda a, b: a // b, *self.operands) if self.divides_an_index else None


class RemainderOp(DivisionOp):
    def simplify(self, constants: Constants) -> Folded | None:
        return filled(self.result.type, 0) if holds(constants[1], 1) else None


class RemUIOp(RemainderOp, name="arith.remui"):
    """The remainder of an unsigned division."""

    is_unsigned = True

    def formula(self, a: int, b: int, width: int) -> int | None:
        return a % b if b else None

    def bounds_of_index(self, value: Value) -> Term | IndexBounds | None:
        return IndexBounds([0], [Formula(lambda size: size - 1, self.rhs)]) if self.divides_an_index else None


class RemSIOp(RemainderOp, name="arith.remsi"):
    """The remainder of a signed division; it has the sign of `lhs`."""

    def formula(self, a: int, b: int, width: int) -> int | None:
        return a - b * _toward_zero(a, b) if _can_divide(a, b, width) else None


class IdempotentOp(IntegerBinaryOp, Commutative):
    """Combining with the same value a second time changes nothing."""

    def simplify_values(self, lhs: Value, rhs: Value) -> Folded | None:
        kind = type(self)
        if lhs is rhs or _other_operand(lhs, kind, rhs):
            return lhs
        if self.absorbing is not None and (_is_complement(lhs, rhs) or _is_complement(rhs, lhs)):
            return filled(lhs.type, self.absorbing)
        return rhs if _other_operand(rhs, kind, lhs) else None


class AndIOp(IdempotentOp, name="arith.andi"):
    """The bits that are set in both integers."""

    neutral = -1
    absorbing = 0

    def formula(self, a: int, b: int, width: int) -> int:
        return a & b


class OrIOp(IdempotentOp, name="arith.ori"):
    """The bits that are set in either integer."""

    neutral = 0
    absorbing = -1

    def formula(self, a: int, b: int, width: int) -> int:
        return a | b


class XOrIOp(IntegerBinaryOp, Commutative, name="arith.xori"):
    """The bits that are set in just one of two integers."""

    neutral = 0

    def formula(self, a: int, b: int, width: int) -> int:
        return a ^ b

    def simplify_values(self, lhs: Value, rhs: Value) -> Folded | None:
        if lhs is rhs:
            return filled(lhs.type, 0)
        return _other_operand(lhs, XOrIOp, rhs) or _other_operand(rhs, XOrIOp, lhs)


class ShLIOp(OverflowingOp, name="arith.shli"):
    """Shift left. Shifting by the width or more is undefined."""

    is_unsigned = True
    neutral = 0

    def formula(self, a: int, b: int, width: int) -> int | None:
        return a << b if b < width else None


class RightShiftOp(ExactOp):
    neutral = 0

    def formula(self, a: int, b: int, width: int) -> int | None:
        return a >> b if 0 <= b < width and not (self.exact and a % (1 << b)) else None


class ShRUIOp(RightShiftOp, name="arith.shrui"):
    """Shift right, filling with zeros."""

    is_unsigned = True


class ShRSIOp(RightShiftOp, name="arith.shrsi"):
    """Shift right, filling with the sign bit."""


class IntegerExtremeOp(IdempotentOp):
    is_maximum: ClassVar[bool] = False

    def formula(self, a: int, b: int, width: int) -> int:
        return max(a, b) if self.is_maximum else min(a, b)

    def simplify(self, constants: Constants) -> Folded | None:
        if isinstance(bound := scalar_of(constants[1]), IntegerAttr):
            lowest, highest = integer_range(bound.type.width, unsigned=self.is_unsigned)
            for limit, wins in ((lowest, not self.is_maximum), (highest, self.is_maximum)):
                if holds(bound, limit):
                    return self.rhs if wins else self.lhs
        return self.simplify_values(*self.operands)

    def bounds_of_index(self, value: Value) -> Term | IndexBounds | None:
        if self.is_unsigned or value.type is not ir.index:
            return IndexBounds(one_of=self.operands)
        return IndexBounds.maximum(self.operands) if self.is_maximum else IndexBounds.minimum(self.operands)


class MaxSIOp(IntegerExtremeOp, name="arith.maxsi"):
    """The larger of two signed integers."""

    is_maximum = True


class MaxUIOp(IntegerExtremeOp, name="arith.maxui"):
    """The larger of two unsigned integers."""

    is_unsigned = True
    is_maximum = True


class MinSIOp(IntegerExtremeOp, name="arith.minsi"):
    """The smaller of two signed integers."""


class MinUIOp(IntegerExtremeOp, name="arith.minui"):
    """The smaller of two unsigned integers."""

    is_unsigned = True


class ExtendedOp(Elementwise, Speculatable, Commutative):
    """Its second result holds the bits that do not fit in the first."""

    lhs: Operand[IntegerOrIndexLike]
    rhs: Operand[IntegerOrIndexLike] = field(type_of="lhs")

    def formula(self, a: IntegerAttr, b: IntegerAttr) -> int:
        raise NotImplementedError

    def fold(self, constants: Constants) -> Sequence[Folded] | None:
        first, second = ir.types_of(self.results)
        upper = ir.element_type(second)
        assert isinstance(upper, ir.IntegerType | ir.IndexType)
        low = map_elements(lambda a, b: IntegerAttr(self.formula(a, b), a.type), constants, first)
        high = map_elements(lambda a, b: IntegerAttr(self.formula(a, b) >> a.type.width, upper), constants, second)
        if low and high:
            return low, high
        zero = filled(second, 0)
        kept = self.first_if_it_fits(constants)
        return (kept, zero) if kept and zero else None

    def first_if_it_fits(self, constants: Constants) -> Value | None:
        """The operand that is the first result, if the second is known to be zero."""
        return self.rhs if holds(constants[1], 0) else None


class AddUIExtendedOp(ExtendedOp, name="arith.addui_extended"):
    """Add unsigned integers, and say whether the sum wrapped around."""

    sum: Result[IntegerOrIndexLike] = inferred("lhs", ssa_name="sum")
    overflow: Result[BoolLike] = inferred("lhs", bools_like, ssa_name="overflow")
    syntax = "$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)"

    def formula(self, a: IntegerAttr, b: IntegerAttr) -> int:
        return a.unsigned + b.unsigned

    def first_if_it_fits(self, constants: Constants) -> Value | None:
        return self.lhs if holds(constants[1], 0) else None


class ExtendedProductOp(ExtendedOp):
    low: Result[IntegerOrIndexLike] = inferred("lhs", ssa_name="low")
    high: Result[IntegerOrIndexLike] = inferred("lhs", ssa_name="high")
    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"


class MulSIExtendedOp(ExtendedProductOp, name="arith.mulsi_extended"):
    """Both halves of the full product of signed integers."""

    def formula(self, a: IntegerAttr, b: IntegerAttr) -> int:
        return a.signed * b.signed


class MulUIExtendedOp(ExtendedProductOp, name="arith.mului_extended"):
    """Both halves of the full product of unsigned integers."""

    def formula(self, a: IntegerAttr, b: IntegerAttr) -> int:
        return a.unsigned * b.unsigned

    def first_if_it_fits(self, constants: Constants) -> Value | None:
        return self.lhs if holds(constants[1], 1) else super().first_if_it_fits(constants)
