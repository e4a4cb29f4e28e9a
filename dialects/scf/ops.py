"""Structured control flow."""

from __future__ import annotations

from typing import Any

from pyopt import ir
from pyopt.decl import (
    Directive,
    Draft,
    Flag,
    Operand,
    Operands,
    Property,
    Pure,
    Results,
    SignlessInteger,
    SingleBlock,
    Terminator,
    Writer,
    check_same_types,
    field,
    inferred,
)
from pyopt.decl.directives import ASSIGNMENTS, RESULT_TYPES, as_types, format_assignments
from pyopt.ir import BlockArgument, IndexType, Type, types_of


class YieldOp(Terminator, name="scf.yield"):
    """Hand values from a region to the op that holds it."""

    values: Operands[Type] = field(default=())
    syntax = "attr-dict ($values^ `:` type($values))?"
    parents = ("scf.execute_region", "scf.for", "scf.if", "scf.index_switch", "scf.while")


class ForHeader(Directive):
    grammar = f'VALUE "=" VALUE "to" VALUE "step" VALUE ["iter_args" {ASSIGNMENTS} "->" {RESULT_TYPES}] [":" TYPE]'

    def parse(self, draft: Draft, parsed: Any) -> None:
        counter, lower, upper, step, carried, counter_type = parsed
        pairs, types = (carried[0], as_types(carried[1])) if carried else ([], [])
        draft.set(lower_bound=lower, upper_bound=upper, step=step, inits=[initial for _, initial in pairs])
        draft.set_types(lower_bound=counter_type or ir.index, inits=types)
        draft.declare_arguments([counter, *(argument for argument, _ in pairs)], [counter_type or ir.index, *types])

    def print(self, op: ForOp, out: Writer) -> None:
        counter, lower, upper, step = map(out.name, (op.counter, op.lower_bound, op.upper_bound, op.step))
        out.write(f" {counter} = {lower} to {upper} step {step}")
        if op.inits:
            out.write(f" iter_args{format_assignments(op.carried, op.inits, out)} -> ({out.types(op.inits)})")
        if op.counter.type is not ir.index:
            out.write(f"  : {out.show(op.counter.type)}")


class ForOp(Pure, name="scf.for"):
    """Run the body for each step of a counter. What one step yields, the next one carries."""

    lower_bound: Operand[IndexType | SignlessInteger]
    upper_bound: Operand[IndexType | SignlessInteger] = field(type_of="lower_bound")
    step: Operand[IndexType | SignlessInteger] = field(type_of="lower_bound")
    inits: Operands[Type] = field(default=())
    outputs: Results[Type] = inferred("inits")
    unsigned: Property[Flag] = field(default=False, name="unsignedCmp")
    body: SingleBlock = field(terminator=YieldOp, implicit_terminator=True, arguments_in_header=True)
    syntax = "(`unsigned` $unsigned^)? custom<ForHeader>() $body attr-dict"

    @property
    def counter(self) -> BlockArgument:
        return self.body.arguments[0]

    @property
    def carried(self) -> list[BlockArgument]:
        return self.body.arguments[1:]

    def verify(self) -> None:
        expected = types_of([self.lower_bound, *self.inits])
        check_same_types("block arguments", types_of(self.body.arguments), "counter and initial values", expected)

    def verify_regions(self) -> None:
        check_same_types("yielded values", types_of(self.body.terminator.operands), "results", types_of(self.results))
