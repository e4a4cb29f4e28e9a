"""Applies patterns until none applies."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from pyopt.decl import is_dead
from pyopt.decl.attribute import resolve_annotation
from pyopt.decl.constraints import union_members
from pyopt.diagnostics import error_at
from pyopt.ir import Operation
from pyopt.ir.opaque import OpaqueOp
from pyopt.rewrite.report import Report
from pyopt.rewrite.rewriter import Rewriter

Pattern = Callable[[Any, Rewriter], object]
"""`def pattern(op: SomeOp, rewriter: Rewriter) -> None`. The annotation of `op` selects the ops that it sees."""

_REWRITES_PER_OP = 100
_SPARE_REWRITES = 1000


class _Worklist(Rewriter):
    def __init__(self, root: Operation, report: Report) -> None:
        super().__init__(report)
        self.stack = root.walk()[:0:-1]
        self.queued = {root, *root.ancestors(), *self.stack}

    def touched(self, op: Operation) -> None:
        if op not in self.queued:
            self.queued.add(op)
            self.stack.append(op)


def selected_by(pattern: Pattern) -> Any:
    """The class, or union of classes, that a pattern's first parameter is annotated with."""
    code = getattr(pattern, "__code__", None)
    annotation = code and pattern.__annotations__.get(code.co_varnames[hasattr(pattern, "__self__")])
    selected = annotation and resolve_annotation(pattern.__module__, annotation)
    if not all(isinstance(kind, type) and issubclass(kind, Operation) for kind in union_members(selected)):
        name = getattr(pattern, "__name__", pattern)
        raise TypeError(f"the first parameter of the pattern '{name}' must be annotated with an op class")
    return selected


def _pinned(ops: Sequence[Operation]) -> set[Operation | None]:
    """The ops that must be left as they are."""
    pinned: set[Operation | None] = set()
    for op in reversed(ops):
        if op.reads_producers:
            pinned.update(operand.producer for operand in op.operands)
        elif op.regions and isinstance(op, OpaqueOp) and op not in pinned:
            pinned.update(op.walk())
    return pinned


def rewrite_greedily(
    root: Operation,
    patterns: Sequence[Pattern] | Callable[[type[Operation]], Sequence[Pattern]],
    report: Report,
) -> bool:
    """Rewrite the ops inside `root`, top down, and erase dead ones. Say whether anything changed.

    `patterns` is a list, tried in order, or a function that gives the list for a kind of op.
    """
    worklist = _Worklist(root, report)
    stack, queued = worklist.stack, worklist.queued
    budget = _REWRITES_PER_OP * len(stack) + _SPARE_REWRITES
    pinned = _pinned(stack)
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
