"""`--xegpu-distribute`."""

from __future__ import annotations

from functools import partial

import pyopt.passes.xegpu.rules  # noqa: F401
from pyopt import ir
from pyopt.decl import FunctionLike
from pyopt.diagnostics import Decline
from pyopt.dialects import gpu, xegpu
from pyopt.ir import Operation, Value
from pyopt.passes.xegpu import lanes
from pyopt.passes.xegpu.emit import LaneBuilder
from pyopt.passes.xegpu.inference import infer_layouts
from pyopt.passes.xegpu.launches import Launches
from pyopt.passes.xegpu.lowering import Lowering, check_supported
from pyopt.passes.xegpu.uniformity import uniform_values
from pyopt.passes.xegpu.units import (
    DEFAULT_SUBGROUP_SIZE,
    SUBGROUP_SIZE_ATTRIBUTE,
    Refusal,
    Unit,
    Warp,
    attempt,
    blaming,
    functions_in,
    shape_of,
    units_of,
)
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter


class Distribute(Pass, name="xegpu-distribute", aliases=["xegpu-subgroup-distribute"]):
    """Turn subgroup-level XeGPU kernels and warp regions into the code that one lane runs."""

    def run(self, root: Operation, report: Report) -> None:
        rewriter, launches = Rewriter(report), Launches(root)
        for function in functions_in(root):
            units = units_of(function)
            if units and units[0].root is not function:
                uniform = uniform_values(function, is_called=launches.may_be_called(function))
                _warp_regions(function, units, uniform, rewriter)
            elif units and isinstance(function, gpu.GPUFuncOp):
                attempt(units[0], partial(_kernel, function, launches, rewriter), report)


def _warp_regions(function: FunctionLike, units: list[Unit], uniform: set[Value], rewriter: Rewriter) -> None:
    for unit in units:
        if attempt(unit, lambda unit: _WarpRegion(unit, uniform).replace(rewriter), rewriter.report):
            rewriter.report.count("warp regions distributed")
            # The warp op may have been all that said how many lanes there are.
            if unit.lanes != DEFAULT_SUBGROUP_SIZE and SUBGROUP_SIZE_ATTRIBUTE not in function.attributes:
                rewriter.set_attributes(function, {SUBGROUP_SIZE_ATTRIBUTE: ir.IntegerAttr(unit.lanes, ir.i32)})


def _kernel(function: gpu.GPUFuncOp, launches: Launches, rewriter: Rewriter, unit: Unit) -> None:
    """Vectors in the signature stay whole, in every lane. Descriptors there lose their layouts."""
    builder = LaneBuilder(unit.lanes, None)
    lowering = Lowering(infer_layouts(unit, check_supported), builder, lambda value: value)
    with blaming(function):
        body = lowering.region(function.region)
        launches.check_whole_subgroups(function, unit.lanes)
    builder.drop_unused_glue()

    entry = body.blocks[0]
    rewriter.set_at_start(entry)
    for op in builder.prologue.ops:
        rewriter.move(op)
    signature = function.signature
    inputs, results = (tuple(map(_without_layout, types)) for types in (signature.inputs, signature.results))
    rewriter.update(function, function_type=ir.FunctionType(inputs, results))
    function.region.take_blocks()
    for block in body.take_blocks():
        function.region.append(block)
    rewriter.report.count("kernels distributed")


def _without_layout(type: ir.Type) -> ir.Type:
    return type.replaced(layout=None) if isinstance(type, xegpu.TensorDescType) else type


class _WarpRegion:
    def __init__(self, unit: Unit, uniform: set[Value]) -> None:
        assert isinstance(unit.root, Warp)
        self.warp, self.uniform = unit.root, uniform
        lane_id = self.warp.lane_id
        self.builder = LaneBuilder(unit.lanes, lane_id if isinstance(lane_id.producer, gpu.LaneIdOp) else None)
        self.lowering = Lowering(infer_layouts(unit, check_supported), self.builder, self._from_outside)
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
        results = []
        for whole, share in zip(terminator.operands, warp.results, strict=True):
            if _without_layout(share.type) is not share.type:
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
            if _without_layout(value.type) is not value.type:
                if not isinstance(maker, xegpu.CreateNdDescOp):
                    raise Decline(f"unsupported op: it uses a descriptor with a layout from outside, {value.type}")
                self.remade.append(maker)
                operands = list(map(self.lowering.value, maker.operands))
                return builder.make(maker.like(operands, [_without_layout(value.type)]))
            if value in self.uniform:
                return value
            if not isinstance(value.type, ir.IntegerType | ir.IndexType | ir.FloatType | ir.VectorType):
                raise Decline(f"unsupported op: it uses a {value.type} from outside that may differ between lanes")
            return builder.read_lane(value, builder.constant(0, ir.i32))
