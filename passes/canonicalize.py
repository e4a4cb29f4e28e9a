"""`--canonicalize`."""

from __future__ import annotations

from itertools import count
from typing import Literal

from pyopt.diagnostics import error_at
from pyopt.ir import Operation
from pyopt.passes.transforms.blocks import simplify_blocks
from pyopt.passes.transforms.fold import Folder, canonical_patterns
from pyopt.pipeline import Pass, option
from pyopt.rewrite import Pattern, Report, Rewriter, rewrite_greedily


class Canonicalizer(Pass, name="canonicalize"):
    """Fold constants, erase dead code, and apply each dialect's clean-ups."""

    max_iterations: int = option(default=10, least=-1, help="Most rounds of rewriting and joining blocks; -1 for any.")
    region_simplify: Literal["disabled", "normal", "aggressive"] = option(
        default="normal", help="Unless disabled, erase blocks that never run and join those that run in a row."
    )
    test_convergence: bool = option(default=False, help="Fail if the last round still changed something.")
    top_down: bool = option(default=True, help="For RUN lines of mlir-opt; the order is always top down.")

    def run(self, root: Operation, report: Report) -> None:
        folder = Folder(root)

        def patterns_for(kind: type[Operation]) -> list[Pattern]:
            return [*folder.patterns_for(kind), *canonical_patterns(kind)]

        # Joining blocks can decide further branches. Each round walks all the IR, so their number is bounded.
        for round in count() if self.max_iterations < 0 else range(self.max_iterations):
            has_changed = rewrite_greedily(root, patterns_for, report)
            if self.region_simplify == "disabled" or not simplify_blocks(root, Rewriter(report)):
                report.idle_pass = None if round or has_changed else self
                return
        if self.test_convergence:
            raise error_at(root.location, f"canonicalize did not converge with max-iterations={self.max_iterations}")
