"""The `INPUTS` comments, with which a file sets the shapes and scalars that a function is run on."""

from __future__ import annotations

import re
from contextlib import suppress
from math import inf
from typing import NamedTuple

from pyopt.diagnostics import Position, Source

_INPUTS_LINE = re.compile(r'//[ \t]*INPUTS:[ \t]*@(?:"([^"\n]*)"|([\w$.\-]+(?:::@?[\w$.\-]+)*))(.*)')


class InputsLine(NamedTuple):
    """`// INPUTS: @name 37x64, 7`"""

    words: list[str]
    location: Position


def inputs_lines(source: Source, span: tuple[int, int] | None = None) -> dict[str, list[InputsLine]]:
    found: dict[str, list[InputsLine]] = {}
    for line in _INPUTS_LINE.finditer(source.text, *span or (0, len(source.text))):
        words = [word.strip() for word in line[3].partition("//")[0].split(",")]
        name = line[1] or line[2].replace("::@", "::")
        found.setdefault(name, []).append(InputsLine(words, Position(source, line.start())))
    return found


def lines_for(name: str, lines: dict[str, list[InputsLine]]) -> list[InputsLine]:
    """A line need not name the modules around its function."""
    return lines.get(name) or lines.get(name.rpartition("::")[2], [])


def read_number(word: str) -> int | float | None:
    if word in ("true", "false"):
        return int(word == "true")
    for read in (int, lambda text: int(text, 0), float):
        with suppress(ValueError):
            number = read(word)
            # Python reads 1e999 as an infinity. As an integer it is refused for what it is: too large.
            return 1 << 1024 if number in (inf, -inf) and "inf" not in word.lower() else number
    return None
