"""The clean-ups of structured control flow."""

from __future__ import annotations

from pyopt.dialects import scf
from pyopt.rewrite import Rewriter
from pyopt.rewrite.flows import revisit_parent, simplify_flows


def drop_needless_values(
    op: scf.ForOp | scf.WhileOp | scf.IfOp | scf.IndexSwitchOp | scf.ExecuteRegionOp, rewriter: Rewriter
) -> None:
    simplify_flows(op, rewriter)


PATTERNS = [drop_needless_values, revisit_parent]
PARTS = {
    "loops": (scf.ForOp, scf.ForallOp, scf.ParallelOp),
    "conditions": (scf.IfOp, scf.IndexSwitchOp, scf.ExecuteRegionOp, scf.WhileOp),
}
