"""Dispatches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.decl import (
    Argument,
    Directive,
    Draft,
    Flow,
    Operands,
    OptionalBlock,
    Pure,
    RegionBranch,
    Results,
    ShapeAware,
    SingleBlock,
    Size,
    Terminator,
    Writer,
    check_same_types,
    field,
)
from pyopt.decl.directives import ARGUMENT, RESULT_TYPES
from pyopt.diagnostics import Invalid
from pyopt.dialects.util.sized import SIZES, check_size_count, dynamic_count, dynamic_shapes, format_sizes, shares
from pyopt.ir import IndexType, Type, Value, types_of


class ReturnOp(Terminator, name="flow.return"):
    """End a dispatch with these results."""

    values: Operands[Type] = field(default=())
    syntax = "attr-dict ($values^ `:` type($values))?"


class DispatchHeader(Directive):
    grammar = f'["[" commas{{VALUE}} "]"] ["->" "(" commas{{(TYPE {SIZES})}} ")"]'

    def parse(self, draft: Draft, parsed: Any) -> None:
        workload, results = parsed[0] or (), parsed[1] or ()
        for type, sizes in results:
            if len(sizes or ()) != dynamic_count(type):
                raise Invalid(
                    f"expected {dynamic_count(type)} dynamic sizes after '{type}', but got {len(sizes or ())}"
                )
        result_dims = [size for _, sizes in results for size in sizes or ()]
        draft.set(workload=workload, outputs=[type for type, _ in results], result_dims=result_dims)

    def print(self, op: DispatchRegionOp, out: Writer) -> None:
        if op.workload:
            out.write(f"[{out.names(op.workload)}]")
        texts = [
            out.show(result.type) + format_sizes(sizes, out)
            for result, sizes in zip(op.results, op.dynamic_sizes(), strict=True)
        ]
        out.write(f" -> ({', '.join(texts)})")


class CountHeader(Directive):
    grammar = f'"(" commas{{({ARGUMENT})}} ")" "->" {RESULT_TYPES}'

    def parse(self, draft: Draft, parsed: Any) -> None:
        draft.region_arguments += [Argument(*argument) for argument in parsed[0]]

    def print(self, op: Any, out: Writer) -> None:
        block = op.workgroup_count
        out.write(f"({', '.join(map(out.argument, block.arguments))}) -> ({out.types(block.terminator.operands)})")


class DispatchRegionOp(Pure, RegionBranch, ShapeAware, name="flow.dispatch.region"):
    """One kernel. Its body runs once and sees outer values; `result_dims` are the results' dynamic sizes."""

    result_dims: Operands[IndexType] = field(default=())
    workload: Operands[IndexType] = field(default=())
    outputs: Results[Type]
    body: SingleBlock = field(terminator=ReturnOp, implicit_terminator=True)
    workgroup_count: OptionalBlock = field(default=None, terminator=ReturnOp, arguments_in_header=True)
    syntax = "custom<DispatchHeader>() attr-dict-with-keyword $body (`count` custom<CountHeader>() $workgroup_count^)?"
    keeps_constants = True

    def dynamic_sizes(self) -> list[list[Value]]:
        """The share of `result_dims` that belongs to each result."""
        return shares(types_of(self.results), self.result_dims)

    def dynamic_shapes(self) -> dict[Value, list[Size]]:
        return dynamic_shapes(self.results, self.result_dims)

    def verify(self) -> None:
        if self.body.arguments:
            raise Invalid(f"expected a body without arguments, but it has {len(self.body.arguments)}")
        check_size_count(types_of(self.results), self.result_dims, "result types")

    def verify_regions(self) -> None:
        check_same_types("returned values", types_of(self.body.terminator.operands), "results", types_of(self.results))

    def flows(self) -> Sequence[Flow]:
        return self.flows_from([self.body])
