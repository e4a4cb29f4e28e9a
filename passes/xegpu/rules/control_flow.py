"""Loops and branches carry fragments. Their conditions and bounds are the same in all lanes."""

from __future__ import annotations

from pyopt import ir
from pyopt.analysis.flow import handovers
from pyopt.dialects import scf
from pyopt.dialects.arith.build import cast
from pyopt.ir import Builder, Value
from pyopt.passes.xegpu.lowering import Lowered, Lowering, rules


@rules.rule
def _carry(op: scf.ForOp | scf.IfOp | scf.YieldOp, lowering: Lowering) -> Lowered:
    spreads = {handover.position: lowering.spread(handover.result) for handover in handovers(op)}
    operands = [
        lowering.under(operand, spreads[position]) if position in spreads else lowering.whole(operand)
        for position, operand in enumerate(op.operands)
    ]
    if not lowering.unit.chip or not isinstance(op.parent_op if op.is_terminator else op, scf.ForOp | scf.IfOp):
        return lowering.copy(op, operands)
    # XeVM cannot lower a loop or branch that carries a vector of indices.
    builder = lowering.builder
    results = lowering.copy(op, [cast(builder, each, ir.i64) if _has_indices(each) else each for each in operands])
    if isinstance(op, scf.ForOp) and results and isinstance(loop := results[0].producer, scf.ForOp):
        with builder.at_start(loop.body):
            for argument in loop.carried:
                _received_as_integers(builder, argument)
    return [_received_as_integers(builder, result) for result in results]


def _has_indices(value: Value) -> bool:
    return isinstance(value.type, ir.VectorType) and value.type.element is ir.index


def _received_as_integers(builder: Builder, new: Value) -> Value:
    """Give a new vector of indices the type i64, and its users a cast of it."""
    if not _has_indices(new):
        return new
    uses, new.type = list(new.uses), ir.with_element_type(new.type, ir.i64)
    indices = cast(builder, new, ir.index)
    for user, position in uses:
        user.set_operand(position, indices)
    return indices
