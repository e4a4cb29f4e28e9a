"""Structured control flow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt import ir
from pyopt.decl import (
    AnyRegion,
    Directive,
    Draft,
    Flag,
    Flow,
    I1Type,
    I64Array,
    LoopLike,
    Operand,
    Operands,
    OptionalBlock,
    Property,
    Pure,
    Range,
    RegionBranch,
    Results,
    SignlessInteger,
    SingleBlock,
    SingleBlocks,
    Terminator,
    Writer,
    check_same_types,
    field,
    inferred,
)
from pyopt.decl.control import BracketedResultArrow, Conditional, ResultArrow, check_arguments, check_yields_results
from pyopt.decl.directives import ASSIGNMENTS, RESULT_TYPES, as_types, format_assignments
from pyopt.decl.interfaces import types_yielded
from pyopt.diagnostics import Invalid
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
        if len(pairs) != len(types):
            raise Invalid(f"has {len(pairs)} carried values, but {len(types)} result types")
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


class ForOp(Pure, LoopLike, name="scf.for"):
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
        check_arguments(self.body, "counter and initial values", types_of([self.lower_bound, *self.inits]))

    def verify_regions(self) -> None:
        check_yields_results(self, self.body)

    @property
    def ranges(self) -> Sequence[Range] | None:
        return None if self.unsigned else [(self.lower_bound, self.upper_bound, self.step)]


class IfOp(Conditional, name="scf.if"):
    """Run one of two blocks, and give what it yields."""

    condition: Operand[I1Type]
    then_block: SingleBlock = field(terminator=YieldOp, implicit_terminator=True)
    else_block: OptionalBlock = field(default=None, terminator=YieldOp, implicit_terminator=True)
    syntax = "$condition custom<BracketedResultArrow>($outputs) $then_block (`else` $else_block^)? attr-dict"
    directives = (BracketedResultArrow,)


class ExecuteRegionOp(Pure, RegionBranch, name="scf.execute_region"):
    """Run a region once. It may have several blocks."""

    outputs: Results[Type] = field(default=(), derive=types_yielded)
    no_inline: Property[Flag] = field(default=False)
    body: AnyRegion
    syntax = "custom<ResultArrow>($outputs) (`no_inline` $no_inline^)? $body attr-dict"
    directives = (ResultArrow,)

    def verify(self) -> None:
        if not self.body.blocks:
            raise Invalid("expected at least 1 block, but found none")
        check_arguments(self.body.blocks[0], "are expected", ())

    def verify_regions(self) -> None:
        for block in self.body.blocks:
            if isinstance(block.last, YieldOp):
                check_yields_results(self, block)


class ConditionOp(Terminator, name="scf.condition"):
    """Pass values to the body of an `scf.while` if the condition holds, and to its results if not."""

    condition: Operand[I1Type]
    values: Operands[Type] = field(default=())
    syntax = "`(` $condition `)` attr-dict ($values^ `:` type($values))?"
    parents = ("scf.while",)


class WhileHeader(Directive):
    grammar = f'[{ASSIGNMENTS}] ":" TYPE'

    def parse(self, draft: Draft, parsed: Any) -> None:
        pairs, signature = parsed[0] or [], parsed[1]
        if not isinstance(signature, ir.FunctionType) or len(signature.inputs) != len(pairs):
            raise Invalid(f"expected a function type with {len(pairs)} inputs, but got '{signature}'")
        draft.set(inits=[initial for _, initial in pairs], outputs=signature.results)
        draft.set_types(inits=signature.inputs)
        draft.declare_arguments([argument for argument, _ in pairs], signature.inputs)

    def print(self, op: WhileOp, out: Writer) -> None:
        if op.inits:
            out.write(f" {format_assignments(op.before.arguments, op.inits, out)}")
        out.write(f" : {out.show(ir.FunctionType(types_of(op.inits), types_of(op.results)))}")


class WhileOp(Pure, RegionBranch, name="scf.while"):
    """Run `before` and `after` in turn, until the condition that ends `before` is false."""

    inits: Operands[Type] = field(default=())
    outputs: Results[Type] = field(default=(), derive=lambda op: types_of(op.after.arguments))
    before: SingleBlock = field(terminator=ConditionOp, arguments_in_header=True)
    after: SingleBlock = field(terminator=YieldOp)
    syntax = "custom<WhileHeader>() $before `do` $after attr-dict-with-keyword"
    repeats = True

    def verify_regions(self) -> None:
        inits, results = types_of(self.inits), types_of(self.results)
        check_arguments(self.before, "initial values", inits)
        check_arguments(self.after, "results", results)
        check_same_types("values in its condition", types_of(self.before.terminator.operands[1:]), "results", results)
        check_same_types("yielded values", types_of(self.after.terminator.operands), "initial values", inits)

    def flows(self) -> Sequence[Flow]:
        condition, last = self.before.terminator, self.after.terminator
        entering = [Flow([(self, at), (last, at)], [each]) for at, each in enumerate(self.before.arguments)]
        leaving = [
            Flow([(condition, 1 + at)], [each, self.results[at]]) for at, each in enumerate(self.after.arguments)
        ]
        return entering + leaving


class SwitchCases(Directive):
    grammar = 'repeat{("case" INTEGER region)}'

    def parse(self, draft: Draft, parsed: list[tuple[int, ir.Region]]) -> None:
        numbers = tuple(number for number, _ in parsed)
        if any(ir.IntegerAttr(number).value != number for number in numbers):
            raise Invalid("has a case that does not fit in 64 bits")
        draft.set(cases=numbers, case_blocks=[region for _, region in parsed])

    def print(self, op: IndexSwitchOp, out: Writer) -> None:
        out.write(" ")
        for number, region in zip(op.cases, op.regions[1:], strict=True):
            out.newline()
            out.write(f"case {number} ")
            out.region(region)


class IndexSwitchOp(Pure, RegionBranch, name="scf.index_switch"):
    """Run the block whose case equals `selector`, or else the default one."""

    selector: Operand[IndexType]
    cases: Property[I64Array]
    outputs: Results[Type] = field(default=(), derive=types_yielded)
    default_block: SingleBlock = field(terminator=YieldOp, implicit_terminator=True)
    case_blocks: SingleBlocks = field(default=(), terminator=YieldOp)
    syntax = r"$selector attr-dict (`->` type($outputs)^)? custom<SwitchCases>($cases) `\n` `` `default` $default_block"

    def verify(self) -> None:
        if len(self.cases) != len(self.case_blocks):
            raise Invalid(f"has {len(self.case_blocks)} case regions, but {len(self.cases)} case values")
        if len(set(self.cases)) < len(self.cases):
            raise Invalid(f"expected distinct case values, but has {list(self.cases)}")

    def verify_regions(self) -> None:
        for block in (self.default_block, *self.case_blocks):
            check_arguments(block, "are expected", ())
            check_yields_results(self, block)
