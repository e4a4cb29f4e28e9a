"""Ops that pass values on unchanged, and only tell the compiler what it may or may not assume."""

from __future__ import annotations

from typing import Annotated, Any, ClassVar, Self

from pyopt.decl import (
    ArrayOf,
    DialectAttribute,
    Directive,
    Draft,
    IndexBounds,
    Op,
    Operands,
    Property,
    Pure,
    Result,
    Results,
    Speculatable,
    Term,
    Writer,
    inferred,
)
from pyopt.decl.codecs import AsAttribute, check_keyword
from pyopt.diagnostics import Invalid
from pyopt.ir import Attribute, Formatter, IndexType, IntegerType, Type, Value


class OptimizationBarrierOp(Op, name="util.optimization_barrier"):
    """Give the operands back, hiding where they come from."""

    inputs: Operands[Type]
    outputs: Results[Type] = inferred("inputs")
    syntax = "attr-dict ($inputs^ `:` type($inputs))?"


class ValueAndType(Directive):
    grammar = 'ATTRIBUTE [":" TYPE]'

    def parse(self, draft: Draft, parsed: Any) -> None:
        value, type = parsed
        type = type or getattr(value, "type", None)
        if type is None:
            raise Invalid(f"expected a type after {value}")
        draft.set(value=value, result=type)

    def print(self, op: UnfoldableConstantOp, out: Writer) -> None:
        out.write(f" {out.show(op.value)}")
        if getattr(op.value, "type", None) is None:
            out.write(f" : {out.show(op.result.type)}")


class UnfoldableConstantOp(Speculatable, name="util.unfoldable_constant"):
    """A constant that no pass looks into."""

    value: Property[Attribute]
    result: Result[Type]
    syntax = "attr-dict custom<ValueAndType>($value)"
    is_distinct = True

    def verify(self) -> None:
        if (type := getattr(self.value, "type", None)) not in (None, self.result.type):
            raise Invalid(f"has a result of type '{self.result.type}', but a value of type '{type}'")


_BOUNDS = ("umin", "umax", "udiv")
_ASSUMPTION = '"<" commas{(WORD "=" INTEGER)} ">"'


class IntAssumptionAttr(DialectAttribute, name="util.int.assumption"):
    """Unsigned bounds on an integer, and a number that divides it."""

    umin: int | None = None
    umax: int | None = None
    udiv: int | None = None
    grammar: ClassVar[str] = _ASSUMPTION

    @classmethod
    def parse(cls, parsed: list[tuple[str, int]]) -> Self:
        return cls(**{check_keyword(name, _BOUNDS): bound for name, bound in parsed})

    def format_body(self, show: Formatter) -> str:
        bounds = zip(_BOUNDS, self.parameters, strict=True)
        return f"<{', '.join(f'{name} = {bound}' for name, bound in bounds if bound is not None)}>"


class AssumedValues(Directive):
    """`%a<umin = 1>, %b[<udiv = 2>, <udiv = 4>]`."""

    grammar = f'some{{(VALUE [{_ASSUMPTION}] ["[" commas{{({_ASSUMPTION})}} "]"])}}'

    def parse(self, draft: Draft, parsed: Any) -> None:
        rows = [([] if lone is None else [lone]) + (listed or []) for _, lone, listed in parsed]
        assumptions = tuple(tuple(map(IntAssumptionAttr.parse, row)) for row in rows)
        draft.set(inputs=[use for use, _, _ in parsed], assumptions=assumptions)

    def print(self, op: AssumeIntOp, out: Writer) -> None:
        texts = []
        for value, row in zip(op.inputs, op.assumptions, strict=True):
            text = ", ".join(assumption.format_body(out.show) for assumption in row)
            texts.append(out.name(value) + (text if len(row) == 1 else f"[{text}]"))
        out.write(f" {', '.join(texts)}")


AssumptionRows = Annotated[tuple[tuple[IntAssumptionAttr, ...], ...], ArrayOf(ArrayOf(AsAttribute(IntAssumptionAttr)))]


class AssumeIntOp(Pure, name="util.assume.int"):
    """Give integers back, with a promise about their ranges and divisors."""

    inputs: Operands[IndexType | IntegerType]
    assumptions: Property[AssumptionRows]
    outputs: Results[Type] = inferred("inputs")
    syntax = "custom<AssumedValues>($assumptions) `:` type($inputs) attr-dict"

    def verify(self) -> None:
        if not self.inputs or len(self.assumptions) != len(self.inputs):
            raise Invalid(f"has {len(self.inputs)} operands, but assumptions for {len(self.assumptions)}")
        if len(counts := sorted({len(row) for row in self.assumptions} - {1})) > 1:
            raise Invalid(f"expected as many assumptions for each operand, but has {counts[0]} and {counts[1]}")

    def bounds_of_index(self, value: Value) -> Term | IndexBounds | None:
        return self.inputs[value.position]

    def speculation_hazard(self) -> str | None:
        return "could promise what does not hold there"
