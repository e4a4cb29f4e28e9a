"""Elementwise ops, and the vectors that a lane makes from scalars: constants, steps and masks."""

from __future__ import annotations

from pyopt import ir
from pyopt.decl import Elementwise
from pyopt.dialects import arith, gpu, ub, vector, xegpu
from pyopt.ir import Value, VectorType
from pyopt.passes.xegpu import lanes
from pyopt.passes.xegpu.exchange import Fragment
from pyopt.passes.xegpu.lanes import Spread
from pyopt.passes.xegpu.lowering import Lowered, Lowering, recipes, rules
from pyopt.passes.xegpu.units import shape_of


@rules.rule
def _elementwise(op: Elementwise, lowering: Lowering) -> Lowered:
    spread = lowering.spread(op.results[0])
    operands = [lowering.under(operand, spread) for operand in op.operands]
    types = [VectorType(spread.fragment_shape, ir.element_type(result.type)) for result in op.results]
    return [Fragment(result, spread) for result in lowering.builder.insert(lowering.like(op, operands, types)).results]


@rules.rule
def _convert_layout(op: xegpu.ConvertLayoutOp, lowering: Lowering) -> Lowered:
    if before := lowering.layouts.stated(op.input_layout, shape_of(op.source)):
        lanes.spread_of(before, shape_of(op.source))
    return [lowering.under(op.source, lowering.spread(op.result))]


@recipes.rule
def _constant(op: arith.ConstantOp, request: tuple[Lowering, Spread]) -> Value:
    lowering, spread = request
    table = lowering.like(op, [], [op.result.type])
    if isinstance(op.value, ir.DenseElementsAttr) and op.value.is_splat:
        table.result.type = type = op.value.type.with_shape(spread.fragment_shape)
        table.assign(value=op.value.replaced(type=type))
        return lowering.builder.make(table)
    return lowering.convert(Fragment(lowering.builder.make(table), Spread.replicated(spread.shape)), spread)


@recipes.rule
def _poison(op: ub.PoisonOp, request: tuple[Lowering, Spread]) -> Value:
    lowering, spread = request
    return lowering.builder.make(
        lowering.like(op, [], [VectorType(spread.fragment_shape, ir.element_type(op.result.type))])
    )


@recipes.rule
def _step(op: vector.StepOp, request: tuple[Lowering, Spread]) -> Value:
    lowering, spread = request
    return lowering.builder.element_indices(spread, 0)


@recipes.rule
def _mask(op: vector.CreateMaskOp | vector.ConstantMaskOp, request: tuple[Lowering, Spread]) -> Value:
    lowering, spread = request
    bounds = lowering.sizes(op.bounds if isinstance(op, vector.CreateMaskOp) else op.mask_dim_sizes)
    return lowering.builder.inside(spread, [0] * len(bounds), bounds, "slt")


@rules.rule
def _from_elements(op: vector.FromElementsOp | vector.ToElementsOp, lowering: Lowering) -> Lowered:
    return lowering.on_whole_vectors(op)


@rules.rule
def _thread_index(op: gpu.ThreadIdOp | gpu.GlobalIdOp, lowering: Lowering) -> Lowered:
    """Subgroup-level code sees that of its first lane."""
    builder = lowering.builder
    return [builder.read_lane(builder.make(lowering.like(op, [], [ir.index])), builder.constant(0, ir.i32))]
