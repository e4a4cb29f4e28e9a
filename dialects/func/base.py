"""What functions, returns and calls have in common, in whichever dialect."""

from __future__ import annotations

from pyopt.decl import (
    AnyRegion,
    Dictionaries,
    FunctionLike,
    Operands,
    Property,
    Results,
    SymbolName,
    SymbolRef,
    Symbols,
    SymbolUser,
    Terminator,
    check_same_types,
    field,
    symbol_visibility,
)
from pyopt.diagnostics import Invalid
from pyopt.ir import FunctionType, Type, types_of


class FunctionBody(FunctionLike):
    """A function but for its name, which not every dialect keeps in a property."""

    function_type: Property[FunctionType]
    arg_attrs: Property[Dictionaries | None] = field(default=None)
    res_attrs: Property[Dictionaries | None] = field(default=None)
    body: AnyRegion = field(arguments_in_header=True)

    def verify(self) -> None:
        signature = self.function_type
        for noun, attached, types in (
            ("argument", self.arg_attrs, signature.inputs),
            ("result", self.res_attrs, signature.results),
        ):
            if attached is None:
                continue
            if len(attached) != len(types):
                raise Invalid(f"has {len(attached)} {noun} dictionaries, but {len(types)} {noun}s")
            for name in (name for dictionary in attached for name in dictionary.entries):
                if "." not in name:
                    raise Invalid(f"{noun}s may only have dialect attributes, but one has '{name}'")
        if (entry := self.entry) is not None:
            arguments = types_of(entry.arguments)[: self.signature_argument_limit()]
            check_same_types("entry block arguments", arguments, "inputs in the signature", signature.inputs)
        elif symbol_visibility(self) == "public":
            raise Invalid("symbol declaration cannot have public visibility")

    def signature_argument_limit(self) -> int | None:
        """For a function whose entry block has further arguments: how many belong to the signature."""
        return None


class Function(FunctionBody):
    sym_name: Property[SymbolName]
    sym_visibility: Property[str | None] = field(default=None)
    syntax = (
        "custom<Visibility>($sym_visibility) $sym_name"
        " custom<FunctionSignature>($function_type, $arg_attrs, $res_attrs) attr-dict-with-keyword ($body^)?"
    )


class Return(Terminator):
    values: Operands[Type] = field(default=())
    syntax = "attr-dict ($values^ `:` type($values))?"

    def verify(self) -> None:
        function = self.parent_op
        assert isinstance(function, FunctionLike)
        returned = types_of(self.operands)
        check_same_types("operands", returned, f"results of @{function.symbol}", function.signature.results)


class Call(SymbolUser):
    callee: Property[SymbolRef]
    arguments: Operands[Type]
    outputs: Results[Type]
    arg_attrs: Property[Dictionaries | None] = field(default=None)
    res_attrs: Property[Dictionaries | None] = field(default=None)
    syntax = "$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, $outputs)"

    def verify_symbols(self, symbols: Symbols) -> None:
        function = symbols.lookup(self, self.callee)
        if not isinstance(function, FunctionLike):
            raise Invalid(f"'{self.callee}' does not reference a valid function")
        signature = function.signature
        check_same_types("operands", types_of(self.operands), f"inputs of @{self.callee}", signature.inputs)
        check_same_types("results", types_of(self.results), f"results of @{self.callee}", signature.results)
