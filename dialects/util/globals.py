"""Variables that belong to the module."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt import ir
from pyopt.decl import (
    Directive,
    Draft,
    Effect,
    Flag,
    FunctionLike,
    Op,
    Operand,
    Property,
    Result,
    SymbolName,
    SymbolRef,
    Symbols,
    SymbolUser,
    Writer,
    field,
    symbol_visibility,
)
from pyopt.diagnostics import Invalid
from pyopt.ir import Attribute, Type


class TypeAndValue(Directive):
    """`: type`, `= value` or both. The type may be left out if it is the value's."""

    grammar = '[":" TYPE] ["=" ATTRIBUTE]'

    def parse(self, draft: Draft, parsed: Any) -> None:
        type, value = parsed
        type = type or getattr(value, "type", None)
        if type is None:
            raise Invalid("expected a type, or an initial value that has one")
        draft.set(type=type, initial_value=value)

    def print(self, op: GlobalOp, out: Writer) -> None:
        if getattr(op.initial_value, "type", None) is not op.type:
            out.write(f" : {out.show(op.type)}")
        if op.initial_value is not None:
            out.write(f" = {out.show(op.initial_value)}")


class Variable(Op):
    """A global that holds a value, in whichever dialect."""

    sym_name: Property[SymbolName]
    type: Property[Type]
    sym_visibility: Property[str | None] = field(default=None)
    is_mutable: Property[Flag] = field(default=False)
    initial_value: Property[Attribute | None] = field(default=None)


class GlobalOp(Variable, name="util.global"):
    """Define a variable. Unless it is `mutable`, only an initializer may store to it."""

    inlining_policy: Property[Attribute | None] = field(default=None)
    syntax = (
        "custom<Visibility>($sym_visibility) (`mutable` $is_mutable^)? $sym_name"
        " custom<KeyedProperties>($inlining_policy) attr-dict custom<TypeAndValue>($type, $initial_value)"
    )

    def verify(self) -> None:
        given = getattr(self.initial_value, "type", None)
        if isinstance(given, Type) and not _compatible(given, self.type):
            raise Invalid(f"has type '{self.type}', but an initial value of type '{given}'")


def _compatible(one: Type, other: Type) -> bool:
    if isinstance(one, ir.ShapedType) and isinstance(other, ir.ShapedType):
        return one.element is other.element and ir.shapes_compatible(one.shape, other.shape)
    return one is other or isinstance(one, ir.OpaqueType) or isinstance(other, ir.OpaqueType)


class GlobalAccess(SymbolUser):
    variable: Property[SymbolRef] = field(name="global")

    def definition_in(self, symbols: Symbols) -> Variable:
        found = symbols.lookup(self, self.variable)
        expected = f"{self.name.partition('.')[0]}.global"
        if not isinstance(found, Variable) or found.name != expected:
            raise Invalid(
                f"expected @{self.variable} to be a {expected}, but it is {found.name if found else 'undefined'}"
            )
        return found

    def verify_symbols(self, symbols: Symbols) -> None:
        (value,) = *self.operands, *self.results
        declared = self.definition_in(symbols).type
        if not _compatible(value.type, declared):
            raise Invalid(f"accesses @{self.variable} as '{value.type}', but it has type '{declared}'")


class VariableLoad(GlobalAccess):
    result: Result[Type]

    def result_names(self) -> Sequence[str]:
        return (self.variable,)


class VariableStore(GlobalAccess):
    value: Operand[Type]
    effects = Effect.WRITE


class GlobalLoadOp(VariableLoad, name="util.global.load"):
    """Read a global."""

    is_immutable: Property[Flag] = field(default=False)
    syntax = "(`immutable` $is_immutable^)? $variable attr-dict `:` type($result)"

    def own_effects(self) -> Effect:
        return Effect.NONE if self.is_immutable else Effect.READ

    def verify_symbols(self, symbols: Symbols) -> None:
        super().verify_symbols(symbols)
        if self.is_immutable and self.definition_in(symbols).is_mutable:
            raise Invalid(f"is marked immutable, but @{self.variable} is mutable")


class GlobalStoreOp(VariableStore, name="util.global.store"):
    """Write a global."""

    syntax = "$value `,` $variable attr-dict `:` type($value)"

    def verify_symbols(self, symbols: Symbols) -> None:
        super().verify_symbols(symbols)
        # A private function may be one that only initializers call.
        function = self.enclosing(FunctionLike)
        if not self.definition_in(symbols).is_mutable and function and symbol_visibility(function) == "public":
            raise Invalid(f"stores to @{self.variable}, which is not mutable, in a public function")
