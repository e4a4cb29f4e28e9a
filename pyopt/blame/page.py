"""Gathers the stages of a search for the page of `pyopt --report`."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.blame.search import Culprit, PassVerdict
from pyopt.ir import Operation
from pyopt.review.code_table import change_table, listing_table
from pyopt.review.diff import Difference
from pyopt.review.listing import Listing
from pyopt.review.page import Part, Stage, render_page
from pyopt.review.recorder import op_counts


class Page:
    def __init__(self) -> None:
        self._input = ""
        self._stages: list[Stage] = []

    def add(self, row: PassVerdict, before: Operation | None, after: Operation | None) -> None:
        if (old := before or after) is None:
            return
        listing = Listing(old)
        self._input = self._input or listing_table(listing)
        table = change_table(Difference(listing, Listing(after)), []) if before and after else ""
        counts = op_counts(old), op_counts(after or old)
        failure = row.detail if not table else ""
        outcome = row.verdict, row.detail
        self._stages.append(Stage(row.flag, None, *counts, 0, table, failure, outcome=outcome, number=row.number))

    def render(self, title: str, command: str, errors: Sequence[str], culprit: Culprit | None) -> str:
        part = Part(self._input, self._stages, focus=culprit.after.number if culprit else 0)
        return render_page(title, command, errors, [part], [])
