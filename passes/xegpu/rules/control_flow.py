"""Loops and branches carry fragments. Their conditions and bounds are the same in all lanes."""

from __future__ import annotations

from math import prod

from pyopt import ir
from pyopt.analysis.flow import handovers
from pyopt.dialects import scf
from pyopt.dialects.arith.build import cast
from pyopt.ir import Value
from pyopt.passes.xegpu.emit import LaneBuilder
from pyopt.passes.xegpu.lowering import Lowered, Lowering, rules
from pyopt.passes.xegpu.units import shape_of


@rules.rule
def _carry(op: scf.ForOp | scf.IfOp | scf.YieldOp, lowering: Lowering) -> Lowered:
    spreads = {handover.position: lowering.spread(handover.result) for handover in handovers(op)}
    operands = [
        lowering.under(operand, spreads[position]) if position in spreads else lowering.whole(operand)
        for position, operand in enumerate(op.operands)
    ]
    if not lowering.unit.chip or not isinstance(op.parent_op if op.is_terminator else op, scf.ForOp | scf.IfOp):
        return lowering.copy(op, operands)
    builder = lowering.builder
    results = lowering.copy(op, [_sent(builder, operand) for operand in operands])
    if isinstance(op, scf.ForOp) and results and isinstance(loop := results[0].producer, scf.ForOp):
        with builder.at_start(loop.body):
            for argument in loop.carried:
                _received(builder, argument)
    return [_received(builder, result) for result in results]


def _carried_type(value: Value) -> ir.Type:
    """XeVM cannot lower a loop or branch that carries a vector of indices, or of one element."""
    if not (shape := shape_of(value)):
        return value.type
    element = ir.i64 if ir.element_type(value.type) is ir.index else ir.element_type(value.type)
    return element if prod(shape) == 1 else ir.VectorType(shape, element)


def _sent(builder: LaneBuilder, value: Value) -> Value:
    if (type := _carried_type(value)) is value.type:
        return value
    return cast(builder, value if isinstance(type, ir.VectorType) else builder.scalars(value)[0], ir.element_type(type))


def _received(builder: LaneBuilder, new: Value) -> Value:
    """Give a new result or argument its carried type, and its users a value of the type that it had."""
    if (type := _carried_type(new)) is new.type:
        return new
    uses, shape, element = list(new.uses), shape_of(new), ir.element_type(new.type)
    new.type = type
    restored = builder.broadcast(cast(builder, new, element), shape)
    for user, position in uses:
        user.set_operand(position, restored)
    return restored
