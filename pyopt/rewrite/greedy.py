"""The drivers, which apply a pattern once to each op, or patterns until none applies."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pyopt.decl import is_dead
from pyopt.decl.dispatch import selected_by
from pyopt.diagnostics import error_at
from pyopt.ir import Operation
from pyopt.ir.opaque import OpaqueOp
from pyopt.ir.walks import ops_inside
from pyopt.rewrite.report import Report
from pyopt.rewrite.rewriter import Rewriter

Pattern = Callable[[Any, Rewriter], object]
"""`def pattern(op: SomeOp, rewriter: Rewriter) -> None`. The annotation of `op` selects the ops that it sees."""

_REWRITES_PER_OP = 100
_SPARE_REWRITES = 1000


class _Worklist(Rewriter):
    def __init__(self, root: Operation, report: Report) -> None:
        super().__init__(report)
        self.stack = ops_inside(root, lambda op: not isinstance(op, OpaqueOp))[::-1]
        self.queued = {root, *root.ancestors(), *self.stack}
        self.pinned: set[Operation | None] = set()
        """The ops that must be left as they are."""
        for op in self.stack:
            if op.reads_producers:
                self.pinned.update(operand.producer for operand in op.operands)
            elif op.regions and isinstance(op, OpaqueOp):
                self.pinned.update(op.walk())

    def touched(self, op: Operation) -> None:
        if op not in self.queued:
            self.queued.add(op)
            self.stack.append(op)


def rewrite_each(ops: Iterable[Operation], pattern: Pattern, statistic: str, report: Report) -> None:
    """Offer each op that is still there to the pattern, once, and count those that it changes."""
    rewriter, kinds = Rewriter(report), selected_by(pattern)
    for op in ops:
        if isinstance(op, kinds) and op.parent is not None and rewriter.attempt(op, pattern):
            report.count(statistic)


def rewrite_greedily(
    root: Operation,
    patterns: Sequence[Pattern] | Callable[[type[Operation]], Sequence[Pattern]],
    report: Report,
) -> bool:
    """Rewrite the ops inside `root`, top down, and erase dead ones. Say whether anything changed.

    `patterns` is a list, tried in order, or a function that gives the list for a kind of op.
    """
    worklist = _Worklist(root, report)
    stack, queued, pinned = worklist.stack, worklist.queued, worklist.pinned
    budget = _REWRITES_PER_OP * len(stack) + _SPARE_REWRITES
    by_kind: dict[type[Operation], list[Pattern]] = {}
    applied: Counter[Pattern] = Counter()
    erased = 0
    while stack:
        op = stack.pop()
        queued.remove(op)
        if op.parent is None or op in pinned:
            continue
        if not (op.results and op.results[0].uses) and is_dead(op):
            worklist.erase(op)
            erased += 1
            continue
        candidates = by_kind.get(type(op))
        if candidates is None:
            offered = patterns(type(op)) if callable(patterns) else patterns
            candidates = by_kind[type(op)] = [each for each in offered if isinstance(op, selected_by(each))]
        if candidates and (pattern := worklist.attempt_each(op, candidates)):
            applied[pattern] += 1
            budget -= 1
            if budget < 0:
                busiest = ", ".join(f"{each.__name__} ({count} times)" for each, count in applied.most_common(3))
                raise error_at(op.location, f"rewriting does not come to an end; the busiest patterns: {busiest}")
    if erased:
        report.count("dead ops erased", erased)
    for pattern, count in applied.items():
        report.count(pattern.__name__.strip("_").replace("_", " "), count)
    return worklist.edits > 0
