"""The locations that can be written as `loc(...)`."""

from __future__ import annotations

from typing import ClassVar

from pyopt.diagnostics import Location, Place
from pyopt.ir.base import Attribute, Formatter, quote


class LocationAttr(Attribute, Location):
    alias_prefix: ClassVar[str] = "loc"

    def format(self, show: Formatter) -> str:
        return f"loc({self.format_inside(show)})"

    def format_inside(self, show: Formatter) -> str:
        raise NotImplementedError


def _nested(location: LocationAttr, show: Formatter) -> str:
    text = show(location)
    return text if text.startswith("#") else text[len("loc(") : -1]


class UnknownLocation(LocationAttr):
    def format_inside(self, show: Formatter) -> str:
        return "unknown"


class FileLocation(LocationAttr):
    file: str
    line: int
    column: int = 0
    end: tuple[int | None, int] | None = None
    """The last line, unless it is the first, and the last column of a range."""

    def place(self) -> Place:
        return Place(self.file, self.line, self.column)

    def format_inside(self, show: Formatter) -> str:
        start = f"{quote(self.file)}:{self.line}:{self.column}"
        return start if self.end is None else f"{start} to {self.end[0] or ''}:{self.end[1]}"


class NamedLocation(LocationAttr):
    name: str
    inner: LocationAttr = UnknownLocation()

    def place(self) -> Place | None:
        return self.inner.place()

    def format_inside(self, show: Formatter) -> str:
        inner = "" if self.inner is UnknownLocation() else f"({_nested(self.inner, show)})"
        return quote(self.name) + inner


class CallSiteLocation(LocationAttr):
    callee: LocationAttr
    caller: LocationAttr

    def place(self) -> Place | None:
        return self.callee.place() or self.caller.place()

    def format_inside(self, show: Formatter) -> str:
        return f"callsite({_nested(self.callee, show)} at {_nested(self.caller, show)})"


class FusedLocation(LocationAttr):
    parts: tuple[LocationAttr, ...]
    metadata: Attribute | None = None

    def place(self) -> Place | None:
        return next(filter(None, (part.place() for part in self.parts)), None)

    def format_inside(self, show: Formatter) -> str:
        metadata = "" if self.metadata is None else f"<{show(self.metadata)}>"
        return f"fused{metadata}[{', '.join(_nested(part, show) for part in self.parts)}]"


def as_attribute(location: Location) -> LocationAttr:
    if isinstance(location, LocationAttr):
        return location
    place = location.place()
    return UnknownLocation() if place is None else FileLocation(*place)
