"""The difference between two pieces of IR, as rows, and as a unified diff."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal, NamedTuple

from pyopt.review.listing import Line, Listing, Named
from pyopt.review.matching import Matching
from pyopt.review.sequences import longest_increasing, pair_up

CONTEXT_LINES = 3
_WORD = re.compile(r"[%^@#!]?[\w.$]+|\s+|.")
_MOST_WORDS_COMPARED = 600


class Row(NamedTuple):
    sign: Literal[" ", "-", "+"]
    text: str
    old: Line | None = None
    new: Line | None = None


class Difference:
    """Rows use the names of the new IR. A value that only the old IR has keeps its name, marked if that is taken."""

    def __init__(self, old: Listing, new: Listing) -> None:
        self.old, self.new = old, new
        self.matching = Matching(old, new)
        self._new_names = set(new.names.values())
        self.rows = list(self._rows())

    def name_of_old(self, named: Named) -> str:
        counterpart = self.matching.counterpart(named)
        if counterpart is not None and counterpart in self.new.names:
            return self.new.names[counterpart]
        name = self.old.names[named]
        return f"{name}_old" if name in self._new_names else name

    def _rows(self) -> Iterator[Row]:
        old, new, matching = self.old.lines, self.new.lines, self.matching
        old_keys = (
            (
                line.op and (matching.partner(line.op) or line.op),
                line.indent,
                line.shape,
                *map(matching.counterpart, line.holes),
            )
            for line in old
        )
        new_keys = ((line.op, line.indent, line.shape, *line.holes) for line in new)
        place = {key: position for position, key in enumerate(_made_distinct(new_keys))}
        unchanged = [(position, place[key]) for position, key in enumerate(_made_distinct(old_keys)) if key in place]
        name_of_new, a, b = self.new.names.__getitem__, 0, 0
        for i, j in [*longest_increasing(unchanged), (len(old), len(new))]:
            yield from (Row("-", line.spell(self.name_of_old), old=line) for line in old[a:i])
            yield from (Row("+", line.spell(name_of_new), new=line) for line in new[b:j])
            if i < len(old):
                yield Row(" ", new[j].spell(name_of_new), old[i], new[j])
            a, b = i + 1, j + 1


def _made_distinct(keys: Iterable[Hashable]) -> Iterator[Hashable]:
    seen: Counter[Hashable] = Counter()
    for key in keys:
        seen[key] += 1
        yield key, seen[key]


def plain_rows(old: Sequence[str], new: Sequence[str]) -> Iterator[Row]:
    """The difference between two lists of lines, for text that is not understood."""
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        yield from (Row(" " if tag == "equal" else "-", text) for text in old[old_start:old_end])
        yield from (Row("+", text) for text in new[new_start:new_end] if tag != "equal")


def hunks(rows: Sequence[Row]) -> Iterator[range]:
    """The positions of the changed rows, with some context around them."""
    start = end = None
    for position in (position for position, row in enumerate(rows) if row.sign != " "):
        if start is not None and end is not None and position - CONTEXT_LINES > end:
            yield range(start, end)
            start = None
        start = max(0, position - CONTEXT_LINES) if start is None else start
        end = min(len(rows), position + CONTEXT_LINES + 1)
    if start is not None and end is not None:
        yield range(start, end)


def side_by_side(rows: Iterable[Row]) -> Iterator[tuple[Row | None, Row | None]]:
    """Each removed row beside the added row that is most like it."""
    for is_unchanged, group in groupby(rows, key=lambda row: row.sign == " "):
        run = list(group)
        if is_unchanged:
            yield from zip(run, run, strict=True)
            continue
        removed, added = ([row for row in run if row.sign == sign] for sign in "-+")
        for a, b in pair_up(list(map(_op_name, removed)), list(map(_op_name, added))):
            yield None if a is None else removed[a], None if b is None else added[b]


def _op_name(row: Row) -> str:
    line = row.old or row.new
    return line.op.name if line and line.op else ""


def changed_words(old: str, new: str) -> tuple[list[tuple[str, bool]], list[tuple[str, bool]]]:
    """Both texts in parts, each with whether it differs."""
    before, after = _WORD.findall(old), _WORD.findall(new)
    if len(before) + len(after) > _MOST_WORDS_COMPARED:
        return [(old, False)], [(new, False)]
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    if 2 * sum(len("".join(before[at : at + size])) for at, _, size in matcher.get_matching_blocks()) < min(
        len(old), len(new)
    ):
        return [(old, False)], [(new, False)]  # marking most of the words would only be noise
    codes = matcher.get_opcodes()
    return (
        [("".join(before[start:end]), tag != "equal") for tag, start, end, _, _ in codes if start < end],
        [("".join(after[start:end]), tag != "equal") for tag, _, _, start, end in codes if start < end],
    )


Style = Callable[[str, str], str]
"""Dresses a text for its role: `header`, `hunk`, `-` or `+`, or `-word` or `+word` for the words that changed."""


def unified(rows: Sequence[Row], old_title: str, new_title: str, style: Style | None = None) -> Iterator[str]:
    """The lines of a unified diff, without their line breaks; none if nothing differs."""
    dress = style or (lambda text, role: text)
    old_line = new_line = done = 0
    for number, hunk in enumerate(hunks(rows)):
        if not number:
            yield from (dress(f"--- {old_title}", "header"), dress(f"+++ {new_title}", "header"))
        shown = rows[hunk.start : hunk.stop]
        old_line, new_line = old_line + hunk.start - done, new_line + hunk.start - done
        old_count, new_count = (sum(row.sign != other for row in shown) for other in "+-")
        spans = f"-{old_line + bool(old_count)},{old_count} +{new_line + bool(new_count)},{new_count}"
        yield dress(f"@@ {spans} @@", "hunk")
        yield from _styled(shown, style) if style else (row.sign + row.text for row in shown)
        old_line, new_line, done = old_line + old_count, new_line + new_count, hunk.stop


def _styled(rows: Sequence[Row], style: Style) -> Iterator[str]:
    parts: dict[int, list[tuple[str, bool]]] = {}
    for old, new in side_by_side(rows):
        if old and new and old is not new:
            parts[id(old)], parts[id(new)] = changed_words(old.text, new.text)
    for row in rows:
        pieces = [(row.sign, False), *parts.get(id(row), [(row.text, False)])]
        if row.sign == " ":
            yield f" {row.text}"
        else:
            yield "".join(style(text, f"{row.sign}word" if differs else row.sign) for text, differs in pieces)
