"""The ops that a kernel runs: hardware indices, and what lanes and threads do together."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Annotated, Any

from pyopt import ir
from pyopt.decl import (
    I32,
    Constants,
    Constraint,
    Directive,
    Draft,
    Flag,
    Folded,
    I1Type,
    I32Type,
    IndexBounds,
    IndexInt,
    Op,
    Operand,
    Operands,
    Property,
    Pure,
    Result,
    Results,
    SingleBlock,
    Speculatable,
    Term,
    Terminator,
    Writer,
    field,
    inferred,
)
from pyopt.decl.constraints import is_signless_integer
from pyopt.decl.directives import RESULT_TYPES, as_types
from pyopt.diagnostics import Invalid
from pyopt.dialects.gpu.attributes import AllReduceOperationAttr, DimensionAttr, ShuffleModeAttr
from pyopt.dialects.vector.attributes import CombiningKindAttr
from pyopt.dialects.vector.shapes import check_count
from pyopt.ir import IndexType, Operation, Type, Value, VectorType


class HardwareIndexOp(Speculatable):
    upper_bound: Property[IndexInt | None] = field(default=None)
    result: Result[IndexType] = inferred()
    syntax = "(`upper_bound` $upper_bound^)? attr-dict `:` type($result)"

    def enclosing_context(self) -> Operation | None:
        """The nearest op that decides which threads run it."""
        deciding = (op for op in self.ancestors() if isinstance(op, WarpExecuteOnLane0Op) or op.name == "gpu.launch")
        return next(deciding, None)

    def bounds_of_index(self, value: Value) -> Term | IndexBounds | None:
        is_position, limit = self.name.endswith("_id"), self.upper_bound
        return IndexBounds([0 if is_position else 1], [] if limit is None else [limit - is_position])


class AxisIndexOp(HardwareIndexOp):
    dimension: Property[DimensionAttr]
    syntax = "$dimension (`upper_bound` $upper_bound^)? attr-dict"

    @property
    def axis(self) -> int:
        return "xyz".index(self.dimension.value)

    def result_names(self) -> Sequence[str]:
        return (f"{self.name.removeprefix('gpu.')}_{self.dimension.value}",)


class ThreadIdOp(AxisIndexOp, name="gpu.thread_id"):
    """The position of this thread in its block."""

    is_lane_level = True


class BlockIdOp(AxisIndexOp, name="gpu.block_id"):
    """The position of this block in the grid."""


class GlobalIdOp(AxisIndexOp, name="gpu.global_id"):
    """The position of this thread in the grid."""

    is_lane_level = True


class BlockDimOp(AxisIndexOp, name="gpu.block_dim"):
    """The number of threads along an axis of a block."""


class GridDimOp(AxisIndexOp, name="gpu.grid_dim"):
    """The number of blocks along an axis of the grid."""


class LaneIdOp(HardwareIndexOp, name="gpu.lane_id"):
    """The position of this lane in its subgroup."""

    syntax = "(`upper_bound` $upper_bound^)? attr-dict"
    is_lane_level = True


class SubgroupIdOp(HardwareIndexOp, name="gpu.subgroup_id"):
    """The position of this subgroup in its block."""


class NumSubgroupsOp(HardwareIndexOp, name="gpu.num_subgroups"):
    """The number of subgroups in a block."""


class SubgroupSizeOp(HardwareIndexOp, name="gpu.subgroup_size"):
    """The number of lanes in a subgroup."""


class BarrierOp(Op, name="gpu.barrier"):
    """Wait until every thread of the block has come here. `memfence` names the memory that it orders."""

    address_spaces: Property[ir.ArrayAttr | None] = field(default=None)
    syntax = "(`memfence` $address_spaces^)? attr-dict"


def _fits_in_a_lane(type: Type) -> bool:
    if isinstance(type, VectorType) and type.rank == 1 and not type.scalable:
        type = type.element
    return is_signless_integer(type) or isinstance(type, ir.FloatType)


LaneValue = Annotated[Type, Constraint("integer, float, or fixed 1-D vector of them", _fits_in_a_lane)]


class ShuffleOp(Pure, name="gpu.shuffle"):
    """Give another lane's `value`, and whether that lane is among the first `width`."""

    mode: Property[ShuffleModeAttr]
    value: Operand[LaneValue]
    offset: Operand[I32Type]
    width: Operand[I32Type]
    result: Result[LaneValue] = inferred("value", ssa_name="shuffleResult")
    valid: Result[I1Type] = inferred(ssa_name="valid")
    syntax = "$mode $value `,` $offset `,` $width attr-dict `:` type($value)"
    is_lane_level = True

    def enclosing_context(self) -> Operation | None:
        """Its result depends on which lanes come here together."""
        return self.parent_op


