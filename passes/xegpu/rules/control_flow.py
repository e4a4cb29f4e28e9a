"""Loops and branches carry fragments. Their conditions and bounds are the same in all lanes."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import scf
from pyopt.ir import Value
from pyopt.passes.xegpu.lowering import Lowered, Lowering, rules


@rules.rule
def _loop(op: scf.ForOp, lowering: Lowering) -> Lowered:
    bounds = map(lowering.value, (op.lower_bound, op.upper_bound, op.step))
    return lowering.copy(op, [*bounds, *_becoming(op.inits, op.results, lowering)])


@rules.rule
def _branch(op: scf.IfOp, lowering: Lowering) -> Lowered:
    return lowering.copy(op)


@rules.rule
def _yield(op: scf.YieldOp, lowering: Lowering) -> Lowered:
    assert op.parent_op is not None
    is_carried = isinstance(op.parent_op, scf.ForOp | scf.IfOp)
    return lowering.copy(op, _becoming(op.operands, op.parent_op.results, lowering) if is_carried else None)


def _becoming(values: Sequence[Value], results: Sequence[Value], lowering: Lowering) -> list[Value]:
    return [lowering.under(value, lowering.spread(result)) for value, result in zip(values, results, strict=True)]
