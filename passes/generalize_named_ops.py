"""`--linalg-generalize-named-ops`."""

from __future__ import annotations

from pyopt.dialects import linalg
from pyopt.dialects.linalg.build import generalize
from pyopt.ir import Operation
from pyopt.ir.walks import known_ops
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter


class GeneralizeNamedOps(Pass, name="linalg-generalize-named-ops"):
    """Rewrite each named linalg op as the linalg.generic that it stands for."""

    def run(self, root: Operation, report: Report) -> None:
        rewriter = Rewriter(report)
        for op in reversed(known_ops(root)):
            if isinstance(op, linalg.StructuredOp) and not isinstance(op, linalg.GenericOp):
                rewriter.attempt(op, _generalize)


def _generalize(op: linalg.StructuredOp, rewriter: Rewriter) -> None:
    rewriter.replace(op, generalize(rewriter, op).results)
    rewriter.report.count("ops generalized")
