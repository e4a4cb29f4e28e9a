"""Turns text as people save and paste it into text that the parser reads. Line numbers do not move."""

from __future__ import annotations

import io
import json
import re

from pyopt.diagnostics import Position, Source, error_at

_BYTECODE_MAGIC = b"ML\xefR"
_ODD_SPACES = "\u00a0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff\udca0"
"""The last is the no-break space of a file in Latin-1 or Windows-1252."""


def decode_source(name: str, content: bytes) -> Source:
    """Bytes that are not UTF-8 become surrogate escapes, which are harmless in comments and strings."""
    if content.startswith(_BYTECODE_MAGIC):
        advice = "convert it to text first, with `mlir-opt FILE -o FILE.mlir`"
        raise error_at(Position(Source(name, ""), 0), f"this is MLIR bytecode; {advice}")
    encoding = json.detect_encoding(content)
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    return _unpasted(name, io.TextIOWrapper(io.BytesIO(content), encoding, errors).read())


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
