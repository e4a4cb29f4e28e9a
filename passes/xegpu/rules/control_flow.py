"""Loops and branches carry fragments. Their conditions and bounds are the same in all lanes."""

from __future__ import annotations

from pyopt.analysis.flow import handovers
from pyopt.dialects import scf
from pyopt.passes.xegpu.lowering import Lowered, Lowering, rules


@rules.rule
def _carry(op: scf.ForOp | scf.IfOp | scf.YieldOp, lowering: Lowering) -> Lowered:
    spreads = {handover.position: lowering.spread(handover.result) for handover in handovers(op)}
    operands = [
        lowering.under(operand, spreads[position]) if position in spreads else lowering.whole(operand)
        for position, operand in enumerate(op.operands)
    ]
    return lowering.copy(op, operands)
