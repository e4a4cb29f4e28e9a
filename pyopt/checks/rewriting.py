"""Puts fresh CHECK lines into the text of a test, in place of the old ones."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pyopt.checks.patterns import FUNCTION_HEAD, Check, function_name, sections_of
from pyopt.diagnostics import Position, error_at
from pyopt.text.chunks import SPLIT_MARKER

_RELATIVE_EXPECTATION = re.compile(r"(expected-[a-z-]+ ?@)([-+]\d{1,9})")
_SUFFIXES = r"(?:-(?:NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\d+))?(?:\{LITERAL\})?"


class CheckedRun(NamedTuple):
    """What one RUN line feeds to FileCheck."""

    output: str
    prefixes: list[str]
    split_marker: str | None
    position: Position
    allows_unused_prefixes: bool


class _Block(NamedTuple):
    above_line: int
    function: str | None
    checks: tuple[Check, ...]


def with_fresh_checks(text: str, runs: Sequence[CheckedRun]) -> str:
    """Each block goes above its function, under the first prefix whose runs all agree on it."""
    prefixes = list(dict.fromkeys(prefix for run in runs for prefix in run.prefixes))
    stale = re.compile(rf"[ \t]*//+[ \t]*(?:{'|'.join(map(re.escape, prefixes))}){_SUFFIXES}:.*")
    lines = {n: _without_check(line, stale) for n, line in enumerate(text.split("\n")) if not stale.fullmatch(line)}

    groups: list[dict[int, list[_Block]]] = []
    for run in runs:
        groups.append({})
        for block in _blocks(run, lines, prefixes):
            groups[-1].setdefault(block.above_line, []).append(block)
    inserted: dict[int, list[str]] = {}
    unused = dict.fromkeys(prefix for run in runs if not run.allows_unused_prefixes for prefix in run.prefixes)
    for number in sorted({number for group in groups for number in group}):
        # What stands before a function and the function itself are shared or not, each on its own.
        inserted[number] = []
        for part in range(2):
            wanted = [_part(group.get(number, []), part) for group in groups]
            for prefix, blocks in _assign_prefixes(runs, wanted).items():
                inserted[number] += (line for block in blocks for line in _format(prefix, block, lines[number]))
                if any(block.checks for block in blocks):
                    unused.pop(prefix, None)
    fresh = _assemble(lines, inserted)
    if unused and not fresh.endswith("\n"):
        fresh += "\n"
    return fresh + "".join(f"// {prefix}-NOT: (FileCheck wants a line for each prefix)\n" for prefix in unused)


def _part(blocks: list[_Block], part: int) -> list[_Block]:
    leading = next((at for at, block in enumerate(blocks) if block.function is not None), len(blocks))
    return blocks[leading:] if part else blocks[:leading]


def _without_check(line: str, stale: re.Pattern[str]) -> str:
    """A CHECK may also follow code on its line."""
    code = re.match(r'(?:[^"/]|"(?:[^"\\]|\\.)*"|/(?!/))*+', line)
    assert code is not None
    return code[0].rstrip() if stale.fullmatch(line, code.end()) else line


def _assign_prefixes(runs: Sequence[CheckedRun], wanted: Sequence[list[_Block]]) -> dict[str, list[_Block]]:
    chosen: dict[str, list[_Block]] = {}
    served: set[int] = set()
    for number, run in enumerate(runs):
        if number in served or not wanted[number]:
            continue
        for prefix in run.prefixes:
            readers = {other for other, each in enumerate(runs) if prefix in each.prefixes}
            if not readers & served and all(wanted[other] == wanted[number] for other in readers):
                chosen[prefix] = wanted[number]
                served |= readers
                break
        else:
            subject = next((f" for @{block.function}" for block in wanted[number] if block.function), "")
            problem = f"this RUN line prints something else{subject} than another with the same prefix"
            raise error_at(run.position, f"{problem}; give it a --check-prefix of its own")
    return chosen


def _blocks(run: CheckedRun, lines: Mapping[int, str], prefixes: Sequence[str]) -> Iterator[_Block]:
    """In the order of the output, which is the order in which FileCheck wants them."""
    chunks: list[list[int]] = [[]]
    for number, line in lines.items():
        if run.split_marker and run.split_marker in line and "RUN:" not in line:
            chunks.append([])
        chunks[-1].append(number)
    outputs = re.split(rf"(?m)^{SPLIT_MARKER}\n", run.output) if run.split_marker else [run.output]
    for position, output in enumerate(outputs):
        chunk = chunks[min(position, len(chunks) - 1)]
        heads: dict[str, list[int]] = {}
        for number in reversed(chunk):
            if head := FUNCTION_HEAD.match(lines[number]):
                heads.setdefault(function_name(head), []).append(number)
        sections = sections_of(output, prefixes)
        homes = [found.pop() if (found := heads.get(section.function or "")) else None for section in sections]
        code = (number for number in chunk if lines[number].strip() and not lines[number].lstrip().startswith("//"))
        reached, upcoming = -1, None
        for at in reversed(range(len(homes))):  # what has no home of its own goes with the next that has
            homes[at] = upcoming = homes[at] if homes[at] is not None else upcoming
        for section, home in zip(sections, homes, strict=True):
            reached = max(reached, home if home is not None else reached if reached >= 0 else next(code, chunk[-1]))
            yield _Block(reached, section.function, section.checks)


def _format(prefix: str, block: _Block, line_below: str) -> Iterator[str]:
    margin = line_below[: len(line_below) - len(line_below.lstrip())]
    width = len(f"{prefix}-LABEL:")
    return (f"{margin}// {f'{prefix}{suffix}:':<{width}} {pattern}".rstrip() for suffix, pattern in block.checks)


def _assemble(lines: Mapping[int, str], inserted: Mapping[int, list[str]]) -> str:
    """An expectation stays next to the line below it, and one that counts lines is kept on its target."""
    result: list[tuple[int | None, str]] = []
    for number, line in lines.items():
        at = len(result)
        while number in inserted and at and re.match(r"\s*//.*expected-\S+ ?@(?:\+|below)", result[at - 1][1]):
            at -= 1
        result[at:at] = [(None, check) for check in inserted.get(number, ())]
        result.append((number, line))
    moved_to = {old: new for new, (old, _) in enumerate(result) if old is not None}

    def retargeted(old: int, line: str) -> str:
        def offset(found: re.Match[str]) -> str:
            target = moved_to.get(old + int(found[2]))
            return found[0] if target is None else f"{found[1]}{target - moved_to[old]:+}"

        return _RELATIVE_EXPECTATION.sub(offset, line)

    return "\n".join(line if old is None else retargeted(old, line) for old, line in result)
