"""Remembers ops by their text without SSA names, so that one like an earlier one needs no parse.

The parser looks one token ahead. So the same text, followed by the same token, is the same op. If the op's syntax
only passes types on, the text need not have the same tensor, memref or vector types either, and a constant need not
have the same number. An op is one line, or has one short region whose lines are known ops in their turn.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from pyopt import ir, memories
from pyopt.decl import ConstantLike, Op, Use
from pyopt.decl.syntax import syntax_of
from pyopt.diagnostics import Invalid, Position
from pyopt.interned import Interned
from pyopt.ir import Block, DictionaryAttr, Type, Value
from pyopt.limits import MAX_NESTING
from pyopt.text.known_types import KnownTypes
from pyopt.text.lexer import SKIPPED, VALUE_NAME
from pyopt.text.scopes import RegionScope, Scopes

_match_line = re.compile(rf"([^\n]{{1,1000}}+)(?=\n){SKIPPED}(%|[\w.]++|.)", re.ASCII).match
_match_region = re.compile(r"(\s*+\^[^\n{}/]{1,1000}+)?+\s*+((?:[^\n{}^]{1,300}+\n\s*+){1,200}+)(?=\})").match
_split_at_names = re.compile(f"({VALUE_NAME})", re.ASCII).split
_split_at_types = re.compile(r" ((?:tensor|memref|vector)<(?:[^<>%]++|<[^<>%]*+>)*+>)").split
_find_type = re.compile(r"(?:tensor|memref|vector)\s*+<").search
_match_final_number = re.compile(r"([^{]*) (-?[\d.]++(?:e[-+]?\d++)?+)( : \w++)", re.ASCII).fullmatch
_match_op_name = re.compile(r'(?:%[^=\n]{1,80}+= )?+([\w."]{1,80}+)').match
_PATIENCE = 32

Slot = tuple[int, Type | int]
"""Where a name is among the parts of a text; and its type, or where that is among the text's types."""


class _Template(NamedTuple):
    kind: type[Op]
    operands: tuple[Slot, ...]
    result_type: Type | int | None
    properties: DictionaryAttr
    attributes: DictionaryAttr
    name_column: int
    """Where the op's name starts, not counting the name of its result."""
    arguments: tuple[Slot, ...]
    """Those of its block, if it has one."""


class _Text:
    """An op as it is written, without the lines of its body."""

    __slots__ = ("body", "end", "following", "head_length", "key", "parts", "start", "tail", "types")

    start: int
    end: int
    following: int
    """Where the next token starts."""
    parts: list[str]
    """Text and SSA names, in turns."""
    key: tuple[str, str, str]
    types: Sequence[Type]
    body: tuple[int, int] | None
    head_length: int
    tail: int
    """Where the text after the body starts."""

    def offsets(self) -> list[int]:
        """Where each part starts in the source."""
        starts = list(accumulate(map(len, self.parts), initial=self.start))
        if self.body is None:
            return starts
        head_end = self.start + self.head_length
        return [at if at < head_end else at - head_end + self.tail for at in starts]


