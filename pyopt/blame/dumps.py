"""Reads what `--mlir-print-ir-after-all` and its kin print, one dump at a time, out of whatever stands around it."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pyopt.diagnostics import NOWHERE, error_at
from pyopt.text.source import clean_source, open_text

_BANNER = re.compile(r"// (?:-----//|\*\*\*) IR Dump (Before|After) (.*?) (?://-----|\*\*\*)")
_TITLE = re.compile(
    r"""(?P<title>.*?) (?P<failed>[ ]Failed)?
    (?: [ ]\((?P<old_flag>[\w.-]*)\) | :[ ](?P<flag>[\w.-]+)(?:\{(?P<options>.*)\})? )?
    (?P<scope>[ ]\('[^']*'[ ]operation(?::[ ]@(?P<symbol>.*))?\))?""",
    re.VERBOSE,
)
_ALIAS = re.compile(r"[#!][\w$.-]+ = ")
_OP = re.compile(r'module\b|"?[a-z]\w*\.[\w.]+(?:"\(| )')
_OPENS_REGION = re.compile(r"\{\s*(?://.*)?$")
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_LONGEST_BANNER = 100_000


class Excerpt(NamedTuple):
    """Lines of IR, without their line breaks, and where they stand."""

    file: str
    first_line: int
    lines: tuple[str, ...]


class Banner(NamedTuple):
    is_after: bool
    flag: str
    """The pass's title, if the banner gives no flag."""
    options: str | None
    has_failed: bool
    is_module_scope: bool
    symbol: str | None
    """Of the op that the pass ran on, where the whole module is dumped."""


class Dump(NamedTuple):
    banner: Banner
    ir: Excerpt
    flaw: str = ""
    """Why the IR is not whole."""


def read_stream(name: str, stream: io.BufferedReader, on_other: Callable[[str], None] | None = None) -> Iterator[Dump]:
    """`on_other` gets each line that belongs to no dump."""
    body: _Body | None = None
    for number, line in enumerate(open_text(stream, stream.peek(4)), 1):
        line = line.rstrip("\n")
        if "\u00a0" in line:  # as pasted from a web page
            line = clean_source(name, line).text if '"' in line else line.replace("\u00a0", " ")
        if found := len(line) < _LONGEST_BANNER and "IR Dump " in line and _BANNER.search(line):
            if body is not None:
                yield body.dump("another starts inside it; if threads mixed them, dump with --mlir-disable-threading")
            body = _Body(_banner(found[1], found[2]), name, number + 1, line[: found.start()])
        elif body is None or not body.takes(line):
            if body is not None:
                yield body.dump("the compiler printed no IR there")
                body = None
            if on_other is not None:
                on_other(line)
    if body is not None:
        yield body.dump("it is cut short")


def _banner(when: str, title: str) -> Banner:
    found = _TITLE.fullmatch(title)
    assert found is not None
    flag = found["flag"] or found["old_flag"] or re.sub(r"[^\w.:-]+", "-", found["title"], flags=re.ASCII)
    return Banner(when == "After", flag, found["options"], bool(found["failed"]), bool(found["scope"]), found["symbol"])


def _goes_on(line: str) -> bool:
    """Whether an op does after its first line. An attribute of an unknown dialect keeps its line breaks."""
    code = _STRING.sub("", line)
    return code.count("{") > code.count("}") or _OPENS_REGION.search(line) is not None


class _Body:
    """Printed IR is aliases, one op, more aliases, and resources. Only its own last line closes an op at the margin."""

    def __init__(self, banner: Banner, file: str, first_line: int, margin: str) -> None:
        self.banner, self.file, self.first_line = banner, file, first_line
        # What a log or a quotation puts before each line, such as the time.
        self.margin = re.compile(re.sub(r"\d", r"\\d", re.escape(margin.rstrip(" "))) + " " * margin.endswith(" "))
        self.indentation = len(margin) - len(margin.rstrip(" ")) - margin.endswith(" ")
        self.has_margin = bool(margin)
        self.lines: list[str] = []
        self.awaited = "op"

    def takes(self, line: str) -> bool:
        if self.has_margin and (found := self.margin.match(line + " ")):
            line = line[found.end() + self.indentation :]
        if self.awaited == "end of op":
            if line.startswith("}") and not _OPENS_REGION.search(line):
                self.awaited = "aliases"
        elif self.awaited == "end of resources":
            if line.startswith("#-}"):
                self.awaited = "nothing"
        elif not line.strip() or (self.awaited == "op" and line.startswith("//")):
            self.awaited = "resources" if self.awaited == "aliases" else self.awaited
        elif self.awaited == "op" and _OP.match(line):
            self.awaited = "end of op" if _goes_on(line) else "aliases"
        elif self.awaited in ("aliases", "resources") and line.startswith("{-#"):
            self.awaited = "end of resources"
        elif not (self.awaited in ("op", "aliases") and _ALIAS.match(line)):
            return False
        self.lines.append(line)
        return True

    def dump(self, flaw_if_open: str) -> Dump:
        is_whole = self.awaited in ("aliases", "resources", "nothing")
        excerpt = Excerpt(self.file, self.first_line, tuple(self.lines))
        return Dump(self.banner, excerpt, "" if is_whole else f"its dump is not whole: {flaw_if_open}")


def read_path(path: str) -> Iterator[Dump]:
    """A file of dumps, or the folder of `--mlir-print-ir-tree-dir`."""
    try:
        for file in _files_in_order(path) if os.path.isdir(path) else [path]:
            with open(file, "rb") as stream:
                yield from read_stream(file, stream)
    except OSError as fault:
        raise error_at(NOWHERE, f"cannot read '{fault.filename or path}': {fault.strerror}") from None


def _files_in_order(tree: str) -> list[str]:
    """A file's name starts with a number for each folder above it: how many dumps that folder's op has had so far."""
    found = []
    for folder, _, names in os.walk(tree):
        for name in names:
            if numbers := re.fullmatch(r"((?:\d+_)+).*\.mlir", name):
                counts = [int(count) for count in numbers[1].split("_")[:-1]]
                nest = os.path.abspath(folder).split(os.sep)[-len(counts) :]
                found.append((list(zip(nest, counts, strict=False)), os.path.join(folder, name)))
    return [path for _, path in sorted(found)]
