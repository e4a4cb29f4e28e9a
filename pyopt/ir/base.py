"""What all types and attributes share: they are interned, and they know their text."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import ClassVar

from pyopt.interned import Interned


class Attribute(Interned):
    """A compile-time value. Equal attributes are the same object."""

    alias_prefix: ClassVar[str] = ""
    """If set, a printed file defines the attribute at its top, as `#prefix`, `#prefix1`, ..."""

    def format(self, show: Formatter) -> str:
        """The text of this attribute. `show` gives the text of those inside it."""
        raise NotImplementedError

    def format_short(self, show: Formatter) -> str:
        """The text inside an array, where a default type is left out."""
        return show(self)

    def __str__(self) -> str:
        return Formatter()(self)

    __repr__ = __str__


class Type(Attribute):
    """The type of a value. A type is also an attribute, so it needs no wrapper to be one."""


class Formatter:
    """Gives the text of attributes, each worked out once. The printer's subclass adds aliases."""

    def __init__(self) -> None:
        self.known: dict[Attribute, str] = {}

    def __call__(self, attribute: Attribute) -> str:
        text = self.known.get(attribute)
        if text is None:
            text = self.known[attribute] = self.spell(attribute)
        return text

    def spell(self, attribute: Attribute) -> str:
        return attribute.format(self)

    def all(self, attributes: Iterable[Attribute]) -> str:
        return ", ".join(map(self, attributes))


_BARE_NAME = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
_NEEDS_ESCAPE = re.compile(r"[^ !#-\[\]-~]")


def quote(text: str) -> str:
    """A string literal. Bytes that are not UTF-8 live in `text` as surrogate escapes."""

    def escape(found: re.Match[str]) -> str:
        if found[0] == "\\":
            return "\\\\"
        return "".join(f"\\{byte:02X}" for byte in found[0].encode(errors="surrogateescape"))

    return f'"{_NEEDS_ESCAPE.sub(escape, text)}"'


def bare_or_quoted(name: str) -> str:
    return name if _BARE_NAME.fullmatch(name) else quote(name)
