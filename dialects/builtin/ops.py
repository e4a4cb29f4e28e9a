"""Modules, and the cast that bridges type systems during a conversion."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.decl import (
    Constants,
    Folded,
    Operands,
    Property,
    Pure,
    Results,
    SingleBlock,
    SymbolName,
    SymbolTable,
    field,
)
from pyopt.diagnostics import Invalid
from pyopt.ir import Type, types_of


class ModuleOp(SymbolTable, name="builtin.module"):
    """Hold functions, globals and other modules."""

    sym_name: Property[SymbolName | None] = field(default=None)
    sym_visibility: Property[str | None] = field(default=None)
    body: SingleBlock
    syntax = "($sym_name^)? attr-dict-with-keyword $body"
    default_dialect = "builtin"
    is_isolated = True
    has_graph_regions = True

    def verify(self) -> None:
        if self.body.arguments:
            raise Invalid("region should have no arguments")
        for name in self.attributes.entries:
            if "." not in name:
                raise Invalid(f"can only have attributes with dialect-prefixed names, but has '{name}'")


class UnrealizedConversionCastOp(Pure, name="builtin.unrealized_conversion_cast"):
    """Treat values as having other types, with no meaning of its own."""

    inputs: Operands[Type]
    outputs: Results[Type]
    syntax = "($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict"

    def verify(self) -> None:
        if not self.outputs:
            raise Invalid("expected at least one result")

    def fold(self, constants: Constants) -> Sequence[Folded] | None:
        wanted = types_of(self.results)
        if types_of(self.operands) == wanted:
            return self.operands
        earlier = self.operands[0].producer if self.operands else None
        is_round_trip = isinstance(earlier, UnrealizedConversionCastOp) and earlier.outputs == self.inputs
        return earlier.operands if earlier and is_round_trip and types_of(earlier.operands) == wanted else None
