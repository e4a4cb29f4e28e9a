"""`--report`: gathers what the passes did, for the HTML page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from time import perf_counter

from pyopt.diagnostics import Diagnostic, Error
from pyopt.ir import Operation
from pyopt.pipeline.base import Pass
from pyopt.pipeline.manager import Observer
from pyopt.review.code_table import change_table, listing_table
from pyopt.review.page import LaneGrid, Part, Stage, render_page
from pyopt.review.snapshots import Snapshots, describe_target
from pyopt.rewrite import Report


class Recorder(Observer):
    """It belongs among the innermost observers, so that it has a pass's change before another rejects that."""

    def __init__(self, lane_grids: Callable[[Operation], Iterable[LaneGrid]]) -> None:
        self._lane_grids = lane_grids
        self._inputs: list[str] = []
        self._stages: list[list[tuple[Stage, Report]]] = []
        self._grids: dict[str, LaneGrid] = {}
        self._snapshots = Snapshots()
        self._started = 0.0
        self._ops_before: Counter[str] = Counter()
        self._is_recorded = False

    def before_pipeline(self, root: Operation) -> None:
        self._inputs.append(listing_table(self._snapshots.take(root)))
        self._stages.append([])
        self._note_layouts(root)

    def before_pass(self, current: Pass, op: Operation) -> None:
        self._snapshots.take(op)
        self._ops_before, self._is_recorded = op_counts(op), False
        self._started = perf_counter()

    def after_pass(self, current: Pass, op: Operation, report: Report) -> None:
        stage = self._stage(current, op)
        change, said = self._snapshots.change(op), report.diagnostics()
        is_changed = any(row.sign != " " for row in change.rows)
        table = change_table(change, said) if is_changed or said else ""
        self._stages[-1].append(
            (stage._replace(ops_after=op_counts(op), diagnostic_count=len(said), table=table), report)
        )
        self._is_recorded = True
        if is_changed:
            self._note_layouts(op)

    def pass_failed(self, current: Pass, op: Operation, failure: Exception) -> None:
        """If the pass itself has failed, the IR may be broken, and is not looked at."""
        stage, report = self._stages[-1].pop() if self._is_recorded else (self._stage(current, op), Report())
        message = _describe(failure.diagnostics) if isinstance(failure, Error) else str(failure)
        self._stages[-1].append((stage._replace(failure=message), report))

    def _stage(self, current: Pass, op: Operation) -> Stage:
        seconds = perf_counter() - self._started
        return Stage(str(current) + describe_target(op), seconds, self._ops_before, self._ops_before, 0, "")

    def _note_layouts(self, root: Operation) -> None:
        self._grids.update((grid.caption, grid) for grid in self._lane_grids(root))

    def page(self, title: str, command: str, shown: Sequence[Diagnostic]) -> str:
        parts = [
            Part(
                table,
                [
                    stage._replace(verdicts=report.verdicts, largest_error=report.largest_error)
                    for stage, report in stages
                ],
            )
            for table, stages in zip(self._inputs, self._stages, strict=True)
        ]
        errors = [_describe([diagnostic]) for diagnostic in shown if diagnostic.severity == "error"]
        return render_page(title, command, errors, parts, list(self._grids.values()))


def op_counts(root: Operation) -> Counter[str]:
    return Counter(op.name for op in root.walk())


def _describe(diagnostics: Sequence[Diagnostic]) -> str:
    return "\n".join(str(each) for diagnostic in diagnostics for each in (diagnostic, *diagnostic.notes))
