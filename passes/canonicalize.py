"""`--canonicalize`."""

from __future__ import annotations

from pyopt.ir import Operation
from pyopt.loader import dialect_of, dialect_part
from pyopt.passes.transforms.blocks import simplify_blocks
from pyopt.passes.transforms.fold import Folder
from pyopt.pipeline import Pass
from pyopt.rewrite import Pattern, Report, rewrite_greedily

_MOST_ROUNDS = 10
"""Joining blocks can decide further branches. Each round walks all the IR, so their number is bounded."""


class Canonicalizer(Pass, name="canonicalize"):
    """Fold constants, erase dead code, and apply each dialect's clean-ups."""

    def run(self, root: Operation, report: Report) -> None:
        folder = Folder(root)

        def patterns_for(kind: type[Operation]) -> list[Pattern]:
            canonical = dialect_part(dialect_of(getattr(kind, "declared_as", "")), "canonical")
            return [*folder.patterns_for(kind), *(canonical.PATTERNS if canonical else ())]

        for _ in range(_MOST_ROUNDS):
            rewrite_greedily(root, patterns_for, report)
            if not simplify_blocks(root):
                break
