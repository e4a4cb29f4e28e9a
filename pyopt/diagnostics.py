"""Places in the input, messages about them, and the exceptions that carry those messages."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "remark", "note"]


class Source:
    """The text of one input file."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self._line_starts: list[int] = []

    @property
    def line_starts(self) -> list[int]:
        if not self._line_starts:
            starts, at = [0], 0
            while at := self.text.find("\n", at) + 1:
                starts.append(at)
            self._line_starts = starts
        return self._line_starts

    def place(self, offset: int) -> Place:
        line = bisect_right(self.line_starts, offset)
        before = self.text[self.line_starts[line - 1] : offset]
        width = len(before) if before.isascii() else len(before.encode(errors="replace"))
        return Place(self.name, line, width + 1)

    def line(self, number: int) -> str | None:
        """The text of a line, counted from 1, without its line break."""
        starts = self.line_starts
        if not 1 <= number <= len(starts):
            return None
        end = starts[number] if number < len(starts) else len(self.text)
        return self.text[starts[number - 1] : end].rstrip("\r\n")


class Place(NamedTuple):
    """Lines and columns count from 1. Columns count bytes, as in MLIR."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Location:
    """Where an op came from. This base class knows nothing about it."""

    __slots__ = ()

    def place(self) -> Place | None:
        return None


class Position(Location):
    """An offset into a source. Line and column are worked out only when someone asks."""

    __slots__ = ("offset", "source")

    def __init__(self, source: Source, offset: int) -> None:
        self.source = source
        self.offset = offset

    def place(self) -> Place:
        return self.source.place(self.offset)


NOWHERE = Location()


class Diagnostic:
    """An error, warning, remark or note about a place in the input."""

    def __init__(
        self,
        severity: Severity,
        message: str,
        location: Location = NOWHERE,
        notes: Iterable[Diagnostic] = (),
    ) -> None:
        self.severity = severity
        self.message = message
        self.location = location
        self.notes = tuple(notes)

    @property
    def file(self) -> str | None:
        """None, like `line` and `column`, if the place is unknown."""
        return None if (place := self.location.place()) is None else place.file

    @property
    def line(self) -> int | None:
        return None if (place := self.location.place()) is None else place.line

    @property
    def column(self) -> int | None:
        return None if (place := self.location.place()) is None else place.column

    def __str__(self) -> str:
        return f"{self.location.place() or '<unknown>:0'}: {self.severity}: {self.message}"

    def __repr__(self) -> str:
        return f"<Diagnostic {self}>"


class RequestedRemark(Diagnostic):
    """One that the input itself asks for, and so is shown without `--remarks`."""


class Error(Exception):
    """Something is wrong with the input or the request. `diagnostics` says what, and where."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = list(diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


def error_at(location: Location, message: str, *notes: Diagnostic) -> Error:
    return Error(Diagnostic("error", message, location, notes))


class UsageError(Exception):
    """A flag, pipeline or option is wrong, whatever the input."""


class Invalid(Exception):
    """An op, type or attribute breaks one of its rules. Whoever catches this knows the location."""


class Decline(Exception):
    """A rewrite does not apply, for the reason given. Raise it before the first edit to existing IR."""


class DeclarationError(TypeError):
    """A mistake in the class that declares an op, an attribute or a pass; `member` names the line at fault."""

    def __init__(self, message: str, member: str = "") -> None:
        super().__init__(message)
        self.member = member
