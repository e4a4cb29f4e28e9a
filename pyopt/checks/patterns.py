"""Turns printed IR into CHECK lines that both LLVM's FileCheck and PyPI's filecheck read."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

FUNCTION_HEAD = re.compile(
    r"""^\s*+(?P<custom>(?:[\w.]+\.)?func\b[\w .]*?@(?P<bare>[\w$.-]+|"(?:[^"\\]|\\.)*")\s*\(?)"""
    r"""|^\s*+"[\w.]*\.func"\(\).*?(?P<generic>sym_name = (?P<quoted>"(?:[^"\\]|\\.)*"))"""
)
_ALIAS_DEFINITION = re.compile(r"(#[\w$.-]+) = ")
_STRUCTURE_ONLY = re.compile(
    r'\s*(?:(?:builtin\.)?module \{|"builtin.module"\(\) \(\{|\}(?:\) : \(\) -> \(\))?(?: loc\(.*)?|\^bb0:)?'
)
_NAME_OR_STRING = re.compile(r'("(?:[^"\\]|\\.)*"(?::\d+:\d+)?|[%^](?:\d+|[\w$.-]+)|#[A-Za-z_][\w$.-]*)')
_BLOCK_COMMENT = re.compile(r":  // (?:no predecessors|\d* ?preds?: [^\"]*)$")
_OP_NAME = re.compile(r' = "?(?:[\w.]+\.)?(\w+)')
_LONG_DATA = re.compile(r'"0x[0-9A-F]{200,}"')


class Check(NamedTuple):
    suffix: str
    """Such as `-NEXT`."""
    pattern: str


class Section(NamedTuple):
    """The checks for one function, or, with no name, for what stands between functions."""

    function: str | None
    checks: tuple[Check, ...]


def function_name(head: re.Match[str]) -> str:
    return (head["bare"] or head["quoted"]).strip('"')


def sections_of(output: str, prefixes: Sequence[str]) -> list[Section]:
    """For the output of one chunk. `prefixes` are those of the test, which the patterns must not spell out."""
    writer = _Writer(prefixes)
    lines = output.partition("\n{-#\n")[0].split("\n")
    sections: list[Section] = []
    at = 0
    while at < len(lines):
        if head := FUNCTION_HEAD.match(lines[at]):
            end = _function_end(lines, at)
            sections.append(Section(function_name(head), writer.function(head, lines[at:end])))
            at = end
        else:
            end = next((n for n in range(at, len(lines)) if FUNCTION_HEAD.match(lines[n])), len(lines))
            sections.append(Section(None, writer.surroundings(lines[at:end])))
            at = end
    return [section for section in sections if section.checks]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _function_end(lines: Sequence[str], start: int) -> int:
    if not lines[start].endswith("{"):
        return start + 1
    closer = " " * _indent(lines[start]) + "}"
    return next((at + 1 for at in range(start, len(lines)) if lines[at].startswith(closer)), len(lines))


class _Writer:
    def __init__(self, prefixes: Sequence[str]) -> None:
        # What FileCheck, lit or pyopt itself would take for syntax, if it stood in a comment of the test.
        directives = "|".join(
            ["RUN|DEFINE|XFAIL|REQUIRES|UNSUPPORTED|ALLOW_RETRIES|COM|INPUTS", *map(re.escape, prefixes)]
        )
        self.special = re.compile(
            rf"[{{[]*(?:\[\[|\{{\{{)[{{[]*|(?:{directives})(?:-[A-Z]+)?:|END\.|expected-|// ---|[^ -~]+"
        )
        self.aliases: dict[str, str] = {}
        self.variables: dict[str, str] = {}
        self.scopes: list[tuple[int, list[str]]] = []
        """For each open region, the indent of its op and the names that it defines."""
        self.counts: Counter[str] = Counter()

    def surroundings(self, lines: Sequence[str]) -> tuple[Check, ...]:
        checks = []
        for line in lines:
            if alias := _ALIAS_DEFINITION.match(line):
                if not line.startswith("loc(", alias.end()):  # locations move whenever the test is edited
                    variable = self.aliases[alias[1]] = "$" + re.sub(r"\W", "_", alias[1][1:]).upper()
                    checks.append(Check("-DAG", f"#[[{variable}:[^ ]+]] = {self._pattern(line[alias.end() :])}"))
            elif not _STRUCTURE_ONLY.fullmatch(line):
                checks.append(Check("", self._line(line)))
        return tuple(checks)

    def function(self, head: re.Match[str], lines: Sequence[str]) -> tuple[Check, ...]:
        self.variables, self.scopes = {}, []
        self.counts.clear()
        margin = _indent(lines[0])
        checks = [Check("-LABEL", self._literal(head["custom"] or head["generic"]))]
        if rest := self._line(" " * margin + lines[0][head.end() :].lstrip()):
            checks.append(Check("-SAME", f"    {rest}"))
        checks += [Check("-NEXT", line[margin : _indent(line)] + self._line(line)) for line in lines[1:]]
        self.variables, self.scopes = {}, []
        return tuple(check if check.pattern.strip() else Check("-EMPTY", "") for check in checks)

    def _line(self, line: str) -> str:
        indent, text = _indent(line), _BLOCK_COMMENT.sub(":", line.strip())
        if text.startswith("}"):
            while self.scopes and self.scopes[-1][0] >= indent:
                for name in self.scopes.pop()[1]:
                    del self.variables[name]
        results = _OP_NAME.search(text) if text.startswith("%") else None
        pattern = self._pattern(text[: results.start()], results[1]) if results else ""
        if text.endswith("{"):
            self.scopes.append((indent, []))
        return pattern + self._pattern(text[results.start() if results else 0 :])

    def _pattern(self, text: str, op_name: str = "") -> str:
        parts = _NAME_OR_STRING.split(text)
        return "".join(self._name(part, op_name) if at % 2 else self._literal(part) for at, part in enumerate(parts))

    def _name(self, name: str, op_name: str) -> str:
        """The first mention of a name captures it."""
        sigil = name[0]
        if sigil == '"':
            if not name.endswith('"'):
                return '"{{[^"]*}}":{{[0-9]+:[0-9]+}}'
            return f'{name[:19]}{{{{[0-9A-F]+}}}}"' if _LONG_DATA.fullmatch(name) else self._literal(name)
        if sigil == "#":
            if re.fullmatch(r"#loc\d*", name):
                return "#loc{{[0-9]*}}"
            return f"#[[{self.aliases[name]}]]" if name in self.aliases else name
        if name in self.variables:
            return f"{sigil}[[{self.variables[name]}]]"
        stem = re.sub(r"_\d+$", "", op_name if name[1:].isdigit() else name[1:])
        stem = re.sub(r"\W", "_", stem, flags=re.ASCII).upper()
        stem = stem if stem[:1].isalpha() else f"V{stem}"
        self.variables[name] = variable = f"{stem}_{self.counts[stem]}" if self.counts[stem] else stem
        self.counts[stem] += 1
        if self.scopes:
            self.scopes[-1][1].append(name)
        return f"{sigil}[[{variable}:[^ ]+]]"

    def _literal(self, text: str) -> str:
        return self.special.sub(_disguised, text)


def _disguised(found: re.Match[str]) -> str:
    text = found[0]
    if text[0] in "[{":
        return "{{" + "".join(f"\\{character}" for character in text) + "}}"
    if not (text.isascii() and text.isprintable()):
        return "{{.+}}"
    return f"{text[:-1]}{{{{[{text[-1]}]}}}}"
