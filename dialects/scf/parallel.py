"""Loops whose iterations may run in any order, or at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

from pyopt import ir
from pyopt.decl import (
    DestinationStyle,
    DialectAttribute,
    Directive,
    Draft,
    LoopLike,
    MixedSizes,
    Op,
    Operand,
    Operands,
    ParallelUpdate,
    Property,
    Pure,
    Range,
    Results,
    SingleBlock,
    SingleBlocks,
    Terminator,
    Writer,
    check_same_types,
    constant_int,
    field,
    inferred,
)
from pyopt.decl.control import ResultArrow, check_arguments
from pyopt.decl.directives import ASSIGNMENTS, RESULT_TYPES, as_types, format_assignments
from pyopt.decl.elements import RegionBody
from pyopt.diagnostics import Invalid
from pyopt.ir import Block, BlockArgument, IndexType, Region, TensorType, Type, Value, types_of

_VALUES = '"(" commas{VALUE} ")"'
_SIZES = '"(" commas{(VALUE | INTEGER)} ")"'


class InParallelOp(Terminator, name="scf.forall.in_parallel"):
    """End an iteration of `scf.forall` with its updates to the shared tensors."""

    body: SingleBlock = field(default=None)
    syntax = "$body attr-dict"
    parents = ("scf.forall",)
    has_graph_regions = True

    def __new__(cls, *, body: Region | Block | None = None) -> Self:
        return super().__new__(cls, body=body or Block())

    @property
    def updates(self) -> list[ParallelUpdate]:
        return [op for op in self.body.ops if isinstance(op, ParallelUpdate)]

    def verify_regions(self) -> None:
        loop = self.parent_op
        assert isinstance(loop, ForallOp)
        check_arguments(self.body, "are expected", ())
        for op in self.body.ops:
            if isinstance(op, ParallelUpdate):
                if op.updated not in loop.shared:
                    raise Invalid(f"may only write into the loop's shared_outs, but '{op.name}' writes elsewhere")
            elif isinstance(op, Op):
                raise Invalid(
                    f"expected only parallel updates, such as tensor.parallel_insert_slice, but has '{op.name}'"
                )


def _check_rank(rank: int, **lists: Any) -> None:
    for name, given in lists.items():
        if len(given) != rank:
            raise Invalid(f"has {rank} counters, but {len(given)} {name.replace('_', ' ')}")


class ForallHeader(Directive):
    grammar = (
        f'{_VALUES} ("in" {_SIZES} | "=" {_SIZES} "to" {_SIZES} "step" {_SIZES})'
        f' ["shared_outs" {ASSIGNMENTS} ["->" {RESULT_TYPES}]]'
    )

    def parse(self, draft: Draft, parsed: Any) -> None:
        counters, bounds, shared = parsed
        rank = len(counters)
        lower, upper, steps = bounds if isinstance(bounds, tuple) else ([0] * rank, bounds, [1] * rank)
        _check_rank(rank, lower_bounds=lower, upper_bounds=upper, steps=steps)
        pairs, types = (shared[0], as_types(shared[1])) if shared else ([], [])
        if len(pairs) != len(types):
            raise Invalid(f"has {len(pairs)} shared_outs, but {len(types)} result types")
        draft.set(lower_bounds=lower, upper_bounds=upper, steps=steps, inits=[initial for _, initial in pairs])
        draft.set_types(inits=types)
        draft.declare_arguments([*counters, *(argument for argument, _ in pairs)], [ir.index] * rank + types)

    def print(self, op: ForallOp, out: Writer) -> None:
        lower, upper, steps = map(out.sizes, (op.lower_bounds, op.upper_bounds, op.steps))
        out.write(f" ({out.names(op.counters)})")
        out.write(f" in ({upper})" if op.is_normalized else f" = ({lower}) to ({upper}) step ({steps})")
        if op.inits:
            out.write(f" shared_outs{format_assignments(op.shared, op.inits, out)} -> ({out.types(op.inits)})")


class ForallBody(RegionBody):
    def print(self, op: Any, out: Writer) -> None:
        out.region(op.regions[0], arguments=False, terminator=bool(op.results))


class ForallOp(Pure, DestinationStyle, LoopLike, name="scf.forall"):
    """Run the body once for each point of a grid, in any order. Each run updates its own part of the results."""

    lower_bounds: MixedSizes = field(name="staticLowerBound")
    upper_bounds: MixedSizes = field(name="staticUpperBound")
    steps: MixedSizes = field(name="staticStep")
    inits: Operands[TensorType] = field(default=())
    outputs: Results[Type] = inferred("inits")
    mapping: Property[ir.ArrayAttr | None] = field(default=None)
    body: SingleBlock = field(terminator=InParallelOp, implicit_terminator=True, arguments_in_header=True)
    syntax = "custom<ForallHeader>($lower_bounds, $upper_bounds, $steps) custom<ForallBody>($body) attr-dict"
    is_parallel = True

    @property
    def rank(self) -> int:
        return len(self.upper_bounds)

    @property
    def counters(self) -> list[BlockArgument]:
        return self.body.arguments[: self.rank]

    @property
    def shared(self) -> list[BlockArgument]:
        """The arguments that stand for `inits` in the body."""
        return self.body.arguments[self.rank :]

    @property
    def destinations(self) -> tuple[Value, ...]:
        return self.inits

    @property
    def in_parallel(self) -> InParallelOp:
        terminator = self.body.terminator
        assert isinstance(terminator, InParallelOp)
        return terminator

    @property
    def is_normalized(self) -> bool:
        """Whether each counter starts at 0 and goes up by 1."""
        starts_at_zero = all(constant_int(bound) == 0 for bound in self.lower_bounds)
        return starts_at_zero and all(constant_int(step) == 1 for step in self.steps)

    def verify(self) -> None:
        _check_rank(self.rank, lower_bounds=self.lower_bounds, steps=self.steps)
        check_arguments(self.body, "counters and shared_outs", (ir.index,) * self.rank + types_of(self.inits))
        mapping = self.mapping.elements if self.mapping else ()
        for entry in mapping:
            if not isinstance(entry, DialectAttribute | ir.OpaqueAttr):
                raise Invalid(f"expected device mapping attributes in 'mapping', but found {entry}")
        dimensions = [entry for entry in mapping if not str(entry).startswith("#gpu.mask")]
        if mapping:
            _check_rank(self.rank, mapping_entries=dimensions)

    @property
    def ranges(self) -> Sequence[Range]:
        return list(zip(self.lower_bounds, self.upper_bounds, self.steps, strict=True))


class ReduceReturnOp(Terminator, name="scf.reduce.return"):
    """Give the combination of the two arguments of a reduction."""

    value: Operand[Type]
    syntax = "$value attr-dict `:` type($value)"
    parents = ("scf.reduce",)


class Reductions(RegionBody):
    """At least one region, so that a `{` is never taken for the attributes."""

    def __init__(self, field: SingleBlocks) -> None:
        super().__init__(field)
        self.grammar = "some{region}"


class ReduceOp(Terminator, name="scf.reduce"):
    """End an iteration of `scf.parallel`. Each value has a block that combines it with the result so far."""

    values: Operands[Type] = field(default=())
    reductions: SingleBlocks = field(default=(), terminator=ReduceReturnOp)
    syntax = "(`(` $values^ `:` type($values) `)` custom<Reductions>($reductions)) : (` `)? attr-dict"
    parents = ("scf.parallel",)

    def verify_regions(self) -> None:
        for value, block in zip(self.values, self.reductions, strict=True):
            check_arguments(block, "values to combine", (value.type, value.type))
            check_same_types("returned values", types_of(block.terminator.operands), "reduced values", [value.type])

    def verify(self) -> None:
        if len(self.values) != len(self.reductions):
            raise Invalid(f"has {len(self.values)} operands, but {len(self.reductions)} reduction regions")


class ParallelHeader(Directive):
    grammar = f'{_VALUES} "=" {_VALUES} "to" {_VALUES} "step" {_VALUES} ["init" {_VALUES}]'

    def parse(self, draft: Draft, parsed: Any) -> None:
        counters, lower, upper, steps, inits = parsed
        draft.set(lower_bounds=lower, upper_bounds=upper, steps=steps, inits=inits or ())
        draft.declare_arguments(counters, [ir.index] * len(counters))

    def print(self, op: ParallelOp, out: Writer) -> None:
        counters, lower, upper, steps = map(out.names, (op.counters, op.lower_bounds, op.upper_bounds, op.steps))
        out.write(f" ({counters}) = ({lower}) to ({upper}) step ({steps})")
        if op.inits:
            out.write(f" init ({out.names(op.inits)})")


class ParallelBody(RegionBody):
    def print(self, op: Any, out: Writer) -> None:
        out.region(op.regions[0], arguments=False)


class ParallelOp(Pure, LoopLike, name="scf.parallel"):
    """Run the body once for each point of a grid, in any order, and reduce the values that the runs give."""

    lower_bounds: Operands[IndexType]
    upper_bounds: Operands[IndexType]
    steps: Operands[IndexType]
    inits: Operands[Type] = field(default=())
    outputs: Results[Type] = inferred("inits")
    body: SingleBlock = field(terminator=ReduceOp, implicit_terminator=True, arguments_in_header=True)
    syntax = "custom<ParallelHeader>() custom<ResultArrow>($outputs) custom<ParallelBody>($body) attr-dict"
    directives = (ResultArrow,)
    is_parallel = True

    @property
    def counters(self) -> list[BlockArgument]:
        return self.body.arguments

    @property
    def reduce(self) -> ReduceOp:
        terminator = self.body.terminator
        assert isinstance(terminator, ReduceOp)
        return terminator

    def verify(self) -> None:
        rank = len(self.steps)
        if not rank:
            raise Invalid("expected at least 1 counter, but has none")
        _check_rank(rank, lower_bounds=self.lower_bounds, upper_bounds=self.upper_bounds)
        for step in map(constant_int, self.steps):
            if step is not None and step <= 0:
                raise Invalid(f"expected positive steps, but one is {step}")
        check_arguments(self.body, "counters", (ir.index,) * rank)
        check_same_types("reduced values", types_of(self.reduce.operands), "results", types_of(self.results))

    @property
    def ranges(self) -> Sequence[Range]:
        return list(zip(self.lower_bounds, self.upper_bounds, self.steps, strict=True))

    @property
    def induction_vars(self) -> Sequence[BlockArgument]:
        return self.body.arguments