class KnownOps:
    def __init__(
        self, scopes: Scopes, end: int, types: KnownTypes, read_number: Callable[[str, Any], ir.Attribute]
    ) -> None:
        self.scopes = scopes
        self.source = scopes.source
        self.end = end
        self.type_written_as = types.__getitem__
        self.read_number = read_number
        self.templates: dict[Hashable, _Template] = {}
        self.constants: dict[Hashable, _Template] = {}
        """Ops whose text ends in their only property, a number, by their text without it."""
        self.unknown_at = -1
        self._misses: dict[str, int] = {}
        """By op name, how many in a row were not known. Past `_PATIENCE`, only one in so many is looked up."""
        self._met: set[int] = set()
        """The hashes of the texts that had no template, without what a template may leave open."""
        self._repeats: set[int] = set()
        """Where such a text came again. Making a template costs as much as parsing, so it waits for that."""

    def _text_at(self, start: int, dialect: str) -> _Text | None:
        source = self.source.text
        line = _match_line(source, start, self.end)
        if line is None:
            return None
        text = _Text()
        written, text.start, text.body = line[1], start, None
        if written[-1] == "{":
            region = _match_region(source, line.end(1), self.end)
            line = region and _match_line(source, region.end(), self.end)
            if region is None or line is None:
                return None
            written += region[1] or ""
            text.body, text.head_length, text.tail = region.span(2), len(written), region.end()
            written += line[1]
        text.parts = parts = _split_at_names(written)
        if written.count("%") != len(parts) // 2:
            return None  # In the key, a `%` that starts no name would pass for one.
        text.key = dialect, line[2], "%".join(parts[::2])
        text.end, text.following = line.end(1), line.start(2)
        return text

    def _key_without_types(self, text: _Text) -> Hashable:
        """It tells which of the types are equal, since a template cannot tell those apart."""
        dialect, following, written = text.key
        parts = _split_at_types(written) if "<" in written and "!" not in written else ()
        types: list[Any] = list(map(self.type_written_as, parts[1::2]))
        if not types or None in types:
            return None
        text.types = types
        return dialect, following, *parts[::2], *map(types.index, types)

    def _like(self, text: _Text) -> _Template | None:
        """For a text that has not been seen just so."""
        key = self._key_without_types(text)
        if (template := self.templates.get(key)) is not None:
            return template
        number = None if key else _match_final_number(text.key[2])
        template = number and self.constants.get(key := (*text.key[:2], number[1], number[3]))
        if number is None or template is None:
            if (likeness := hash(key or text.key)) in self._met:
                self._repeats.add(text.start)
            self._met.add(likeness)
            return None
        try:
            value = self.read_number(number[2], template.result_type)
        except Invalid:
            return None  # the parser will say why, and where
        properties = DictionaryAttr(((template.properties.items[0][0], value),))
        template = self.templates[text.key] = _Template(*template[:3], properties, *template[4:])
        return template

    def remember(self, op: Op, uses: Sequence[Use], span: tuple[int, int], name_start: int) -> None:
        """Learn from an op that has just been parsed, and that stands at `span` with its results."""
        if span[0] not in self._repeats:
            return
        syntax = syntax_of(type(op))
        if op.successors or len(op.results) != (name_start > span[0]) or len(uses) != len(op.operands):
            return
        if op.regions and not (syntax.has_plain_region and len(op.regions[0].blocks) == 1):
            return
        text = self._text_at(span[0], self.scopes.current.default_dialect)
        if text is None or text.end != span[1] or bool(text.body) != bool(op.regions):
            return
        arguments = op.regions[0].blocks[0].arguments if op.regions else []
        places = [*[use.offset for use in uses], *[getattr(each.location, "offset", -1) for each in arguments]]
        index_at = {offset: index for index, offset in enumerate(text.offsets()[:-1]) if index % 2}
        if len(index_at) != len(places) + len(op.results) or not index_at.keys() >= set(places):
            return

        types = [value.type for value in (*op.operands, *arguments, *op.results)]
        has_free_types = syntax.passes_types_on and _splits_at_every_type(text.key[2])
        key: Hashable = self._key_without_types(text) if has_free_types else None
        sources: Sequence[Type | int] = types
        if key and not _holds_shaped_type((op.properties, op.attributes, *set(types).difference(text.types))):
            sources = [text.types.index(each) if each in text.types else each for each in types]
        else:
            key = text.key
        slots = tuple(zip([index_at[place] for place in places], sources, strict=False))
        result_type, result_name = (sources[-1], text.parts[1]) if op.results else (None, "")
        column = name_start - span[0] - len(result_name)
        template = self.templates[key] = _Template(
            type(op), slots[: len(uses)], result_type, op.properties, op.attributes, column, slots[len(uses) :]
        )
        value = op.constant_value() if isinstance(op, ConstantLike) and syntax.passes_types_on else None
        is_number = isinstance(value, (ir.IntegerAttr, ir.FloatAttr)) and value.type is result_type
        if is_number and [*op.properties.entries.values()] == [value] and (found := _match_final_number(text.key[2])):
            self.constants[*text.key[:2], found[1], found[3]] = template

    def read(self, start: int) -> int | None:
        """Build all the known ops from `start` on, and return where the last one ends."""
        if start == self.unknown_at or not memories.are_on:
            return None
        name = found[1] if (found := _match_op_name(self.source.text, start)) else ""
        misses = self._misses[name] = self._misses.get(name, 0) + 1
        if misses > _PATIENCE and misses % _PATIENCE:
            return None
        scope, templates, end = self.scopes.current, self.templates, None
        block, dialect = scope.current_block(), scope.default_dialect
        while text := self._text_at(start, dialect):
            template = templates.get(text.key) or self._like(text)
            if template is None:
                break
            if text.body is None:
                self._build(template, text, block, ())
            elif (region := self._region(template, text, *text.body)) is not None:
                self._build(template, text, block, (region,))
            else:
                break
            end, start = text.end, text.following
        self.unknown_at = start
        if end is not None:
            self._misses[name] = 0
        return end

    def _region(self, template: _Template, text: _Text, start: int, end: int) -> ir.Region | None:
        """Nothing is built unless every line of the body is known."""
        scopes, dialect, lines = self.scopes, template.kind.default_dialect, []
        while start < end:
            line = self._text_at(start, dialect)
            known = None if line is None else self.templates.get(line.key) or self._like(line)
            if line is None or known is None:
                return None
            lines.append((known, line))
            start = line.following
        if not lines[-1][0].kind.is_terminator or len(scopes.stack) >= MAX_NESTING:
            return None
        scope = RegionScope(dialect, text.start, template.kind.is_isolated)
        scopes.enter(scope)
        block, offsets = scope.current_block(), text.offsets()
        for index, type in template.arguments:
            location = Position(self.source, offsets[index])
            argument = block.add_argument(text.types[type] if isinstance(type, int) else type, location)
            scopes.define(text.parts[index], offsets[index], argument)
        for known, line in lines:
            self._build(known, line, block, ())
        return scopes.leave()

    def _build(self, template: _Template, text: _Text, block: Block, regions: Sequence[ir.Region]) -> None:
        kind, slots, result_type, properties, attributes, column, _ = template
        scopes, parts = self.scopes, text.parts
        values = scopes.values
        operands: list[Value] = []
        for index, type in slots:
            value = values.get(parts[index])
            if value is None or value.type is not type:
                type = text.types[type] if isinstance(type, int) else type
                if value is None or value.type is not type:
                    value = scopes.use(Use(parts[index], text.offsets()[index]), type)
            operands.append(value)
        if result_type is None:
            location = Position(self.source, text.start + column)
            block.append(kind.create(operands, (), properties, attributes, regions, (), location))
            return
        name, types = parts[1], (text.types[result_type] if isinstance(result_type, int) else result_type,)
        location = Position(self.source, text.start + column + len(name))
        op = kind.create(operands, types, properties, attributes, regions, (), location)
        scopes.define(name, text.start, op.results[0])
        block.append(op)


def _splits_at_every_type(written: str) -> bool:
    """A type that stays in a key, as one right after `(` does, could be taken for an equal one that may vary."""
    return not any(map(_find_type, _split_at_types(written)[::2]))


def _holds_shaped_type(parameters: tuple[object, ...]) -> bool:
    """Whether any of the types in a text may have gone into these attributes."""
    pending, seen = list(parameters), set()
    for item in pending:
        if isinstance(item, (ir.ShapedType, ir.UnrankedType)) or (isinstance(item, str) and "<" in item):
            return True
        if isinstance(item, tuple):
            pending += item
        elif isinstance(item, Interned) and not isinstance(item, ir.AffineMapAttr) and item not in seen:
            seen.add(item)
            pending += item.parameters
    return False
