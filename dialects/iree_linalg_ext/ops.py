"""Copies in which a region computes where each element comes from, or where it goes."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt import ir
from pyopt.decl import (
    DestinationStyle,
    Effect,
    Formula,
    IndexBounds,
    Operand,
    Operands,
    OptionalResult,
    SingleBlock,
    Terminator,
    check_same_types,
    field,
)
from pyopt.decl.interfaces import tensors_written
from pyopt.diagnostics import Invalid
from pyopt.ir import MemRefType, ShapedType, TensorType, Type, Value, types_of


class YieldOp(Terminator, name="iree_linalg_ext.yield"):
    """Hand a position, and a padding value or a mask, to the op around it."""

    values: Operands[Type] = field(default=())
    syntax = "attr-dict ($values^ `:` type($values))?"


class MappedCopy(DestinationStyle):
    source: Operand[ShapedType]
    output: Operand[TensorType | MemRefType]
    result: OptionalResult[TensorType] = field(default=None, derive=tensors_written)
    body: SingleBlock = field(terminator=YieldOp)
    syntax = "attr-dict $source `into` $output $body `:` type($source) `into` type($output) (`->` type($result)^)?"

    @property
    def destinations(self) -> Sequence[Value]:
        return (self.output,)

    def own_effects(self) -> Effect:
        reads = Effect.READ if isinstance(self.source.type, MemRefType) else Effect.NONE
        return reads | Effect.WRITE if isinstance(self.output.type, MemRefType) else reads

    def verify(self) -> None:
        source, output = self.source.type, self.output.type
        if source.element is not output.element:
            raise Invalid(f"expected one element type, but has '{source.element}' and '{output.element}'")
        expected = [output] if isinstance(output, TensorType) else []
        check_same_types("results", types_of(self.results), "tensor outputs", expected)

    def check_body(self, given: ShapedType, found: ShapedType, last: Type, noun: str) -> None:
        """The body turns a position in `given` into one in `found`, and one more value."""
        arguments, yielded = types_of(self.body.arguments), types_of(self.body.terminator.operands)
        check_same_types("block arguments", arguments, f"indices of '{given}'", [ir.index] * given.rank)
        check_same_types(
            "yielded values", yielded, f"indices of '{found}' and {noun}", [*[ir.index] * found.rank, last]
        )


class Gather(MappedCopy):
    def verify_regions(self) -> None:
        self.check_body(self.output.type, self.source.type, self.source.type.element, "padding value")

    def effects_on(self, position: int) -> Effect:
        return Effect.WRITE if position else Effect.READ

    def bounds_of_index(self, value: Value) -> IndexBounds:
        return IndexBounds([0], [Formula(lambda size: size - 1, (self.output, value.position))])


class Scatter(MappedCopy):
    def verify_regions(self) -> None:
        self.check_body(self.source.type, self.output.type, ir.i1, "mask")


class MapLoadOp(Gather, name="iree_linalg_ext.map_load"):
    """Read each element of the result from where the body says; outside `source`, it is the padding value."""


class MapGatherOp(Gather, name="iree_linalg_ext.map_gather"):
    """The older name of `map_load`."""


class MapStoreOp(Scatter, name="iree_linalg_ext.map_store"):
    """Write each element of `source` to where the body says in `output`, if its mask is true."""


class MapScatterOp(Scatter, name="iree_linalg_ext.map_scatter"):
    """The older name of `map_store`."""
