"""Turns text as people save and paste it into text that the parser reads. Line numbers do not move."""

from __future__ import annotations

import codecs
import re

from pyopt.diagnostics import Position, Source, error_at

_BYTECODE_MAGIC = b"ML\xefR"
_MARKED_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",  # It starts with the mark of UTF-16, so it comes first.
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_ODD_SPACES = "\u00a0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff\udca0"
"""The last is the no-break space of a file in Latin-1 or Windows-1252."""


def decode_source(name: str, content: bytes | memoryview) -> Source:
    """Bytes that are not UTF-8 become surrogate escapes, which are harmless in comments and strings."""
    head = bytes(content[:4])
    if head == _BYTECODE_MAGIC:
        advice = "convert it to text first, with `mlir-opt FILE -o FILE.mlir`"
        raise error_at(Position(Source(name, ""), 0), f"this is MLIR bytecode; {advice}")
    encoding = _wide_encoding(head)
    text = str(content, encoding, "replace") if encoding else str(content, "utf-8", "surrogateescape")
    return clean_source(name, text)


def _wide_encoding(head: bytes) -> str | None:
    for mark, encoding in _MARKED_ENCODINGS.items():
        if head.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in that every other byte of ASCII text is zero.
    zeros = "".join("x" if byte else "0" for byte in head)
    return {"x0x0": "utf-16-le", "0x0x": "utf-16-be"}.get(zeros)


def clean_source(name: str, text: str) -> Source:
    """Drop a byte order mark, carriage returns and Markdown fences, and make odd spaces plain."""
    text = text.removeprefix("\ufeff")
    if "\r" in text:
        text = text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
    if not text.isascii() and any(space in text for space in _ODD_SPACES):
        text = re.sub(rf'("(?:[^"\\\n]++|\\.)*+"?|//.*)|[{_ODD_SPACES}]', lambda found: found[1] or " ", text)
    if "`" in text:
        text = re.sub(r"(?m)^[ \t]*+```.*", "", text)
    return Source(name, text)
