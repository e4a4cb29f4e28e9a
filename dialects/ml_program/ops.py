"""Variables that belong to the module. They have the meaning of util's."""

from __future__ import annotations

from typing import Any

from pyopt.decl import Directive, Draft, Effect, Property, Symbols, Writer, field
from pyopt.diagnostics import Invalid
from pyopt.dialects.util.globals import Variable, VariableLoad, VariableStore
from pyopt.ir import Attribute


class ValueAndType(Directive):
    grammar = '["(" ATTRIBUTE ")"] ":" TYPE'

    def parse(self, draft: Draft, parsed: Any) -> None:
        draft.set(initial_value=parsed[0], type=parsed[1])

    def print(self, op: GlobalOp, out: Writer) -> None:
        value = "" if op.initial_value is None else f"({out.show(op.initial_value)})"
        out.write(f"{value} : {out.show(op.type)}")


class GlobalOp(Variable, name="ml_program.global"):
    """Define a variable. One that is `mutable` needs no initial value."""

    initial_value: Property[Attribute | None] = field(default=None, name="value")
    syntax = (
        "custom<Visibility>($sym_visibility) (`mutable` $is_mutable^)? $sym_name"
        " custom<ValueAndType>($type, $initial_value) attr-dict"
    )

    def verify(self) -> None:
        if not self.is_mutable and self.initial_value is None:
            raise Invalid("must have an initial value, because it is not mutable")


class GlobalLoadOp(VariableLoad, name="ml_program.global_load"):
    """Read a global."""

    syntax = "$variable `:` type($result) attr-dict"
    effects = Effect.READ


class GlobalLoadConstOp(VariableLoad, name="ml_program.global_load_const"):
    """Read a global that never changes."""

    syntax = "$variable `:` type($result) attr-dict"
    effects = Effect.NONE

    def verify_symbols(self, symbols: Symbols) -> None:
        super().verify_symbols(symbols)
        if self.definition_in(symbols).is_mutable:
            raise Invalid(f"reads @{self.variable} as a constant, but it is mutable")


class GlobalStoreOp(VariableStore, name="ml_program.global_store"):
    """Write a mutable global."""

    syntax = "$variable `=` $value `:` type($value) attr-dict"

    def verify_symbols(self, symbols: Symbols) -> None:
        super().verify_symbols(symbols)
        if not self.definition_in(symbols).is_mutable:
            raise Invalid(f"stores to @{self.variable}, which is not mutable")
