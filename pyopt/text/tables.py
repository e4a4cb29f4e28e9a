"""An LALR table as plain data. It holds nothing of Lark's, and is good for any version of it."""

from __future__ import annotations

from typing import NamedTuple

END = "$END"


class Table(NamedTuple):
    """In a row, a literal is keyed by its text, another terminal by `$NAME`, and a rule by ` name`."""

    rules: list[tuple[str, str, int, tuple[int, ...], str | None]]
    """Each has: its name, its alias, its length, where its non-literal parts are, and its first literal."""
    rows: list[tuple[tuple[str, ...], tuple[int, ...]]]
    """For each state, its symbols and their actions: a state to shift to, or `~rule` to reduce."""
    starts: dict[str, tuple[int, int]]
    """The first and the last state of each start rule."""
