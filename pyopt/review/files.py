"""Compares two files, chunk by chunk."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from pyopt.decl.verify import InvalidOp, verify
from pyopt.diagnostics import Diagnostic, Error, Source
from pyopt.ir import Operation
from pyopt.loader import Catalog
from pyopt.review.diff import Difference, Row, plain_rows
from pyopt.review.listing import Listing
from pyopt.review.sequences import pair_up
from pyopt.text.chunks import SPLIT_MARKER, split_source
from pyopt.text.parser import parse_module

_DEFINED_SYMBOL = re.compile(r"^[ \t]*[\w.]*(?:func|global)[ a-z]* (@[\w$.]+)", re.MULTILINE)


class _Chunk:
    def __init__(self, source: Source, start: int, end: int) -> None:
        self.source, self.start, self.end = source, start, end
        self.text = source.text[start:end]
        self.symbols = tuple(_DEFINED_SYMBOL.findall(self.text))
        self.is_valid = True

    def lines(self) -> list[str]:
        return self.text.strip("\n").split("\n")


class FileComparison:
    def __init__(self, catalog: Catalog, warn: Callable[[Diagnostic], None]) -> None:
        self.catalog = catalog
        self.warn = warn

    def rows(self, old: Source | None, new: Source | None) -> Iterator[Row]:
        """None stands for a file that does not exist."""
        before, after = (
            [] if source is None else [_Chunk(source, *span) for span in split_source(source, SPLIT_MARKER)]
            for source in (old, new)
        )
        for a, b in pair_up([chunk.symbols for chunk in before], [chunk.symbols for chunk in after]):
            if a and b:
                yield Row(" ", SPLIT_MARKER)
            elif a or b:
                yield Row("-" if a else "+", SPLIT_MARKER)
            yield from self._chunk_rows(None if a is None else before[a], None if b is None else after[b])

    def _chunk_rows(self, old: _Chunk | None, new: _Chunk | None) -> Iterator[Row]:
        chunks = [chunk for chunk in (old, new) if chunk is not None]
        is_same = old is not None and new is not None and old.lines() == new.lines()
        roots = [root for chunk in chunks if (root := self._parse(chunk, quietly=is_same))]
        if len(roots) < len(chunks):
            yield from plain_rows(old.lines() if old else [], new.lines() if new else [])
            return
        listings = [Listing(root, generic=not all(chunk.is_valid for chunk in chunks)) for root in roots]
        if old and new:
            yield from Difference(*listings).rows
        else:
            (listing,) = listings
            yield from (Row("-" if old else "+", line.spell(listing.names.__getitem__)) for line in listing.lines)

    def _parse(self, chunk: _Chunk, *, quietly: bool) -> Operation | None:
        root = None
        try:
            root = parse_module(chunk.source, self.catalog, start=chunk.start, end=chunk.end, allow_unregistered=True)
            verify(root)
        except Error as fault:
            chunk.is_valid = False
            if not quietly:
                cause = fault.diagnostics[0]
                is_parsed = isinstance(fault, InvalidOp)
                what = (
                    "is not valid, so it shows in generic form"
                    if is_parsed
                    else "cannot be read, so lines are compared"
                )
                self.warn(Diagnostic("warning", f"this IR {what}: {cause.message}", cause.location))
        return root
