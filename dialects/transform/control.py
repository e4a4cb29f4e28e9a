"""Sequences of steps, and the ops that call and repeat them."""

from __future__ import annotations

from typing import Annotated, Any

from pyopt import ir
from pyopt.decl import (
    AnyRegion,
    Dictionaries,
    Directive,
    Draft,
    Flag,
    Keywords,
    Operands,
    OptionalOperand,
    Property,
    Results,
    SingleBlock,
    SymbolName,
    Terminator,
    Writer,
    check_same_types,
    field,
)
from pyopt.diagnostics import Invalid
from pyopt.dialects.transform.base import Step
from pyopt.ir import Block, FunctionType, Type, types_of

FailureMode = Annotated[str, Keywords("propagate suppress", ir.i32, first=1)]


class YieldOp(Terminator, name="transform.yield"):
    """End a sequence, with its results."""

    values: Operands[Type] = field(default=())
    syntax = "$values attr-dict (`:` type($values)^)?"


class NamedSequenceOp(Step, name="transform.named_sequence"):
    """Define steps that run when they are included, or as the entry point."""

    sym_name: Property[SymbolName]
    function_type: Property[FunctionType]
    sym_visibility: Property[str | None] = field(default=None)
    arg_attrs: Property[Dictionaries | None] = field(default=None)
    res_attrs: Property[Dictionaries | None] = field(default=None)
    body: AnyRegion = field(arguments_in_header=True)
    syntax = (
        "custom<Visibility>($sym_visibility) $sym_name"
        " custom<FunctionSignature>($function_type, $arg_attrs, $res_attrs) attr-dict-with-keyword ($body^)?"
    )
    is_isolated = True

    # It is written like a function, but is none: passes and the checker must leave it alone.
    @property
    def signature(self) -> FunctionType:
        return self.function_type

    @property
    def entry(self) -> Block | None:
        return next(iter(self.body.blocks), None)

    def verify_regions(self) -> None:
        if len(self.body.blocks) > 1:
            raise Invalid("expected a body of one block")
        for block in self.body.blocks:
            check_same_types("block arguments", types_of(block.arguments), "inputs", self.function_type.inputs)
            if isinstance(block.last, YieldOp):
                check_same_types("yielded values", types_of(block.last.operands), "results", self.function_type.results)


class IncludeOp(Step, name="transform.include"):
    """Run a named sequence on these handles."""

    target: Property[ir.SymbolRefAttr]
    failure_propagation_mode: Property[FailureMode]
    arguments: Operands[Type]
    outputs: Results[Type]
    syntax = (
        "$target `failures` `(` $failure_propagation_mode `)` `(` $arguments `)` attr-dict"
        " `:` functional-type($arguments, $outputs)"
    )


class SequenceOperands(Directive):
    """`%root, %more : type, type`, where the types may stand in parentheses."""

    grammar = '[some{VALUE} ":" (some{TYPE} | "(" some{TYPE} ")")]'

    def parse(self, draft: Draft, parsed: Any) -> None:
        uses, types = parsed or ([], [])
        draft.operands.update(root=uses[:1], extra_bindings=uses[1:])
        draft.set_types(root=types[:1], extra_bindings=types[1:])

    def print(self, op: SequenceOp, out: Writer) -> None:
        if op.operands:
            types = f"({out.types(op.operands)})" if op.extra_bindings else out.types(op.operands)
            out.write(f" {out.names(op.operands)} : {types}")


class SequenceOp(Step, name="transform.sequence"):
    """Run the steps inside. With `failures(suppress)`, one that declines is skipped."""

    failure_propagation_mode: Property[FailureMode]
    root: OptionalOperand[Type] = field(default=None)
    extra_bindings: Operands[Type] = field(default=())
    outputs: Results[Type] = field(default=())
    body: SingleBlock = field(terminator=YieldOp, implicit_terminator=True)
    syntax = (
        "custom<SequenceOperands>($root, $extra_bindings) (`->` type($outputs)^)?"
        " `failures` `(` $failure_propagation_mode `)` attr-dict-with-keyword $body"
    )
    default_dialect = "transform"

    def verify_regions(self) -> None:
        check_same_types("yielded values", types_of(self.body.terminator.operands), "results", types_of(self.results))


class ForeachOp(Step, name="transform.foreach"):
    """Run the steps inside for one item of each handle at a time, and join what they yield."""

    targets: Operands[Type]
    with_zip_shortest: Property[Flag] = field(default=False)
    outputs: Results[Type] = field(default=())
    body: SingleBlock = field(terminator=YieldOp, implicit_terminator=True)
    syntax = (
        "$targets oilist(`with_zip_shortest` $with_zip_shortest) `:` type($targets) (`->` type($outputs)^)?"
        " $body attr-dict"
    )

    def verify_regions(self) -> None:
        check_same_types("block arguments", types_of(self.body.arguments), "targets", types_of(self.operands))
        check_same_types("yielded values", types_of(self.body.terminator.operands), "results", types_of(self.results))
