"""Cuts a source into the chunks of `--split-input-file`."""

from __future__ import annotations

import re
from typing import NamedTuple

from pyopt.diagnostics import Diagnostic, Position, Source

SPLIT_MARKER = "// -----"


class Chunk(NamedTuple):
    """Offsets into the whole source, so that line numbers stay those of the file."""

    start: int
    end: int


def split_source(source: Source, marker: str | None = SPLIT_MARKER) -> list[Chunk]:
    """With no marker there is one chunk. After a marker that is a comment, the rest of its line is one too."""
    text, chunks, start = source.text, [], 0
    for found in re.finditer(re.escape(marker), text) if marker else ():
        is_first_dump_banner = found.start() == 0 and text.startswith("// IR Dump", found.end())
        if found.start() >= start and not is_first_dump_banner:
            chunks.append(Chunk(start, found.start()))
            start = _line_end(text, found.end()) if found[0].startswith("//") else found.end()
    return [*chunks, Chunk(start, len(text))]


def _line_end(text: str, offset: int) -> int:
    end = text.find("\n", offset)
    return len(text) if end < 0 else end


def near_misses(source: Source, marker: str) -> list[Diagnostic]:
    """A warning for each line that is the marker but for its last character or two."""
    stems = "|".join(re.escape(marker[:-cut]) for cut in (1, 2) if len(marker) > len("// ") + cut)
    return [
        Diagnostic("warning", f"near miss with file split marker '{marker}'", Position(source, found.start(1)))
        for found in (re.finditer(rf"(?m)^[ \t]*+({stems})[ \t]*$", source.text) if stems else ())
    ]
