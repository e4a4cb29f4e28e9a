"""`--linalg-generalize-named-ops`."""

from __future__ import annotations

from pyopt.dialects import linalg
from pyopt.dialects.linalg.build import generalize
from pyopt.ir import Operation
from pyopt.ir.walks import known_ops
from pyopt.pipeline import Pass, option
from pyopt.rewrite import Report, Rewriter, rewrite_each


class GeneralizeNamedOps(Pass, name="linalg-generalize-named-ops"):
    """Rewrite each named linalg op as the linalg.generic that it stands for."""

    keep: tuple[str, ...] = option(default=(), help="The names of ops to leave as they are, such as linalg.fill.")

    def run(self, root: Operation, report: Report) -> None:
        chosen = [op for op in reversed(known_ops(root)) if op.name not in self.keep]
        rewrite_each(chosen, _generalize, "ops generalized", report)


def _generalize(op: linalg.StructuredOp, rewriter: Rewriter) -> None:
    if not isinstance(op, linalg.GenericOp):
        rewriter.replace(op, generalize(rewriter, op).results)
