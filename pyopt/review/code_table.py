"""IR as an HTML table: a change side by side, or one listing."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from html import escape
from itertools import accumulate, groupby

from pyopt.diagnostics import Diagnostic, Location
from pyopt.ir import Block
from pyopt.review.diff import CONTEXT_LINES, Difference, Row, changed_words, side_by_side
from pyopt.review.listing import Line, Listing, Named

_LONGEST_LINE = 2000
_MOST_FOLDED_LINES = 2000
"""A longer run of unchanged lines is left out, which bounds the size of the page."""


def change_table(difference: Difference, diagnostics: Sequence[Diagnostic]) -> str:
    """Each diagnostic stands under its op; those whose op is not shown stand first."""
    pairs = list(side_by_side(difference.rows))
    said = _by_position(pairs, diagnostics)
    notable = {position for position, (old, new) in enumerate(pairs) if old is not new} | said.keys()
    shown = {position + step for position in notable for step in range(-CONTEXT_LINES, CONTEXT_LINES + 1)}
    numbers: dict[Named, int] = {}
    left = _Cells(difference.old, difference.name_of_old, numbers, difference.matching.counterpart)
    right = _Cells(difference.new, difference.new.names.__getitem__, numbers)

    def rows(positions: Sequence[int]) -> Iterator[str]:
        for position in positions:
            old, new = pairs[position]
            marks = changed_words(old.text, new.text) if old and new and old is not new else ([], [])
            before = left.cell(old and old.old, "removed" if old is not new else "", marks[0])
            after = right.cell(new and new.new, "added" if old is not new else "", marks[1])
            yield f"<tr>{before}{after}</tr>\n"
            yield from map(_diagnostic_row, said.get(position, ()))

    parts = ['<table class="code"><tbody>', *map(_diagnostic_row, said.get(-1, ())), "</tbody>"]
    for is_shown, group in groupby(range(len(pairs)), key=shown.__contains__):
        run = list(group)
        if is_shown or len(run) <= CONTEXT_LINES:
            parts += ["<tbody>", *rows(run), "</tbody>"]
        elif len(run) > _MOST_FOLDED_LINES:
            parts.append(_fold(f"{len(run)} unchanged lines are left out"))
        else:
            parts += [
                _fold(f"<button>Show {len(run)} unchanged lines</button>"),
                "<tbody hidden>",
                *rows(run),
                "</tbody>",
            ]
    return "".join([*parts, "</table>"])


def listing_table(listing: Listing) -> str:
    cells = _Cells(listing, listing.names.__getitem__, {})
    rows = (f"<tr>{cells.cell(line, '', [])}</tr>\n" for line in listing.lines[:_MOST_FOLDED_LINES])
    rest = len(listing.lines) - _MOST_FOLDED_LINES
    ending = _fold(f"{rest} more lines are left out", columns=1) if rest > 0 else ""
    return f'<table class="code"><tbody>{"".join(rows)}</tbody>{ending}</table>'


def _fold(content: str, columns: int = 2) -> str:
    return f'<tbody><tr class="fold"><td colspan="{columns}">{content}</td></tr></tbody>'


def _diagnostic_row(diagnostic: Diagnostic) -> str:
    text = escape(diagnostic.message[:_LONGEST_LINE])
    return f'<tr class="said"><td colspan="2"><strong>{diagnostic.severity}:</strong> {text}</td></tr>\n'


def _by_position(
    pairs: Sequence[tuple[Row | None, Row | None]], diagnostics: Sequence[Diagnostic]
) -> dict[int, list[Diagnostic]]:
    """New ops inherit locations, so the op that a diagnostic means is sought in the old IR first."""
    first_at: dict[Location, int] = {}
    for side in (0, 1):
        for position, pair in enumerate(pairs):
            if (row := pair[side]) and (line := row.new if side else row.old) and line.op:
                first_at.setdefault(line.op.location, position)
    placed: dict[int, list[Diagnostic]] = {}
    for diagnostic in diagnostics:
        placed.setdefault(first_at.get(diagnostic.location, -1), []).append(diagnostic)
    return placed


class _Cells:
    """The cells of one column. A value and its counterpart in the other column get the same number."""

    def __init__(
        self,
        listing: Listing,
        name_of: Callable[[Named], str],
        numbers: dict[Named, int],
        counterpart: Callable[[Named], Named | None] = lambda named: None,
    ) -> None:
        self.name_of = name_of
        self.numbers = numbers
        self.counterpart = counterpart
        self.definitions: dict[Named, Line] = {}
        for line in listing.lines:
            for hole in line.holes:
                if line.op is (hole.parent_op if isinstance(hole, Block) else hole.producer or hole.block.parent_op):
                    self.definitions.setdefault(hole, line)

    def cell(self, line: Line | None, kind: str, marks: Sequence[tuple[str, bool]]) -> str:
        """`marks` cuts the text of the line, with its indent, into parts that have or have not changed."""
        if line is None:
            return '<td class="nothing"></td>'
        ends = accumulate(len(text) for text, _ in marks)
        changed = [range(end - len(text), end) for (text, differs), end in zip(marks, ends, strict=True) if differs]
        html, at = [], line.indent
        for text, hole in zip(line.texts, [*line.holes, None], strict=True):
            if at + len(text) > _LONGEST_LINE:
                html.append(escape(text[: max(0, _LONGEST_LINE - at)]) + " \N{HORIZONTAL ELLIPSIS}")
                break
            html.append(_marked(text, at, changed))
            at += len(text)
            if hole is not None:
                name = self.name_of(hole)
                number = self.numbers.setdefault(self.counterpart(hole) or hole, len(self.numbers))
                defines = " data-defines" if self.definitions.get(hole) is line else ""
                html.append(f'<span data-value="{number}"{defines}>{_marked(name, at, changed)}</span>')
                at += len(name)
        css_class = f' class="{kind}"' if kind else ""
        return f'<td{css_class} style="--indent:{line.indent}">{"".join(html)}</td>'


def _marked(text: str, start: int, changed: Sequence[range]) -> str:
    html, done = [], 0
    for span in changed:
        first, last = max(span.start - start, 0), min(span.stop - start, len(text))
        if first < last:
            html.append(f"{escape(text[done:first])}<b>{escape(text[first:last])}</b>")
            done = last
    return "".join(html) + escape(text[done:])
