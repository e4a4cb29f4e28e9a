"""Masks, and the op that applies one to another op."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt import ir
from pyopt.decl import (
    Directive,
    Draft,
    Flow,
    I64Array,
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
    Speculatable,
    Term,
    Terminator,
    Writer,
    check_same_types,
    field,
)
from pyopt.decl.directives import RESULT_TYPES, as_types
from pyopt.decl.interfaces import types_yielded
from pyopt.diagnostics import Invalid
from pyopt.dialects.vector.shapes import BoolVector, Extent, MaskVector, check_count, check_type, extents
from pyopt.ir import Block, IndexType, Operation, Region, Type, Value, VectorType, types_of
from pyopt.ir.types import format_result_types


class ConstantMaskOp(Speculatable, name="vector.constant_mask"):
    """A mask that is true where each index is below a fixed bound."""

    mask_dim_sizes: Property[I64Array]
    result: Result[BoolVector]
    syntax = "$mask_dim_sizes attr-dict `:` type($result)"

    def verify(self) -> None:
        bounds, dims = self.mask_dim_sizes, extents(self.result.type) or [Extent(1)]
        check_count("bounds", len(bounds), len(dims))
        for bound, extent in zip(bounds, dims, strict=True):
            if not 0 <= bound <= extent.size:
                raise Invalid(f"expected a bound from 0 to {extent.size}, but found {bound}")
            if extent.is_scalable and bound not in (0, extent.size):
                raise Invalid(f"expected none or all of a scalable dimension, but found {bound} of {extent}")
        if any(bounds) and not all(bounds):
            raise Invalid(f"expected all bounds to be zero if one is, but found {list(bounds)}")


class CreateMaskOp(Speculatable, name="vector.create_mask"):
    """A mask that is true where each index is below a bound that is given as a value."""

    bounds: Operands[IndexType]
    result: Result[BoolVector]
    syntax = "$bounds attr-dict `:` type($result)"

    def verify(self) -> None:
        check_count("operands, one for each dimension", len(self.bounds), max(1, self.result.type.rank))


class Maskable(Op):
    """May stand inside a `vector.mask`."""

    def expected_mask_type(self) -> VectorType:
        raise NotImplementedError

    def takes_passthru(self) -> bool:
        return False

    def enclosing_context(self) -> Operation | None:
        return parent if isinstance(parent := self.parent_op, MaskOp) else None


class YieldOp(Terminator, name="vector.yield"):
    """Hand the results of a masked op to its `vector.mask`."""

    values: Operands[Type] = field(default=())
    syntax = "attr-dict ($values^ `:` type($values))?"


class MaskedRegion(Directive):
    """`{ op }`, on one line, without the op's results and the yield."""

    grammar = "region"

    def parse(self, draft: Draft, parsed: Region) -> None:
        if not parsed.blocks:
            parsed.append(Block())
        block = parsed.blocks[-1]
        if not isinstance(block.last, YieldOp):
            block.append(YieldOp(values=block.last.results if block.last else ()))
        draft.set(body=parsed)

    def print(self, op: MaskOp, out: Writer) -> None:
        out.write(" { ")
        out.operation(op.body.ops[0])
        out.write(" }")


class MaskTypes(Directive):
    grammar = f'":" TYPE ["->" {RESULT_TYPES}]'

    def parse(self, draft: Draft, parsed: Any) -> None:
        results = as_types(parsed[1])
        has_passthru = bool(draft.operands.get("passthru"))
        if has_passthru and not results:
            raise Invalid("expects a result if passthru operand is provided")
        draft.set_types(mask=parsed[0], passthru=results[0] if has_passthru else None, outputs=results)

    def print(self, op: MaskOp, out: Writer) -> None:
        out.write(f" : {out.show(op.mask.type)}")
        if op.results:
            out.write(f" -> {format_result_types(types_of(op.results), out.show)}")


class MaskOp(Pure, RegionBranch, name="vector.mask"):
    """Run one op on the elements where `mask` is true. Other elements of its result come from `passthru`."""

    mask: Operand[MaskVector]
    passthru: OptionalOperand[Type] = field(default=None)
    outputs: Results[Type] = field(default=(), derive=types_yielded)
    body: SingleBlock = field(terminator=YieldOp)
    syntax = "$mask (`,` $passthru^)? custom<MaskedRegion>() attr-dict custom<MaskTypes>()"

    @property
    def masked(self) -> Operation | None:
        return self.body.terminator.previous

    def verify_regions(self) -> None:
        check_count("block arguments", len(self.body.arguments), 0)
        if len(self.body.ops) > 2:
            raise Invalid(f"expects only one operation to mask, but found {len(self.body.ops) - 1}")
        yielded, masked = self.body.terminator.operands, self.masked
        check_same_types("yielded values", types_of(yielded), "results", types_of(self.results))
        if masked is None:
            return
        if tuple(yielded) != masked.results:
            raise Invalid(f"must yield exactly the results of its '{masked.name}'")
        if not isinstance(masked, Maskable):
            if isinstance(masked, Op):
                raise Invalid(f"expects an op that can be masked, but found '{masked.name}'")
            return
        check_type("the mask", self.mask.type, masked.expected_mask_type())
        if self.passthru is not None:
            if not masked.takes_passthru():
                raise Invalid(f"doesn't expect a passthru argument for '{masked.name}'")
            check_type("the passthru", self.passthru.type, self.results[0].type)

    def flows(self) -> Sequence[Flow]:
        """A vector that leaves the region has its elements replaced where the mask is false."""
        return [flow for flow in super().flows() if isinstance(flow.targets[0].type, ir.TensorType)]

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        masked = self.masked
        return masked.size_of_result(masked.results[result.position], dim) if isinstance(masked, Op) else None


def mask_for(type: VectorType) -> VectorType:
    return type.with_element(ir.i1)
