"""Elementwise ops, and the vectors that a lane makes from scalars: constants, steps and masks."""

from __future__ import annotations

from pyopt import ir
from pyopt.decl import Elementwise
from pyopt.dialects import arith, ub, vector, xegpu
from pyopt.ir import Value, VectorType
from pyopt.passes.xegpu import lanes
from pyopt.passes.xegpu.emit import LaneBuilder
from pyopt.passes.xegpu.exchange import Fragment, check_unrolled, convert
from pyopt.passes.xegpu.lanes import WHOLE, Spread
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
    lanes.spread_of(op.input_layout, shape_of(op.source))
    return [lowering.under(op.source, lowering.spread(op.result))]


@recipes.rule
def _constant(op: arith.ConstantOp, request: tuple[Lowering, Spread]) -> Value:
    lowering, spread = request
    table = lowering.like(op, [], [op.result.type])
    if isinstance(op.value, ir.DenseElementsAttr) and op.value.is_splat:
        table.result.type = type = op.value.type.with_shape(spread.fragment_shape)
        table.assign(value=op.value.replaced(type=type))
        return lowering.builder.make(table)
    return convert(lowering.builder, Fragment(lowering.builder.make(table), Spread.replicated(spread.shape)), spread)


@recipes.rule
def _poison(op: ub.PoisonOp, request: tuple[Lowering, Spread]) -> Value:
    lowering, spread = request
    return lowering.builder.make(
        lowering.like(op, [], [VectorType(spread.fragment_shape, ir.element_type(op.result.type))])
    )


@recipes.rule
def _step(op: vector.StepOp, request: tuple[Lowering, Spread]) -> Value:
    lowering, spread = request
    return _element_indices(lowering.builder, spread, 0)


@recipes.rule
def _mask(op: vector.CreateMaskOp | vector.ConstantMaskOp, request: tuple[Lowering, Spread]) -> Value:
    lowering, spread = request
    builder, shape = lowering.builder, spread.fragment_shape
    bounds = (
        map(lowering.value, op.bounds)
        if isinstance(op, vector.CreateMaskOp)
        else map(builder.constant, op.mask_dim_sizes)
    )
    tests = []
    for dim, (bound, size) in enumerate(zip(bounds, shape, strict=True)):
        inside = builder.compare("slt", _element_indices(builder, spread, dim), builder.broadcast(bound, (size,)))
        tests.append(builder.broadcast(builder.reshape(inside, (size,) + (1,) * (len(shape) - dim - 1)), shape))
    mask, *others = tests
    for test in others:
        mask = builder.make(arith.AndIOp(lhs=mask, rhs=test))
    return mask


def _element_indices(builder: LaneBuilder, spread: Spread, dim: int) -> Value:
    """A 1-D vector: for each position along `dim` of the fragment, the index of the element there."""
    axis, size = spread.axes[dim], spread.fragment_shape[dim]
    if axis == WHOLE:
        return builder.make(vector.StepOp(result=VectorType((size,), ir.index)))
    check_unrolled(size)
    first = builder.broadcast(builder.per_lane(tuple(axis.element(lane, 0) for lane in range(builder.lanes))), (size,))
    if size == 1:
        return first
    return builder.make(arith.AddIOp(lhs=first, rhs=builder.numbers([axis.element(0, at) for at in range(size)])))
