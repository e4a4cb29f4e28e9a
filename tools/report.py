"""`--report`: gathers what the passes did, for the HTML page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from time import perf_counter

from pyopt.diagnostics import Diagnostic, Error
from pyopt.ir import Operation
from pyopt.pipeline.base import Pass
from pyopt.pipeline.manager import Observer
from pyopt.review.code_table import change_table, listing_table
from pyopt.review.page import LaneGrid, Part, Stage, Verdict, render_page
from pyopt.review.snapshots import Snapshots, describe_target
from pyopt.rewrite import Report


class Recorder(Observer):
    """It must be the first observer, so that it has the change before another one rejects it."""

    def __init__(self) -> None:
        self.parts: list[Part] = []
        self.grids: dict[str, LaneGrid] = {}
        self._snapshots = Snapshots()
        self._started = 0.0
        self._ops_before: Counter[str] = Counter()
        self._is_recorded = False

    def before_pipeline(self, root: Operation) -> None:
        self.parts.append(Part(listing_table(self._snapshots.take(root)), []))
        self._note_layouts(root)

    def before_pass(self, current: Pass, op: Operation) -> None:
        self._snapshots.take(op)
        self._ops_before, self._is_recorded = _op_counts(op), False
        self._started = perf_counter()

    def after_pass(self, current: Pass, op: Operation, report: Report) -> None:
        seconds = perf_counter() - self._started
        change, said = self._snapshots.change(op), report.diagnostics()
        is_changed = any(row.sign != " " for row in change.rows)
        self._record(
            current, op, seconds, _op_counts(op), len(said), change_table(change, said) if is_changed or said else ""
        )
        if is_changed:
            self._note_layouts(op)

    def pass_failed(self, current: Pass, op: Operation, failure: Exception) -> None:
        if not self._is_recorded:  # The IR may be broken, so it is not looked at.
            self._record(current, op, perf_counter() - self._started, self._ops_before, 0, "")
        stages = self.parts[-1].stages
        stages[-1] = stages[-1]._replace(
            failure=_describe(failure.diagnostics) if isinstance(failure, Error) else str(failure)
        )

    def _record(self, current: Pass, op: Operation, seconds: float, ops: Counter[str], said: int, table: str) -> None:
        title = str(current) + describe_target(op)
        self.parts[-1].stages.append(Stage(title, seconds, self._ops_before, ops, _UNCHECKED, said, table))
        self._is_recorded = True

    def _note_layouts(self, root: Operation) -> None:
        pass

    def page(self, title: str, command: str, shown: Sequence[Diagnostic]) -> str:
        problems = [_describe([diagnostic]) for diagnostic in shown if diagnostic.severity == "error"]
        return render_page(title, command, problems, self.parts, list(self.grids.values()))


_UNCHECKED = Verdict("not asked for", "faint")


def _op_counts(root: Operation) -> Counter[str]:
    return Counter(op.name for op in root.walk())


def _describe(diagnostics: Sequence[Diagnostic]) -> str:
    return "\n".join(str(each) for diagnostic in diagnostics for each in (diagnostic, *diagnostic.notes))
