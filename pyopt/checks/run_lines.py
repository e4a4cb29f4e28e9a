"""Reads the RUN lines of a lit test, without a shell."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pyopt.diagnostics import Position, Source, error_at

_DIRECTIVE = re.compile(r"(RUN|DEFINE|REDEFINE):(.*)|END\.[ \t]*$", re.MULTILINE)
_WORD_OR_OPERATOR = re.compile(
    r"""\s*+(?:(\d?>&\d|\d?>>?|&&|\|\||[|<;&])|((?:[^\s|<>;&'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")++)|(\S))"""
)
_PREFIX_FLAG = re.compile(r"--?check-prefix(?:es)?(?:=(.*))?")


class Invocation(NamedTuple):
    """One command of a pipe."""

    words: list[str]
    redirections: dict[str, str]
    """By operator: `<`, `>`, `2>` and so on."""

    @property
    def program(self) -> str:
        return os.path.basename(self.words[0]).lower() if self.words else ""

    def check_prefixes(self) -> list[str]:
        """For FileCheck."""
        prefixes: list[str] = []
        for word, following in zip(self.words, [*self.words[1:], ""], strict=True):
            if found := _PREFIX_FLAG.fullmatch(word):
                prefixes += filter(None, (following if found[1] is None else found[1]).split(","))
        return prefixes or ["CHECK"]


class RunLine(NamedTuple):
    pipe: list[Invocation]
    position: Position


def substitutions(test: str, scratch: str) -> dict[str, str]:
    """What lit puts for `%s` and its kin, if the test's temporary files are in the folder `scratch`."""
    folder, name = os.path.split(test)
    meanings = {"%%": "%", "%basename_t": name, "%{pathsep}": os.pathsep, "%{fs-sep}": os.sep}
    meanings |= {"%{s:basename}": name, "%{s:stem}": os.path.splitext(name)[0], "%{t:stem}": name}
    paths = {"s": test, "S": folder, "p": folder, "t": os.path.join(scratch, "t"), "T": scratch}
    for letter, path in paths.items():
        # Each spelling names the same file, which is all that matters here.
        meanings |= dict.fromkeys((f"%{letter}", f"%/{letter}", f"%{{{letter}:real}}", f"%{{/{letter}:real}}"), path)
    return meanings


def read_run_lines(source: Source, paths: Mapping[str, str]) -> Iterator[RunLine]:
    """`paths` are the `substitutions`. Commands joined by `&&` or `;` count as separate lines."""
    defined: dict[str, str] = {}
    kind, text, start = "", "", 0
    for found in _DIRECTIVE.finditer(source.text):
        if found[1] is None:
            break
        if not text:
            kind, start = found[1], found.start()
        text += found[2].strip()
        if text.endswith("\\"):
            text = f"{text[:-1]} "
            continue
        if kind == "RUN":
            for name, meaning in reversed(defined.items()):
                text = text.replace(name, meaning)
            yield from _pipes(text, paths, Position(source, start))
        else:
            name, _, meaning = text.partition("=")
            defined[name.strip()] = meaning.strip()
        text = ""
    if text:
        raise error_at(Position(source, start), f"this {kind} line ends with '\\', but none continues it")


def _pipes(text: str, paths: Mapping[str, str], position: Position) -> Iterator[RunLine]:
    pipe, awaiting = [Invocation([], {})], ""
    for operator, word, stray in _WORD_OR_OPERATOR.findall(text):
        if stray:
            raise error_at(position, f"this RUN line has an unmatched {stray}")
        if word:
            # Paths go in after the line has been cut into words, so that no character of theirs is syntax.
            word = re.sub("|".join(map(re.escape, paths)), lambda found: paths[found[0]], shlex.split(word)[0])
            if awaiting:
                pipe[-1].redirections[awaiting], awaiting = word, ""
            else:
                pipe[-1].words.append(word)
        elif operator == "|":
            pipe.append(Invocation([], {}))
        elif operator in ("&&", ";"):
            yield RunLine(pipe, position)
            pipe = [Invocation([], {})]
        elif "&" in operator or "|" in operator:
            pipe[-1].redirections[operator] = ""
        else:
            awaiting = operator
    yield RunLine(pipe, position)
