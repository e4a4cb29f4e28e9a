"""`--linalg-generalize-named-ops`."""

from __future__ import annotations

from pyopt.dialects import linalg
from pyopt.dialects.linalg.build import generalize
from pyopt.ir import Operation
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter


class GeneralizeNamedOps(Pass, name="linalg-generalize-named-ops"):
    """Rewrite each named linalg op as the linalg.generic that it stands for."""

    def run(self, root: Operation, report: Report) -> None:
        rewriter = Rewriter(report)
        # Inner ops first, so that the copy of a body has none left.
        for op in reversed(root.walk(linalg.StructuredOp)):
            if op is not root and not isinstance(op, linalg.GenericOp) and rewriter.attempt(op, _generalize):
                report.count("ops generalized")


def _generalize(op: linalg.StructuredOp, rewriter: Rewriter) -> None:
    generic = generalize(rewriter, op)
    rewriter.set_attributes(generic, op.attributes.entries)
    rewriter.replace(op, generic.results)
