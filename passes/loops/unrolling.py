"""Unrolls a loop by a factor."""

from __future__ import annotations

from pyopt.analysis.flow import trip_count
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import constant_int
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, scf
from pyopt.dialects.arith.build import constant
from pyopt.ir import Value, ValueMap
from pyopt.passes.loops.peeling import split_before_partial_step
from pyopt.rewrite import Rewriter
from pyopt.rewrite.regions import require_no_opaque_ops

_MOST_OPS = 100_000


def unroll(loop: scf.ForOp, factor: int, rewriter: Rewriter) -> None:
    """The steps that are left over get a loop of their own. A loop that would run once gives way to its body."""
    step, trips, type = constant_int(loop.step), trip_count(loop), loop.step.type
    if factor < 1 or step is None:
        raise Decline("expected a factor above 0, and a loop with a constant step")
    factor = factor if trips is None else max(1, min(factor, trips))
    if factor * len(loop.walk()) > _MOST_OPS or step * factor >= 1 << (type.width - 1):
        raise Decline(f"the unrolled loop would have more than {_MOST_OPS} ops, or a step that overflows")
    require_no_opaque_ops(loop)
    longer = constant(rewriter, step * factor, type)
    if factor > 1 and (trips is None or trips % factor):
        split_before_partial_step(loop, longer, rewriter, ValueBounds())
    *body, terminator = loop.body.ops
    first = loop.induction_vars[0]
    values: list[Value] = list(terminator.operands)
    with rewriter.before(terminator):
        for copy in range(1, factor):
            mapping: ValueMap = dict(zip(loop.iter_args, values, strict=True))
            if first.uses:
                offset = constant(rewriter, step * copy, type)
                mapping[first] = rewriter.insert(arith.AddIOp(lhs=first, rhs=offset)).result
            for op in body:
                rewriter.clone(op, mapping)
            values = [mapping.get(value, value) for value in terminator.operands]
    for position, value in enumerate(values):
        rewriter.set_operand(terminator, position, value)
    rewriter.update(loop, step=longer)
    if trips is not None and trips // factor == 1:
        rewriter.set_before(loop)
        rewriter.replace(loop, rewriter.inline(loop.body, [loop.lower_bound, *loop.inits]))
