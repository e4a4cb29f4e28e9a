"""Constants, comparisons and selection."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Annotated, Any

from pyopt import ir
from pyopt.decl import (
    BoolLike,
    ConstantLike,
    Constants,
    Directive,
    Draft,
    Effect,
    Elementwise,
    FloatLike,
    Folded,
    IndexBounds,
    IntegerOrIndexLike,
    Keywords,
    Operand,
    Property,
    Result,
    Speculatable,
    Term,
    Writer,
    by_signature,
    field,
    inferred,
)
from pyopt.diagnostics import Invalid
from pyopt.dialects import ub
from pyopt.dialects.arith.attributes import FastMathAttr
from pyopt.dialects.arith.folding import Computed, filled, fits_python, holds, map_elements, scalar_of
from pyopt.ir import Attribute, FloatAttr, IntegerAttr, Type, Value

_RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}


def bools_like(type: Type) -> Type:
    return ir.with_element_type(type, ir.i1)


def integer_range(width: int, *, unsigned: bool) -> tuple[int, int]:
    """The lowest and the highest number."""
    lowest = 0 if unsigned else -((1 << width) // 2)
    return lowest, lowest + (1 << width) - 1


class ConstantOp(ConstantLike, name="arith.constant"):
    """An integer, a float, or a tensor or vector of them."""

    value: Property[Attribute]
    result: Result[Type] = inferred("value")
    syntax = "attr-dict $value"

    def constant_value(self) -> Attribute:
        return self.value

    @by_signature
    def verify(self) -> None:
        value, type = self.value, self.results[0].type
        if isinstance(value, IntegerAttr):
            if isinstance(type, ir.IntegerType) and type.signedness:
                raise Invalid(f"integer result type must be signless, but is '{type}'")
        elif not isinstance(value, FloatAttr | ir.DenseElementsAttr | ir.DenseResourceAttr | ir.OpaqueAttr):
            raise Invalid(f"value must be an integer, a float or an elements attribute, but is {value}")
        elif isinstance(type, ir.VectorType) and type.scalable and scalar_of(value) is None:
            raise Invalid(f"a constant of the scalable type '{type}' must be a splat")

    def result_names(self) -> Sequence[str]:
        value = self.value
        if not isinstance(value, IntegerAttr):
            return ("cst",)
        if value.type is ir.i1:
            return (str(value),)
        return (f"c{value.value}" if value.type is ir.index else f"c{value.value}_{value.type}",)


class CmpIOp(Computed, name="arith.cmpi"):
    """Compare integers, as signed (`s`) or unsigned (`u`) numbers."""

    predicate: Property[Annotated[str, Keywords("eq ne slt sle sgt sge ult ule ugt uge")]]
    lhs: Operand[IntegerOrIndexLike]
    rhs: Operand[IntegerOrIndexLike] = field(type_of="lhs")
    result: Result[BoolLike] = inferred("lhs", bools_like)
    syntax = "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)"

    def compute(self, *operands: IntegerAttr) -> IntegerAttr:
        predicate = self.predicate
        a, b = (operand.unsigned if predicate[0] == "u" else operand.signed for operand in operands)
        return IntegerAttr(_RELATIONS[predicate[-2:]](a, b), ir.i1)

    def simplify(self, constants: Constants) -> Folded | None:
        lhs, rhs = self.operands
        if lhs is rhs:
            return filled(self.result.type, _RELATIONS[self.predicate[-2:]](0, 0))
        if lhs.type is self.result.type and holds(constants[1], {"eq": 1, "ne": 0}.get(self.predicate)):
            return lhs
        return None


class CmpFOp(Computed, name="arith.cmpf"):
    """Compare floats. With a NaN, an ordered (`o`) test is false and an unordered (`u`) one true."""

    predicate: Property[Annotated[str, Keywords("false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true")]]
    lhs: Operand[FloatLike]
    rhs: Operand[FloatLike] = field(type_of="lhs")
    result: Result[BoolLike] = inferred("lhs", bools_like)
    fastmath: Property[FastMathAttr] = field(default=FastMathAttr())
    syntax = "$predicate `,` $lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs)"

    def compute(self, *operands: FloatAttr) -> IntegerAttr | None:
        predicate = self.predicate
        a, b = (operand.value for operand in operands)
        if not fits_python(operands[0].type):
            return None
        if math.isnan(a) or math.isnan(b):
            return IntegerAttr(self._holds_for_nan(), ir.i1)
        relation = _RELATIONS.get(predicate[1:])
        return IntegerAttr(relation(a, b) if relation else predicate in ("ord", "true"), ir.i1)

    def _holds_for_nan(self) -> bool:
        return self.predicate == "true" or self.predicate[0] == "u"

    def simplify(self, constants: Constants) -> Folded | None:
        has_nan = any(
            isinstance(scalar, FloatAttr) and math.isnan(scalar.value) for scalar in map(scalar_of, constants)
        )
        return (
            filled(self.result.type, self._holds_for_nan()) if has_nan or self.predicate in ("true", "false") else None
        )


class SelectTypes(Directive):
    """The type of the condition is written only if it is not `i1`."""

    grammar = '":" TYPE ["," TYPE]'

    def parse(self, draft: Draft, parsed: tuple[Type, Type | None]) -> None:
        first, second = parsed
        draft.set_types(condition=first if second else ir.i1, true_value=second or first)

    def print(self, op: SelectOp, out: Writer) -> None:
        out.write(f" : {out.types(op.results if op.condition.type is ir.i1 else [op.condition, op.result])}")


class SelectOp(Elementwise, Speculatable, name="arith.select"):
    """Choose one of two values, as a whole or element by element."""

    condition: Operand[BoolLike]
    true_value: Operand[Type]
    false_value: Operand[Type] = field(type_of="true_value")
    result: Result[Type] = inferred("true_value")
    syntax = "$condition `,` $true_value `,` $false_value attr-dict custom<SelectTypes>()"

    @by_signature
    def verify(self) -> None:
        found = self.operands[0].type
        if found is not ir.i1 and found is not (expected := bools_like(self.result.type)):
            raise Invalid(f"expected the condition to be 'i1' or '{expected}', but got '{found}'")

    def fold(self, constants: Constants) -> Folded | None:
        condition, if_true, if_false = self.operands
        if if_true is if_false or holds(constants[0], 1) or isinstance(constants[2], ub.PoisonAttr):
            return if_true
        if holds(constants[0], 0) or isinstance(constants[1], ub.PoisonAttr):
            return if_false
        if condition.type is if_true.type and holds(constants[1], 1) and holds(constants[2], 0):
            return condition
        test = condition.producer
        if isinstance(test, CmpIOp) and test.predicate in ("eq", "ne") and {*test.operands} == {if_true, if_false}:
            return if_false if test.predicate == "eq" else if_true
        if constants[0] is None or isinstance(ir.element_type(if_true.type), ir.ComplexType):
            return None
        return map_elements(lambda flag, a, b: a if flag.value else b, constants, if_true.type)

    def effects_on(self, position: int) -> Effect:
        return Effect.NONE if self.condition.type is ir.i1 else super().effects_on(position)

    def aliased_operands(self, result: Value) -> Sequence[int]:
        return (1, 2) if self.condition.type is ir.i1 else ()

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return None if self.condition.type is ir.i1 else super().size_of_result(result, dim)

    def bounds_of_index(self, value: Value) -> Term | IndexBounds | None:
        return IndexBounds(one_of=self.operands[1:])
