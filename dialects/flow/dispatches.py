"""Kernels that see only their arguments: in place, or outlined into an executable."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pyopt import ir
from pyopt.decl import (
    AnyRegion,
    Argument,
    ArrayOf,
    Directive,
    Draft,
    Effect,
    FunctionLike,
    IndexInt,
    Op,
    Operand,
    Operands,
    OptionalBlock,
    Property,
    Pure,
    Result,
    Results,
    ShapeAware,
    SingleBlock,
    Size,
    Speculatable,
    SymbolName,
    SymbolRef,
    Symbols,
    SymbolTable,
    SymbolUser,
    Terminator,
    ViewLike,
    Writer,
    field,
    inferred,
    symbol_visibility,
)
from pyopt.decl.codecs import AsAttribute
from pyopt.decl.directives import ARGUMENT, Visibility
from pyopt.diagnostics import Invalid
from pyopt.dialects.flow.ops import CountHeader, ReturnOp
from pyopt.dialects.util.functions import TIED_RESULT, Ties, check_ties, resolve_ties, result_texts
from pyopt.dialects.util.sized import SIZES, check_size_count, dynamic_shapes, format_sizes, shares, sizes_syntax
from pyopt.ir import IndexType, Operation, Type, Value, types_of
from pyopt.ir.base import bare_or_quoted, quote

_PATH = 'SYMBOL repeat{("::" SYMBOL)}'
_WORKLOAD = "(`[` $workload^ `]`)? `` `(` $arguments `)`"


class SizedSignature(Directive):
    """`(tensor<?xf32>{%n}, index) -> %tied{%n}`."""

    grammar = (
        f'"(" commas{{(TYPE {SIZES})}} ")" "->" ("(" commas{{({TIED_RESULT} {SIZES})}} ")" | ({TIED_RESULT} {SIZES}))'
    )

    def parse(self, draft: Draft, parsed: Any) -> None:
        arguments, results = parsed
        results = results if isinstance(results, list) else [results]
        inputs = [type for type, _ in arguments]
        types, ties = resolve_ties([result for result, _ in results], draft.operands.get("arguments", ()), inputs)
        draft.set_types(arguments=inputs)
        draft.set(
            outputs=types,
            tied_operands=ties or (-1,) * len(types) or None,
            argument_dims=[size for _, sizes in arguments for size in sizes or ()],
            result_dims=[size for _, sizes in results for size in sizes or ()],
        )

    def print(self, op: Dispatch, out: Writer) -> None:
        def listed(texts: Sequence[str], types: Sequence[Type], sizes: Sequence[Value]) -> str:
            pairs = zip(texts, shares(types, sizes), strict=True)
            return ", ".join(text + format_sizes(own, out) for text, own in pairs)

        inputs, outputs = types_of(op.arguments), types_of(op.results)
        texts = result_texts(ir.FunctionType(inputs, outputs), op.tied_operands, list(map(out.name, op.arguments)), out)
        results = listed(texts, outputs, op.result_dims)
        out.write(f" ({listed(list(map(out.show, inputs)), inputs, op.argument_dims)}) -> ")
        out.write(results if len(outputs) == 1 else f"({results})")


class Dispatch(Pure, ShapeAware):
    """The kernel takes the arguments, and then a tensor to write for each result that is not tied to one of them."""

    workload: Operands[IndexType] = field(default=())
    arguments: Operands[Type] = field(default=())
    argument_dims: Operands[IndexType] = field(default=())
    result_dims: Operands[IndexType] = field(default=())
    tied_operands: Property[Ties | None] = field(default=None)
    outputs: Results[Type]

    @property
    def ties(self) -> Sequence[int]:
        return self.tied_operands or [-1] * len(self.results)

    def aliased_operands(self, result: Value) -> Sequence[int]:
        tie = self.ties[result.position]
        return () if tie < 0 else (len(self.workload) + tie,)

    def effects_on(self, position: int) -> Effect:
        is_tied = position >= len(self.workload) and position - len(self.workload) in self.ties
        return Effect.READ | Effect.WRITE if is_tied else super().effects_on(position)

    def dynamic_shapes(self) -> Mapping[Value, Sequence[Size]]:
        return dynamic_shapes(self.results, self.result_dims)

    def verify(self) -> None:
        check_size_count(types_of(self.arguments), self.argument_dims, "argument types")
        check_size_count(types_of(self.results), self.result_dims, "result types")
        check_ties(self.tied_operands, len(self.arguments), len(self.results))


class BodyHeader(Directive):
    grammar = f'"(" commas{{({ARGUMENT})}} ")"'

    def parse(self, draft: Draft, parsed: Any) -> None:
        draft.region_arguments += [Argument(*argument) for argument in parsed]

    def print(self, op: DispatchWorkgroupsOp, out: Writer) -> None:
        out.newline(4)
        out.write(f"({', '.join(map(out.argument, op.body.blocks[0].arguments))})")


class DispatchWorkgroupsOp(Dispatch, name="flow.dispatch.workgroups"):
    """Run the body once for each workgroup. The second region gives their number from the workload."""

    body: AnyRegion = field(arguments_in_header=True)
    workgroup_count: OptionalBlock = field(default=None, terminator=ReturnOp, arguments_in_header=True)
    syntax = (
        f"{_WORKLOAD} `:` custom<SizedSignature>($tied_operands) attr-dict-with-keyword `=`"
        " custom<BodyHeader>() $body (`count` custom<CountHeader>() $workgroup_count^)?"
    )
    directives = (CountHeader,)
    is_isolated = True

    def verify(self) -> None:
        super().verify()
        if not self.body.blocks:
            raise Invalid("expected a body")
        _check_workload(self.workload, self.workgroup_count)


def _check_workload(workload: Sequence[Value], count: ir.Block | None) -> None:
    if count is not None and len(count.arguments) != len(workload):
        raise Invalid(f"has a workload of {len(workload)} values, but the count region takes {len(count.arguments)}")


class WorkgroupInfo(Speculatable):
    dimension: Property[IndexInt]
    result: Result[IndexType] = inferred()
    syntax = "`[` $dimension `]` attr-dict `:` type($result)"

    def result_names(self) -> Sequence[str]:
        return (f"workgroup_{self.name.rpartition('.')[2]}_{self.dimension}",)

    def verify(self) -> None:
        if not 0 <= self.dimension < 3:
            raise Invalid(f"expected the dimension 0, 1 or 2, but got {self.dimension}")


class WorkgroupIdOp(WorkgroupInfo, name="flow.dispatch.workgroup.id"):
    """The position of this workgroup along one dimension."""


class WorkgroupCountOp(WorkgroupInfo, name="flow.dispatch.workgroup.count"):
    """The number of workgroups along one dimension."""


class WorkgroupSizeOp(WorkgroupInfo, name="flow.dispatch.workgroup.size"):
    """The number of threads of a workgroup along one dimension, which is 1 in the interpreter."""


class DispatchTieShapeOp(ViewLike, name="flow.dispatch.tie_shape"):
    """Give a dispatch's tensor back, and say what its dynamic sizes are."""

    source: Operand[Type]
    result_dims: Operands[IndexType] = field(default=())
    result: Result[Type] = inferred("source")
    syntax = f"$source attr-dict `:` type($source) {sizes_syntax('result_dims')}"

    def verify(self) -> None:
        if not isinstance(self.source.type, ir.OpaqueType):
            check_size_count([self.source.type], self.result_dims, "type")


