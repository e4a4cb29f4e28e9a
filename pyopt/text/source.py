"""Turns text as people save and paste it into text that the parser reads. Line numbers do not move."""

from __future__ import annotations

import io
import json
import re
from typing import IO, TextIO

from pyopt.diagnostics import Position, Source, error_at

_BYTECODE_MAGIC = b"ML\xefR"
_ODD_SPACES = "\u00a0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff\udca0"
"""The last is the no-break space of a file in Latin-1 or Windows-1252."""


def decode_source(name: str, content: bytes) -> Source:
    if is_bytecode(content):
        advice = "convert it to text first, with `mlir-opt FILE -o FILE.mlir`"
        raise error_at(Position(Source(name, ""), 0), f"this is MLIR bytecode; {advice}")
    return _unpasted(name, open_text(io.BytesIO(content), content).read())


def is_bytecode(head: bytes) -> bool:
    return head.startswith(_BYTECODE_MAGIC)


def open_text(stream: IO[bytes], head: bytes) -> TextIO:
    """`head` is how the stream starts. Bytes that are not UTF-8 become surrogate escapes, harmless in comments."""
    encoding = json.detect_encoding(head)
    return io.TextIOWrapper(stream, encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")


def clean_source(name: str, text: str) -> Source:
    """For text that a caller has decoded."""
    return _unpasted(name, io.StringIO(text.removeprefix("\ufeff"), newline=None).read())


def _unpasted(name: str, text: str) -> Source:
    """Drop Markdown fences, and make odd spaces plain."""
    if not text.isascii() and any(space in text for space in _ODD_SPACES):
        text = re.sub(rf'("(?:[^"\\\n]++|\\.)*+"?|//.*)|[{_ODD_SPACES}]', lambda found: found[1] or " ", text)
    if "`" in text:
        text = re.sub(r"(?m)^[ \t]*+```.*", "", text)
    return Source(name, text)
