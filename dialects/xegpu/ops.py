"""Matrix multiplication, layout conversion and fences."""

from __future__ import annotations

from pyopt.decl import Constants, Op, Operand, OptionalOperand, Property, Pure, Result, field, inferred
from pyopt.diagnostics import Invalid
from pyopt.dialects.xegpu.attributes import AnyLayout, FenceScopeAttr, MemorySpaceAttr, divides_evenly
from pyopt.dialects.xegpu.types import PACKED_BITS, ConvertedTile, DpasOperand, DpasResult, storage_bits
from pyopt.ir import Value


class DpasOp(Pure, name="xegpu.dpas"):
    """Compute `lhs @ rhs + acc`, on whole tiles or, with 1-D vectors, on each lane's share of them."""

    lhs: Operand[DpasOperand]
    rhs: Operand[DpasOperand]
    acc: OptionalOperand[DpasResult] = field(default=None)
    layout_a: Property[AnyLayout | None] = field(default=None)
    layout_b: Property[AnyLayout | None] = field(default=None)
    layout_cd: Property[AnyLayout | None] = field(default=None)
    result: Result[DpasResult]
    syntax = "$lhs `,` $rhs (`,` $acc^)? attr-dict `:` type($lhs) `,` type($rhs) (`,` type($acc)^)? `->` type($result)"

    @property
    def is_lane_level(self) -> bool:
        return self.lhs.type.rank == self.rhs.type.rank == self.result.type.rank == 1

    @property
    def is_on_tiles(self) -> bool:
        return not self.is_lane_level

    def verify(self) -> None:
        lhs, rhs, result = self.lhs.type, self.rhs.type, self.result.type
        if lhs.element is not rhs.element:
            raise Invalid(f"expects lhs and rhs of the same element type, but got {lhs.element} and {rhs.element}")
        if self.acc is not None and self.acc.type is not result:
            raise Invalid(f"expects an accumulator of its result type, {result}, but got {self.acc.type}")
        if self.is_lane_level:
            if rhs.shape[0] * storage_bits(rhs.element) % PACKED_BITS:
                raise Invalid(f"expects a lane's share of rhs to be a multiple of {PACKED_BITS} bits, but got {rhs}")
            return
        if lhs.rank != 2 or rhs.rank == 1 or result.rank != 2:
            raise Invalid(f"expects a 2-D lhs and result and a 2-D or 3-D rhs, but got {lhs}, {rhs} and {result}")
        depth = rhs.shape[0] * (rhs.shape[2] if rhs.rank == 3 else 1)
        sizes = {"K": (lhs.shape[1], depth), "M": (lhs.shape[0], result.shape[0]), "N": (rhs.shape[1], result.shape[1])}
        for dimension, (one, other) in sizes.items():
            if one != other:
                raise Invalid(f"{dimension}-dimension mismatch: {one} and {other} in {lhs} @ {rhs} -> {result}")


class ConvertLayoutOp(Pure, name="xegpu.convert_layout"):
    """Move a vector's elements between lanes, so that it has another layout and the same value."""

    source: Operand[ConvertedTile]
    input_layout: Property[AnyLayout]
    target_layout: Property[AnyLayout]
    result: Result[ConvertedTile] = inferred("source")
    syntax = "$source prop-dict attr-dict `:` type($source)"
    is_on_tiles = True

    def verify(self) -> None:
        before, after = self.input_layout, self.target_layout
        if (before.root.sg_layout is None) != (after.root.sg_layout is None):
            raise Invalid(f"expects an sg_layout in both layouts or in neither, but got {before} and {after}")
        for role, layout in (("input", before), ("target", after)):
            if not divides_evenly(self.source.type.shape, layout):
                raise Invalid(f"invalid {role} layout: cannot distribute {self.source.type} using {layout}")

    def fold(self, constants: Constants) -> Value | None:
        return self.source if self.input_layout is self.target_layout else None


class FenceOp(Op, name="xegpu.fence"):
    """Make earlier accesses to one kind of memory visible, within a scope, before later ones."""

    memory_kind: Property[MemorySpaceAttr]
    fence_scope: Property[FenceScopeAttr]
    syntax = "`memory_kind` `=` `` $memory_kind `,` `fence_scope` `=` `` $fence_scope attr-dict"
