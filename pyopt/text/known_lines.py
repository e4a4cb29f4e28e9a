"""Remembers one-line ops by their text without SSA names, so that a line like an earlier one needs no parse.

The parser looks one token ahead. So the same text, followed by the same token, is the same op.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from pyopt.decl.draft import Use
from pyopt.diagnostics import Position
from pyopt.ir import DictionaryAttr, Operation, Type, types_of
from pyopt.text.lexer import SKIPPED, VALUE_NAME
from pyopt.text.scopes import Scopes

_LINE = re.compile(rf"([^\n]{{1,600}}+)(?=\n){SKIPPED}(%|[\w.]++|.)", re.ASCII).match
_split_at_names = re.compile(f"({VALUE_NAME})", re.ASCII).split


class _Line(NamedTuple):
    kind: type[Operation]
    operands: tuple[tuple[int, Type], ...]
    """For each operand, the index of its name in the split line, and its type."""
    result_types: tuple[Type, ...]
    properties: DictionaryAttr
    attributes: DictionaryAttr
    name_column: int
    """Where the op's name starts, not counting the name of its result."""


class KnownLines:
    def __init__(self, scopes: Scopes, end: int) -> None:
        self.scopes = scopes
        self.end = end
        self.lines: dict[tuple[str, ...], _Line] = {}
        self.unknown_at = -1

    def remember(self, op: Operation, uses: Sequence[Use], start: int, name_start: int, end: int) -> None:
        found = _LINE(self.scopes.source.text, start, self.end)
        if found is None or start + len(found[1].rstrip()) != end or len(op.results) > 1:
            return
        parts = _split_at_names(found[1])
        index_at, offset = {}, start
        for index, part in enumerate(parts):
            if index % 2:
                index_at[offset] = index
            offset += len(part)
        result_name = parts[1] if name_start > start else ""
        indices = [index_at.get(use.offset, 0) for use in uses]
        if bool(result_name) == bool(op.results) and all(indices) and len(index_at) == len(uses) + len(op.results):
            operands = tuple(zip(indices, types_of(op.operands), strict=True))
            column = name_start - start - len(result_name)
            line = _Line(type(op), operands, types_of(op.results), op.properties, op.attributes, column)
            self.lines[self.scopes.current.default_dialect, found[2], *parts[::2]] = line

    def read(self, start: int) -> int | None:
        """Build the ops of all the known lines from `start` on, and return where the last one ends."""
        if start == self.unknown_at:
            return None
        scopes, lines, limit = self.scopes, self.lines, self.end
        source, values, scope = scopes.source, scopes.values, scopes.current
        text, dialect, end = source.text, scope.default_dialect, None
        block = scope.current_block()
        while found := _LINE(text, start, limit):
            parts = _split_at_names(found[1])
            line = lines.get((dialect, found[2], *parts[::2]))
            if line is None:
                break
            kind, wanted, result_types, properties, attributes, column = line
            operands = []
            for index, type in wanted:
                value = values.get(parts[index])
                if value is None or value.type is not type:
                    value = scopes.use(Use(parts[index], start + sum(map(len, parts[:index]))), type)
                operands.append(value)
            if result_types:
                column += len(parts[1])
            op = kind.create(operands, result_types, properties, attributes, (), (), Position(source, start + column))
            if result_types:
                scopes.define(parts[1], start, op.results[0])
            block.append(op)
            end, start = found.end(1), found.start(2)
        self.unknown_at = start
        return end
