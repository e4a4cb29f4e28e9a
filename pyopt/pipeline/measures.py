"""The reports of `--mlir-timing` and `--mlir-pass-statistics`. Each adds up over functions and chunks."""

from __future__ import annotations

from collections import Counter
from time import perf_counter

from pyopt.ir import Operation
from pyopt.pipeline.base import Pass
from pyopt.pipeline.manager import Observer
from pyopt.rewrite import Report

_RULE = f"==={'-' * 73}==="


def _heading(title: str) -> list[str]:
    return [_RULE, f"{'':25}... {title} ...", _RULE]


class Timing(Observer):
    """The time of a pass includes verifying its result."""

    watches_ir = False

    def __init__(self) -> None:
        self._started_at = self._lap_started_at = perf_counter()
        self._seconds: dict[str | Pass, float] = {}

    def start(self) -> None:
        self._lap_started_at = perf_counter()

    def stop(self, row: str | Pass) -> None:
        self._seconds[row] = self._seconds.get(row, 0) + perf_counter() - self._lap_started_at

    def before_pass(self, current: Pass, op: Operation) -> None:
        self.start()

    def after_pass(self, current: Pass, op: Operation, report: Report) -> None:
        self.stop(current)

    def report(self) -> str:
        total = perf_counter() - self._started_at
        rows = [(row if isinstance(row, str) else row.title(), seconds) for row, seconds in self._seconds.items()]
        rows += [("Rest", total - sum(self._seconds.values())), ("Total", total)]
        lines = [*_heading("Execution time report"), f"  Total Execution Time: {total:.4f} seconds", ""]
        lines.append("  ----Wall Time----  ----Name----")
        lines += [f"  {seconds:8.4f} ({100 * seconds / total:5.1f}%)  {name}" for name, seconds in rows]
        return "\n".join([*lines, ""])


class Statistics(Observer):
    """What each pass counted, and the number of ops before and after it."""

    watches_ir = False

    def __init__(self) -> None:
        self._counts: dict[Pass, Counter[str]] = {}

    def before_pass(self, current: Pass, op: Operation) -> None:
        self._counts.setdefault(current, Counter())["ops before"] += len(op.walk())

    def after_pass(self, current: Pass, op: Operation, report: Report) -> None:
        self._counts[current].update({"ops after": len(op.walk()), **dict(sorted(report.counts.items()))})

    def report(self) -> str:
        lines = _heading("Pass statistics report")
        for current, counts in self._counts.items():
            width = len(str(max(counts.values())))
            lines += [current.title(), *(f"  (S) {count:{width}} {name}" for name, count in counts.items())]
        return "\n".join([*lines, "", ""])
