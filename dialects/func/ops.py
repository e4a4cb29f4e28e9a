"""Functions and calls."""

from __future__ import annotations

from pyopt.decl import (
    Dictionaries,
    Directive,
    Draft,
    Flag,
    Op,
    Operand,
    Operands,
    Property,
    Pure,
    Result,
    Results,
    SymbolRef,
    Symbols,
    SymbolUser,
    Writer,
    check_same_types,
    field,
)
from pyopt.diagnostics import Invalid
from pyopt.dialects.func.base import Call, Function, Return
from pyopt.ir import FunctionType, Type, types_of


class FuncOp(Function, name="func.func"):
    """Define a function, or declare one that has no body."""

    no_inline: Property[Flag] = field(default=False)
    default_dialect = "func"


class ReturnOp(Return, name="func.return"):
    """End the function with these results."""

    parents = ("func.func",)


class CallOp(Call, name="func.call"):
    """Call a function by its name."""

    no_inline: Property[Flag] = field(default=False)


class CalleeType(Directive):
    grammar = '":" TYPE'

    def parse(self, draft: Draft, parsed: Type) -> None:
        if not isinstance(parsed, FunctionType):
            raise Invalid(f"expected a function type, but got '{parsed}'")
        draft.set_types(callee=parsed, arguments=parsed.inputs, outputs=parsed.results)

    def print(self, op: CallIndirectOp, out: Writer) -> None:
        out.write(f" : {out.show(op.callee.type)}")


class CallIndirectOp(Op, name="func.call_indirect"):
    """Call a function that is given as a value."""

    callee: Operand[FunctionType]
    arguments: Operands[Type]
    outputs: Results[Type]
    arg_attrs: Property[Dictionaries | None] = field(default=None)
    res_attrs: Property[Dictionaries | None] = field(default=None)
    syntax = "$callee `(` $arguments `)` attr-dict custom<CalleeType>()"

    def verify(self) -> None:
        check_same_types("arguments", types_of(self.arguments), "inputs of the callee", self.callee.type.inputs)
        check_same_types("results", types_of(self.results), "results of the callee", self.callee.type.results)


class ConstantOp(Pure, SymbolUser, name="func.constant"):
    """Give a function as a value."""

    value: Property[SymbolRef]
    result: Result[Type] = field(ssa_name="f")
    syntax = "attr-dict $value `:` type($result)"

    def verify_symbols(self, symbols: Symbols) -> None:
        function = symbols.lookup(self, self.value)
        if not isinstance(function, FuncOp):
            raise Invalid(f"reference to undefined function '{self.value}'")
        if function.signature is not self.result.type:
            raise Invalid(f"has type '{self.result.type}', but @{self.value} has type '{function.signature}'")