class SubgroupReduceOp(Op, name="gpu.subgroup_reduce"):
    """Combine `value` over the lanes of the subgroup, or of each cluster of them, and give all of them the result."""

    kind: Property[AllReduceOperationAttr] = field(name="op")
    value: Operand[LaneValue]
    uniform: Property[Flag] = field(default=False)
    cluster_size: Property[I32 | None] = field(default=None)
    cluster_stride: Property[I32] = field(default=1)
    result: Result[LaneValue] = inferred("value")
    syntax = (
        "$kind $value (`uniform` $uniform^)?"
        " (`cluster` `(` `size` `=` $cluster_size^ (`,` `stride` `=` $cluster_stride^)? `)`)?"
        " attr-dict `:` functional-type(operands, results)"
    )
    is_lane_level = True

    def verify(self) -> None:
        CombiningKindAttr(self.kind.value).check_element(ir.element_type(self.value.type))
        if self.cluster_size is None and self.cluster_stride != 1:
            raise Invalid("cluster stride can only be specified if cluster size is specified")
        for noun, number in (("size", self.cluster_size), ("stride", self.cluster_stride)):
            if number is not None and (number < 1 or number.bit_count() != 1):
                raise Invalid(f"cluster {noun} {number} is not a power of two")

    def fold(self, constants: Constants) -> Folded | None:
        return self.value if self.cluster_size == 1 else None


class YieldOp(Terminator, name="gpu.yield"):
    """Hand values from a region to the gpu op that holds it."""

    values: Operands[Type] = field(default=())
    syntax = "attr-dict ($values^ `:` type($values))?"
    reads_producers = True  # a layout on the producer says how a warp op splits the value


class WarpSignature(Directive):
    grammar = f'["args" "(" commas{{VALUE}} ":" some{{TYPE}} ")"] ["->" {RESULT_TYPES}]'

    def parse(self, draft: Draft, parsed: Any) -> None:
        (uses, types), results = parsed[0] or ([], []), parsed[1]
        draft.set(args=uses)
        draft.set_types(args=types, outputs=as_types(results))

    def print(self, op: WarpExecuteOnLane0Op, out: Writer) -> None:
        if op.args:
            out.write(f" args({out.names(op.args)} : {out.types(op.args)})")
        if op.results:
            out.write(f" -> ({out.types(op.results)})")


class WarpExecuteOnLane0Op(Pure, name="gpu.warp_execute_on_lane_0"):
    """Run the region once for the subgroup, joining the lanes' `args` and dealing the yielded values out to them."""

    lane_id: Operand[IndexType]
    warp_size: Property[int]
    args: Operands[Type] = field(default=())
    outputs: Results[Type] = field(default=())
    body: SingleBlock = field(terminator=YieldOp, implicit_terminator=True)
    syntax = "`(` $lane_id `)` `` `[` $warp_size `]` custom<WarpSignature>() $body attr-dict"
    is_lane_level = True

    def verify(self) -> None:
        yielded = self.body.terminator.operands
        check_count("block arguments, one for each of 'args'", len(self.body.arguments), len(self.args))
        check_count("yielded values, one for each result", len(yielded), len(self.results))
        for whole, share in zip([*self.body.arguments, *yielded], [*self.args, *self.results], strict=True):
            if whole.type is not share.type:
                self._check_shared_out(whole.type, share.type)

    def _check_shared_out(self, whole: Type, share: Type) -> None:
        if not (isinstance(whole, VectorType) and isinstance(share, VectorType)):
            raise Invalid(f"can distribute only vectors, but has '{whole}' inside and '{share}' outside")
        fits = whole.rank == share.rank and whole.element is share.element
        fits = fits and not any(size % part for size, part in zip(whole.shape, share.shape, strict=True))
        if not fits or prod(whole.shape) != prod(share.shape) * self.warp_size:
            raise Invalid(f"incompatible distribution of '{whole}' to '{share}' with warp size {self.warp_size}")
