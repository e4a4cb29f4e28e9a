"""Ops with which the life of a buffer ends, other than `memref.dealloc`."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.decl import (
    Effect,
    Op,
    Operand,
    Operands,
    OptionalOperand,
    Property,
    Pure,
    RegionBranch,
    Result,
    Results,
    SingleBlock,
    Term,
    Terminator,
    field,
)
from pyopt.decl.control import BracketedResultArrow, check_arguments, check_yields_results
from pyopt.diagnostics import Invalid
from pyopt.dialects.memref.ops import check_alignment, check_dynamic_sizes
from pyopt.ir import IndexType, MemRefType, Type, Value


class ReallocOp(Op, name="memref.realloc"):
    """Give a buffer of another length that starts with the elements of `source`, which is freed."""

    source: Operand[MemRefType]
    dynamic_size: OptionalOperand[IndexType] = field(default=None)
    alignment: Property[int | None] = field(default=None)
    result: Result[MemRefType]
    syntax = "$source (`(` $dynamic_size^ `)`)? attr-dict `:` type($source) `to` type($result)"

    def effects_on(self, position: int) -> Effect:
        return Effect.READ | Effect.FREE

    def aliased_operands(self, result: Value) -> Sequence[int]:
        return (0,)

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return self.dynamic_size

    def verify(self) -> None:
        check_alignment(self.alignment)
        source, result = self.source.type, self.result.type
        for type in (source, result):
            if type.rank != 1 or type.layout is not None:
                raise Invalid(f"expected a memref of rank 1 with no layout, but got '{type}'")
        if (source.element, source.memory_space) != (result.element, result.memory_space):
            raise Invalid(f"must keep the element type and the memory space, but has '{source}' and '{result}'")
        check_dynamic_sizes(self.operands[1:], result)


class AllocaScopeReturnOp(Terminator, name="memref.alloca_scope.return"):
    """End a `memref.alloca_scope` with these results."""

    values: Operands[Type] = field(default=())
    syntax = "attr-dict ($values^ `:` type($values))?"
    parents = ("memref.alloca_scope",)


class AllocaScopeOp(Pure, RegionBranch, name="memref.alloca_scope"):
    """Run a block once. The stack buffers that it allocates end with it."""

    outputs: Results[Type] = field(default=())
    body: SingleBlock = field(terminator=AllocaScopeReturnOp, implicit_terminator=True)
    syntax = "` ` custom<BracketedResultArrow>($outputs) $body attr-dict"
    directives = (BracketedResultArrow,)

    def verify_regions(self) -> None:
        check_arguments(self.body, "are expected", ())
        check_yields_results(self, self.body)
