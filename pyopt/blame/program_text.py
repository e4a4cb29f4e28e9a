"""Keeps the text of one program up to date, from dumps of it, of its parts, and of other programs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from pyopt.blame.dumps import Dump, Excerpt
from pyopt.blame.snapshots import NO_MODULE, Snapshot

_NAME = r'[\w$.-]+|"[^"\n]*"'
_DEFINITION = re.compile(rf'(?:\.func(?: (\w+))? @|sym_name = )({_NAME})(?:, sym_visibility = "(\w+)")?')
_HEAD = re.compile(rf'\s*"?([\w.]+)(?:[\w ]* @({_NAME})|.*?\bsym_name = ({_NAME}))?')
_SYMBOL = re.compile(rf"(?:@|sym_name = )({_NAME})")
_MODULE = re.compile(r' *(?:(?:builtin\.)?module |"builtin\.module")')
_NESTED_MODULE = re.compile(r'  (?:(?:builtin\.)?module (?!@)|"builtin\.module"\(\) \()')
_ALIAS = re.compile(r"[#!][\w$.-]+")
_HEAD_LENGTH = 100_000
"""No name is sought further into a line: what is longer is data."""


def head_of(excerpt: Excerpt) -> tuple[str, str | None]:
    """The name and the symbol of the op that was dumped."""
    for line in excerpt.lines:
        if found := _HEAD.match(line, 0, _HEAD_LENGTH):
            symbol = found[2] or found[3]
            return found[1].removeprefix("builtin."), symbol and symbol.strip('"')
    return "", None


class ProgramText:
    """The text of the program so far. Its public functions at the start tell it from other programs."""

    def __init__(self, source: Excerpt | None) -> None:
        self.module = _Module(source or NO_MODULE)
        self.parts: dict[object, Excerpt] = {}
        self.entries = self.module.entries
        self._is_in_another = False

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.module.ir, tuple(self.parts.values()))

    def is_another(self, dump: Dump) -> bool:
        """As when a compiler evaluates constants by compiling a module of its own making."""
        if self._is_whole(dump):
            self._is_in_another = bool(self.entries) and not _mentions(dump.ir.lines, self.entries)
            return self._is_in_another
        symbol = head_of(dump.ir)[1]
        if self.module.ir is NO_MODULE or symbol in self.entries:
            return False
        return self._is_in_another or (symbol is not None and symbol not in self.module.symbols)

    def _is_whole(self, dump: Dump) -> bool:
        """A module is only a part if ours has one like it inside."""
        name, symbol = head_of(dump.ir)
        if dump.banner.is_module_scope or name != "module":
            return dump.banner.is_module_scope
        if (symbol or "") not in self.module.nested_modules:
            return True
        defined = _Module(dump.ir).functions.keys()
        return not symbol and (not defined <= self.module.functions.keys() or self.entries <= defined)

    def take(self, dump: Dump) -> bool:
        """Say whether the text has changed."""
        if not self._is_whole(dump):
            name, symbol = head_of(dump.ir)
            is_unique = symbol is not None and self.module.functions[symbol] <= 1
            key = (name, symbol) if is_unique else hash(dump.ir.lines)
            if key in self.parts and self.parts[key].lines == dump.ir.lines:
                return False
            self.parts.pop(key, None)
            self.parts[key] = dump.ir
            return True
        self.entries = self.entries or _Module(dump.ir).entries
        lines = _without_guests(dump.ir.lines, self.entries)
        if not self.parts and list(filter(None, lines)) == list(filter(None, self.module.ir.lines)):
            return False
        self.module, self.parts = _Module(dump.ir._replace(lines=lines)), {}
        return True


class _Module:
    """What a glance at the text of a module tells."""

    def __init__(self, ir: Excerpt) -> None:
        self.ir = ir

    def _found(self, pattern: re.Pattern[str]) -> list[Any]:
        return [each for line in self.ir.lines for each in pattern.findall(line, 0, _HEAD_LENGTH)]

    @cached_property
    def functions(self) -> Counter[str]:
        """In generic form, other symbols count too."""
        return Counter(name.strip('"') for _, name, _ in self._found(_DEFINITION))

    @cached_property
    def entries(self) -> set[str]:
        found = self._found(_DEFINITION)
        public = {name.strip('"') for custom, name, generic in found if "private" not in (custom, generic)}
        return public or set(self.functions)

    @cached_property
    def symbols(self) -> set[str]:
        return {name.strip('"') for name in self._found(_SYMBOL)}

    @cached_property
    def nested_modules(self) -> set[str]:
        """Their names; one that has none counts as the empty name."""
        lines = (line for line in self.ir.lines if line.startswith(" ") and _MODULE.match(line))
        return {head_of(self.ir._replace(lines=(line,)))[1] or "" for line in lines}


def _mentions(lines: Iterable[str], symbols: set[str]) -> bool:
    return any(name.strip('"') in symbols for line in lines for name in _SYMBOL.findall(line, 0, _HEAD_LENGTH))


def _without_guests(lines: tuple[str, ...], entries: set[str]) -> tuple[str, ...]:
    """Blank each nested module that has no name and none of our functions, and the aliases that only they use.

    Nothing can refer to such a module, and a compiler may take it far below what pyopt reads.
    """
    kept, start, has_guest = list(lines), None, False
    for number, line in enumerate(lines):
        if start is None and _NESTED_MODULE.match(line):
            start = number
        elif start is not None and line.startswith("  }"):
            if entries and not _mentions(lines[start:number], entries):
                kept[start : number + 1] = [""] * (number + 1 - start)
                has_guest = True
            start = None
    if has_guest:
        aliases = {found[0]: number for number, line in enumerate(kept) if (found := _ALIAS.match(line))}
        aliases.pop("#-", None)  # the end of the resources
        definitions = set(aliases.values())
        users = [line for number, line in enumerate(kept) if number not in definitions]
        for line in users:
            users += [kept[aliases.pop(name)] for name in _ALIAS.findall(line) if name in aliases]
        for number in aliases.values():
            kept[number] = ""
    return tuple(kept)
