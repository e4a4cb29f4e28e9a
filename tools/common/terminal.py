"""Shows diagnostics as MLIR does: the place, the message, the source line and a caret."""

from __future__ import annotations

import os
import re
from typing import TextIO

import click

from pyopt.diagnostics import Diagnostic, Location, Position, Source

CLEAR_LINE = "\r\x1b[K"
_COLOURS = {"error": "red", "warning": "magenta", "remark": "blue", "note": "cyan"}
_LONGEST_LINE = 240
_LONGEST_MESSAGE = 4000
# Control characters could drive the terminal, and bytes that are not UTF-8 could stop whoever reads our output.
_UNPRINTABLE = "[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]"


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


class Reporter:
    def __init__(self, stream: TextIO, program: str) -> None:
        self.stream = stream
        self.program = program
        self.sources: dict[str, Source] = {}
        """By name. A `loc(...)` that names one of them gets its source line too."""
        self.shown: list[Diagnostic] = []
        self._is_coloured = wants_colour(stream)

    def show(self, diagnostic: Diagnostic) -> None:
        self.shown.append(diagnostic)
        previous = None
        for each in (diagnostic, *diagnostic.notes):
            place = each.location.place()
            self._headline(str(place or self._nowhere(each.location)), each)
            if place != previous:
                self._excerpt(each.location)
            previous = place
        self.stream.flush()

    def _nowhere(self, location: Location) -> str:
        """An op can have an unknown location; a fault in the request has none at all."""
        return self.program if type(location) is Location else "<unknown>:0"

    def _headline(self, place: str, diagnostic: Diagnostic) -> None:
        message = diagnostic.message
        if len(message) > _LONGEST_MESSAGE:
            message = f"{message[: _LONGEST_MESSAGE // 2]} ... {message[-_LONGEST_MESSAGE // 4 :]}"
        severity = self._styled(f"{diagnostic.severity}:", _COLOURS[diagnostic.severity])
        self.stream.write(f"{self._styled(f'{place}:')} {severity} {self._styled(message)}\n")

    def _excerpt(self, location: Location) -> None:
        place = location.place()
        if place is None:
            return
        source = location.source if isinstance(location, Position) else self.sources.get(place.file)
        line = source.line(place.line) if source else None
        if not line:
            return
        column = max(place.column - 1, 0)
        if not line.isascii():
            column = len(line.encode(errors="surrogateescape")[:column].decode(errors="surrogateescape"))
        before, after = _shortened(line[:column], line[column:])
        caret = " " * len(before.expandtabs()) + self._styled("^", "green")
        self.stream.write(f"{printable(before + after).expandtabs()}\n{caret}\n")

    def _styled(self, text: str, colour: str | None = None) -> str:
        return click.style(printable(text), fg=colour, bold=True) if self._is_coloured else printable(text)


def _shortened(before: str, after: str) -> tuple[str, str]:
    """The two sides of the caret, cut so that together they fit."""
    room_before = max(_LONGEST_LINE // 2, _LONGEST_LINE - len(after))
    room_after = max(_LONGEST_LINE // 2, _LONGEST_LINE - len(before))
    return (
        before if len(before) <= room_before else f"...{before[-room_before:]}",
        after if len(after) <= room_after else f"{after[:room_after]}...",
    )


def printable(text: str) -> str:
    return re.sub(_UNPRINTABLE, "\ufffd", text)
