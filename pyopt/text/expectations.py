"""Compares diagnostics with the `expected-error {{...}}` comments of `--verify-diagnostics`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from pyopt.diagnostics import Diagnostic, Position, Source, error_at
from pyopt.text.chunks import Chunk

_EXPECTATION = re.compile(
    r"expected-(error|warning|remark|note)(-re)? *+(?:@([+-]\d{1,9}|above|below|unknown))? *+\{\{(.*)\}\}[ \t]*$",
    re.MULTILINE,
)


class Expectation(NamedTuple):
    severity: str
    text: str
    pattern: re.Pattern[str]
    comment: Position


def unmet_expectations(
    source: Source, chunk: Chunk, produced: Iterable[Diagnostic], *, only_expected: bool = False
) -> list[Diagnostic]:
    """An error for each diagnostic that no comment expects, and for each comment that no diagnostic meets."""
    awaited = _expectations_by_line(source, chunk)
    unmet = {each.comment.offset: each for group in awaited.values() for each in group}
    errors = []
    for diagnostic in (each for leading in produced for each in (leading, *leading.notes)):
        place = diagnostic.location.place()
        is_elsewhere = place is not None and place.file != source.name
        candidates = [] if is_elsewhere else awaited.get(None if place is None else place.line, [])
        if met := [expectation for expectation in candidates if _meets(diagnostic, expectation)]:
            # One comment may meet many diagnostics, but like comments take turns.
            turn = next((each for each in met if each.comment.offset in unmet), met[0])
            unmet.pop(turn.comment.offset, None)
        elif not only_expected:
            message = f"unexpected {diagnostic.severity}: {diagnostic.message}"
            errors.append(Diagnostic("error", message, diagnostic.location))
    left = [unmet[offset] for offset in sorted(unmet)]
    return errors + [
        Diagnostic("error", f'expected {each.severity} "{each.text}" was not produced', each.comment) for each in left
    ]


def _meets(diagnostic: Diagnostic, expectation: Expectation) -> bool:
    return diagnostic.severity == expectation.severity and bool(expectation.pattern.search(diagnostic.message))


def _expectations_by_line(source: Source, chunk: Chunk) -> dict[int | None, list[Expectation]]:
    comments = {source.place(found.start()).line: found for found in _EXPECTATION.finditer(source.text, *chunk)}
    by_line: dict[int | None, list[Expectation]] = {}
    for line, found in comments.items():
        severity, is_regex, where, text = found.groups()
        comment = Position(source, found.start())
        if where in ("above", "below"):
            while line in comments:
                line += 1 if where == "below" else -1
        elif where not in (None, "unknown"):
            line += int(where)
        pattern = _mixed_pattern(text, comment) if is_regex else re.compile(re.escape(text))
        by_line.setdefault(None if where == "unknown" else line, []).append(
            Expectation(severity, text, pattern, comment)
        )
    return by_line


def _mixed_pattern(text: str, comment: Position) -> re.Pattern[str]:
    """Inner `{{...}}` are regular expressions, and the rest is literal."""
    parts = re.split(r"\{\{(.*?\}*)\}\}", text)
    if any("{{" in literal for literal in parts[::2]):
        raise error_at(comment, "found the start of a regular expression, '{{', with no end, '}}'")
    try:
        pieces = [f"(?:{_from_posix(part)})" if n % 2 else re.escape(part) for n, part in enumerate(parts)]
        return re.compile("".join(pieces), re.DOTALL)
    except (re.error, OverflowError, RecursionError) as fault:
        raise error_at(comment, f"invalid regular expression: {fault}") from None


_POSIX_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\s",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}
_WORD_EDGES = {"[[:<:]]": r"\b(?=\w)", "[[:>:]]": r"\b(?<=\w)"}
_NAMED_MEMBER = r"\[:(\w+):\]|\[[.=](.)[.=]\]"
_BRACKETS = rf"\\.|\[\[:[<>]:\]\]|\[\^?\]?(?:{_NAMED_MEMBER}|\\\](?=[^[]*\])|\\[^]]|[^]])*+\]"


def _from_posix(pattern: str) -> str:
    """LLVM's regular expressions differ from Python's in what stands between brackets."""

    def member(found: re.Match[str]) -> str:
        if found[1] is None:
            return re.escape(found[2] or found[0])
        if found[1] not in _POSIX_CLASSES:
            raise re.error(f"there is no class {found[0]}")
        return _POSIX_CLASSES[found[1]]

    def brackets(found: re.Match[str]) -> str:
        if found[0].startswith("\\") or found[0] in _WORD_EDGES:
            return _WORD_EDGES.get(found[0], found[0])
        return "[" + re.sub(rf"{_NAMED_MEMBER}|(?<!\\)(?:[\[&|~]|\\$)", member, found[0][1:-1]) + "]"

    return re.sub(_BRACKETS, brackets, pattern)
