"""`--linalg-generalize-named-ops`."""

from __future__ import annotations

from pyopt.dialects import linalg
from pyopt.dialects.linalg.build import generalize
from pyopt.ir import Operation
from pyopt.ir.walks import known_ops
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter, rewrite_each


class GeneralizeNamedOps(Pass, name="linalg-generalize-named-ops"):
    """Rewrite each named linalg op as the linalg.generic that it stands for."""

    def run(self, root: Operation, report: Report) -> None:
        rewrite_each(reversed(known_ops(root)), _generalize, "ops generalized", report)


def _generalize(op: linalg.StructuredOp, rewriter: Rewriter) -> None:
    if not isinstance(op, linalg.GenericOp):
        rewriter.replace(op, generalize(rewriter, op).results)