class StatedVisibility(Visibility):
    """`public` is printed too."""

    def print(self, op: Operation, out: Writer) -> None:
        out.write(f" {symbol_visibility(op)}")


class ExecutableEndOp(Terminator, name="flow.executable_end"):
    """End an executable. Custom syntax leaves it out."""

    syntax = "attr-dict"
    parents = ("flow.executable",)


class ExecutableOp(SymbolTable, name="flow.executable"):
    """Holds a module of kernels, and an export for each that may be dispatched."""

    sym_name: Property[SymbolName]
    sym_visibility: Property[str | None] = field(default=None)
    body: SingleBlock = field(terminator=ExecutableEndOp, implicit_terminator=True)
    syntax = "custom<StatedVisibility>($sym_visibility) $sym_name attr-dict-with-keyword $body"
    is_isolated = True


class ExportedAs(Directive):
    """`@function`, or `@function as("name")`."""

    grammar = 'SYMBOL ["as" "(" STRING ")"]'

    def parse(self, draft: Draft, parsed: Any) -> None:
        draft.set(function_ref=parsed[0], sym_name=parsed[1] or parsed[0])

    def print(self, op: ExecutableExportOp, out: Writer) -> None:
        alias = "" if op.sym_name == op.function_ref else f" as({quote(op.sym_name)})"
        out.write(f" @{bare_or_quoted(op.function_ref)}{alias} ")


class ExecutableExportOp(Op, name="flow.executable.export"):
    """Name a function of the executable's module as a kernel. The region gives the number of workgroups."""

    sym_name: Property[str]
    function_ref: Property[SymbolRef]
    sym_visibility: Property[str | None] = field(default=None)
    workgroup_count: OptionalBlock = field(default=None, terminator=ReturnOp, arguments_in_header=True)
    syntax = (
        "custom<StatedVisibility>($sym_visibility) custom<ExportedAs>($sym_name, $function_ref)"
        " (`` `workgroups` custom<CountHeader>() $workgroup_count^)? attr-dict-with-keyword"
    )
    directives = (CountHeader,)
    parents = ("flow.executable",)
    is_isolated = True

    def function_in(self, symbols: Symbols) -> FunctionLike | None:
        """None if the executable is defined elsewhere."""
        found = (symbols.inside(op, self.function_ref) for op in self.block.ops if isinstance(op, SymbolTable))
        return next((function for function in found if isinstance(function, FunctionLike)), None)


class EntryPoints(Directive):
    grammar = f'({_PATH} | "{{" some{{({_PATH})}} "}}")'

    def parse(self, draft: Draft, parsed: Any) -> None:
        paths = parsed if isinstance(parsed, list) else [parsed]
        draft.set(entry_points=tuple(ir.SymbolRefAttr((root, *nested)) for root, nested in paths))

    def print(self, op: DispatchOp, out: Writer) -> None:
        text = ", ".join(map(out.show, op.entry_points))
        out.write(f" {text}" if len(op.entry_points) == 1 else f" {{{text}}}")


SymbolPaths = Annotated[tuple[ir.SymbolRefAttr, ...], ArrayOf(AsAttribute(ir.SymbolRefAttr))]


class DispatchOp(Dispatch, SymbolUser, name="flow.dispatch"):
    """Run an exported kernel once for each workgroup. Of several entry points, any one will do."""

    entry_points: Property[SymbolPaths]
    syntax = f"custom<EntryPoints>($entry_points) {_WORKLOAD} attr-dict `:` custom<SizedSignature>($tied_operands)"

    def verify(self) -> None:
        super().verify()
        if not self.entry_points:
            raise Invalid("expected at least one entry point")

    def verify_symbols(self, symbols: Symbols) -> None:
        """An entry point may be missing: it can be in an executable of another kind, or in another file."""
        for path in self.entry_points:
            if isinstance(export := symbols.lookup(self, path), ExecutableExportOp):
                _check_workload(self.workload, export.workgroup_count)
