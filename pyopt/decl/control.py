"""Syntax and checks that loops and conditionals share, in whichever dialect."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.decl.directives import RESULT_TYPES, as_types
from pyopt.decl.draft import Draft
from pyopt.decl.elements import Directive
from pyopt.decl.fields import OptionalBlock, Results, SingleBlock, field
from pyopt.decl.flow import RegionBranch
from pyopt.decl.interfaces import Pure, check_same_types, types_yielded
from pyopt.decl.writer import Writer
from pyopt.diagnostics import Invalid
from pyopt.ir import Block, Operation, Type, types_of
from pyopt.ir.types import format_result_types


class ResultArrow(Directive):
    """`custom<ResultArrow>($outputs)`: `-> T`, `-> (T, U)`, or nothing if the op has no results."""

    grammar = f'["->" {RESULT_TYPES}]'

    def parse(self, draft: Draft, parsed: Any) -> None:
        self.fields[0].store(draft, as_types(parsed))

    def print(self, op: Operation, out: Writer) -> None:
        if op.results:
            out.write(f" -> {format_result_types(types_of(op.results), out.show)}")


class BracketedResultArrow(ResultArrow):
    """Prints the parentheses even around a single type."""

    def print(self, op: Operation, out: Writer) -> None:
        if op.results:
            out.write(f" -> ({out.types(op.results)})")


def check_arguments(block: Block, reference: str, expected: Sequence[Type]) -> None:
    check_same_types("block arguments", types_of(block.arguments), reference, expected)


def check_yields_results(op: Operation, block: Block) -> None:
    check_same_types("yielded values", types_of(block.terminator.operands), "results", types_of(op.results))


class Conditional(Pure, RegionBranch):
    """Runs one of two blocks, and gives what it yields. A subclass declares both again, with their terminator."""

    outputs: Results[Type] = field(default=(), derive=types_yielded)
    then_block: SingleBlock
    else_block: OptionalBlock = field(default=None)

    def verify(self) -> None:
        if self.results and self.else_block is None:
            raise Invalid("must have an else block, because it has results")

    def verify_regions(self) -> None:
        for block in filter(None, (self.then_block, self.else_block)):
            check_arguments(block, "are expected", ())
            check_yields_results(self, block)
