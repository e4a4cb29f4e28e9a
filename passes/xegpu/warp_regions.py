"""Replaces a `gpu.warp_execute_on_lane_0` by its distributed body."""

from __future__ import annotations

from pyopt import ir
from pyopt.decl import FunctionLike
from pyopt.diagnostics import Decline
from pyopt.dialects import gpu, xegpu
from pyopt.dialects.gpu.levels import DEFAULT_SUBGROUP_SIZE
from pyopt.ir import Operation, Value
from pyopt.passes.xegpu import lanes
from pyopt.passes.xegpu.emit import LaneBuilder
from pyopt.passes.xegpu.launches import Launches
from pyopt.passes.xegpu.lowering import Lowering, check_supported, layouts_of, without_layout
from pyopt.passes.xegpu.uniformity import uniform_values
from pyopt.passes.xegpu.units import Refusal, Unit, Warp, attempt, blaming, shape_of, state_subgroup_size
from pyopt.rewrite import Rewriter


def distribute_warp_regions(function: FunctionLike, units: list[Unit], launches: Launches, rewriter: Rewriter) -> None:
    uniform = uniform_values(function, is_called=launches.may_be_called(function))
    for unit in units:
        if attempt(unit, lambda unit: _WarpRegion(unit, uniform).replace(rewriter), rewriter.report):
            rewriter.report.count("warp regions distributed")
            # The warp op may have been all that said how many lanes there are.
            if unit.chip or unit.lanes != DEFAULT_SUBGROUP_SIZE:
                state_subgroup_size(function, unit.lanes, rewriter)


class _WarpRegion:
    def __init__(self, unit: Unit, uniform: set[Value]) -> None:
        assert isinstance(unit.root, Warp)
        self.warp, self.uniform = unit.root, uniform
        lane_id = self.warp.lane_id
        self.builder = LaneBuilder(unit.lanes, lane_id if isinstance(lane_id.producer, gpu.LaneIdOp) else None)
        self.lowering = Lowering(layouts_of(unit), self.builder, self._from_outside)
        self.remade: list[Operation] = []

    def replace(self, rewriter: Rewriter) -> None:
        warp, builder = self.warp, self.builder
        builder.location = warp.location
        try:
            with blaming(warp):
                results = self._lower()
        except Refusal:
            # The new ops use values from outside, which must not remember them.
            builder.discard()
            raise
        self.lowering.tell(rewriter.report)
        rewriter.set_before(warp)
        for op in (*builder.prologue.ops, *builder.block.ops):
            rewriter.move(op)
        self.uniform.update(new for old, new in zip(warp.results, results, strict=True) if old in self.uniform)
        rewriter.replace(warp, results)
        builder.drop_unused_glue()
        rewriter.erase_dead(self.remade)

    def _lower(self) -> list[Value]:
        warp, lowering = self.warp, self.lowering
        for argument, share in zip(warp.body.arguments, warp.args, strict=True):
            lowering.bind(argument, self._from_outside(share) if argument.type is share.type else share)
        *ops, terminator = warp.body.ops
        lowering.lower(ops)
        check_supported(terminator)
        results = []
        for whole, share in zip(terminator.operands, warp.results, strict=True):
            if without_layout(share.type) is not share.type:
                raise Decline(f"unsupported op: it yields a descriptor with a layout, {share.type}")
            if shape := shape_of(whole):
                results.append(
                    lowering.under(whole, lanes.spread_of(lowering.layouts.across_boundary(whole, share), shape))
                )
            else:
                results.append(lowering.value(whole))
        return results

    def _from_outside(self, value: Value) -> Value:
        """The region sees what lane 0 holds."""
        builder, maker = self.builder, value.producer
        with builder.at_end(builder.prologue):
            if isinstance(maker, xegpu.CreateNdDescOp) and self.lowering.takes_apart(value):
                self.remade.append(maker)
                return self.lowering.surfaces.create(maker, self.lowering.layouts.families[value])
            if without_layout(value.type) is not value.type:
                if not isinstance(maker, xegpu.CreateNdDescOp):
                    raise Decline(f"unsupported op: it uses a descriptor with a layout from outside, {value.type}")
                self.remade.append(maker)
                operands = list(map(self.lowering.value, maker.operands))
                return builder.make(maker.like(operands, [without_layout(value.type)]))
            if value in self.uniform:
                return value
            if not isinstance(value.type, ir.IntegerType | ir.IndexType | ir.FloatType | ir.VectorType):
                raise Decline(f"unsupported op: it uses a {value.type} from outside that may differ between lanes")
            return builder.read_lane(value, builder.constant(0, ir.i32))
