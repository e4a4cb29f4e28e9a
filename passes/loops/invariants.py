"""`--loop-invariant-code-motion`."""

from __future__ import annotations

from pyopt.analysis.flow import captured_values, context_of
from pyopt.analysis.sizes import ValueBounds
from pyopt.analysis.speculation import hazard_of
from pyopt.decl import Effect, LoopLike, RegionBranch, effects_of
from pyopt.ir import Operation
from pyopt.ir.walks import blocks_of, known_ops
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter


class LoopInvariantCodeMotion(Pass, name="loop-invariant-code-motion"):
    """Move each op that gives the same result in every step of a loop in front of that loop."""

    def run(self, root: Operation, report: Report) -> None:
        rewriter, bounds = Rewriter(report), ValueBounds()
        for op in reversed(known_ops(root)):
            if isinstance(op, RegionBranch) and op.repeats:
                hoist_invariants(op, rewriter, bounds)


def hoist_invariants(loop: RegionBranch, rewriter: Rewriter, bounds: ValueBounds) -> None:
    """Only the ops directly in the loop move, so take inner loops first."""
    blocks = blocks_of(loop)
    is_reached = isinstance(loop, LoopLike) and bounds.always_runs(loop)
    why_not = "the loop may not run"
    rewriter.set_before(loop)
    for op in [op for block in blocks for op in block.ops if not op.is_terminator]:
        effects = effects_of(op)
        if effects is Effect.ANY and is_reached:
            is_reached, why_not = False, f"the '{op.name}' before it may not return"
        if effects is not Effect.NONE or op.is_isolated:
            continue
        if any(value.block in blocks for value in captured_values(op)) or context_of(op) is loop:
            continue
        if not is_reached and (hazard := hazard_of(op, bounds)):
            rewriter.report.declined(op, f"not hoisted: {hazard}, and {why_not}")
        else:
            rewriter.move(op)
            rewriter.report.count("ops hoisted")
