"""Reads an op whose custom syntax we do not know.

With no grammar, the shape of the text decides. The op ends where another statement seems to start; a `{` opens a
region if a statement seems to follow it; and a `%name` that means nothing yet names an argument of the next region.
"""

from __future__ import annotations

import re
from itertools import groupby
from typing import Any

from pyopt.decl import Argument, Op, Use
from pyopt.diagnostics import Position
from pyopt.ir import Block, Region
from pyopt.ir.opaque import UNKNOWN_TYPE, ArgumentHole, OpaqueOp, OperandHole, Piece, RegionHole, SuccessorHole
from pyopt.text import lexer
from pyopt.text.context import Context, Nested
from pyopt.text.lexer import SKIPPED, SUFFIX, VALUE_NAME, TextError, bracketed_end, read_string, string_end
from pyopt.text.scopes import RegionScope
from pyopt.text.structure import ParsedOp

_WORD = r"[A-Za-z_][\w$.]*+"
_DOTTED_WORD = r"[A-Za-z_][\w$]*+\.[\w$.]++"
_GENERIC_NAME = rf'"[^"\n]++"{SKIPPED}\('
_RESULT = rf"%{SUFFIX}(?:{SKIPPED}:{SKIPPED}\d++)?+{SKIPPED}"
_RESULTS = rf"{_RESULT}(?:,{SKIPPED}{_RESULT}){{0,999}}+={SKIPPED}"


def _matcher(pattern: str) -> Any:
    return re.compile(pattern, re.ASCII | re.DOTALL).match


_next_token = _matcher(
    rf"({SKIPPED})({VALUE_NAME}|[#!^]{SUFFIX}|@?{_WORD}|->|=>|>=|\{{-\#|\d[\d.]*+(?:, ?-?\d[\d.]*+)*+|.|\Z)"
)
_match_assignment = _matcher(rf"{_RESULTS}(?:({_DOTTED_WORD}|{_GENERIC_NAME})|{_WORD})")
_match_named_op = _matcher(rf"(?:{_DOTTED_WORD}(?!{SKIPPED}[=,])|{_GENERIC_NAME})")
_match_alias_definition = _matcher(rf"[#!]{SUFFIX}{SKIPPED}=")
_match_unit_entry = _matcher(rf"{_WORD}{SKIPPED}\}}")
_match_bare_op = _matcher(rf"{_WORD}(?!{SKIPPED}[=,:])")
_match_resource = _matcher(rf"dense_resource{SKIPPED}<{SKIPPED}({_WORD}|\"[^\"\n]*+\")")

_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_NEEDS_MORE = (",", "=", ":", "->", "=>")


class OpaqueReader:
    def __init__(self, context: Context, name: str, written_name: str, start: int) -> None:
        self.context = context
        self.text = context.text
        self.scopes = context.structure.scopes
        self.name = name
        self.start = start
        self.position = start + len(written_name)
        self.previous = written_name
        self.open_brackets: list[int] = []
        self.pieces: list[Piece] = [written_name]
        self.symbol: str | None = None
        self.uses: list[Use] = []
        self.successors: list[Block] = []
        self.regions: list[Region] = []
        self.new_names: dict[int, Use] = {}
        """The names since the last region that mean nothing yet, by their place in `pieces`."""
        self.last_header: tuple[int, list[Use]] | None = None

    def read(self) -> tuple[ParsedOp, int] | Nested:
        """Read up to the end of the op, or to its next region; reading goes on when that has been parsed."""
        while True:
            gap, token, start = self._peek(self.position)
            if not self.open_brackets and self._ends_op(gap, token, start):
                return self._finish(), self.position
            if token == "loc" and self.new_names and self._peek(start + len(token))[1] == "(":
                self.position = bracketed_end(self.text, self._peek(start + len(token))[2])  # An argument's.
                continue
            if gap and not ("\n" in gap and (self.previous in ("(", "[", "<") or token in (")", "]"))):
                self.pieces.append(" ")
            if token == "{" and self._opens_region(start):
                return self._region(start)
            self.position = self._take(token, start)
            self.previous = token

    def _peek(self, position: int) -> tuple[str, str, int]:
        found = _next_token(self.text, position, self.context.end)
        if found is None:
            raise lexer.past_the_end(self.context.end)
        return found[1], found[2], found.start(2)

    def _take(self, token: str, start: int) -> int:
        end, sigil = start + len(token), token[:1] if len(token) > 1 else ""
        piece: Piece = token
        if token == '"':
            end = string_end(self.text, start)
            piece = self.text[start:end]
            if self.previous == "@" and self.symbol is None:
                self.symbol = read_string(self.text, start)[0]
        elif sigil == "%":
            piece = self._value(Use(token, start))
        elif sigil == "^":
            piece = SuccessorHole(len(self.successors))
            self.successors.append(self.scopes.current.refer_to_block(token, start))
        elif sigil in ("#", "!") and "." not in token and not self.text.startswith("<", end):
            structure = self.context.structure
            if token in structure.aliases or not self._is_in("<"):
                piece = structure.alias(token, start)
        elif sigil == "@":
            self.symbol = self.symbol or token[1:]
        elif token == "dense_resource" and (found := _match_resource(self.text, start, self.context.end)):
            self.pieces.append(self.context.structure.resource(found[1].strip('"')))
        else:
            self._track_brackets(token, start)
        self.pieces.append(piece)
        return end

    def _value(self, use: Use) -> Piece:
        if use.name.partition("#")[0] in self.scopes.values:
            return self._operand(use)
        self.new_names[len(self.pieces)] = use
        return use.name

    def _operand(self, use: Use) -> Piece:
        self.uses.append(use)
        return OperandHole(len(self.uses) - 1)

    def _is_in(self, bracket: str) -> bool:
        return bool(self.open_brackets) and self.text[self.open_brackets[-1]] == bracket

    def _track_brackets(self, token: str, start: int) -> None:
        if token in _CLOSERS:
            self.open_brackets.append(start)
        elif token == ">" and self._is_in("<"):
            self.open_brackets.pop()
        elif token in (")", "]", "}", ""):
            while token and self._is_in("<"):  # It was a less-than sign.
                self.open_brackets.pop()
            if not self.open_brackets:
                raise TextError(f"unbalanced '{token}' in the text of '{self.name}'", start)
            opener = self.open_brackets.pop()
            if _CLOSERS[self.text[opener]] != token:
                raise TextError(f"unbalanced '{self.text[opener]}' in the text of '{self.name}'", opener)

    def _ends_op(self, gap: str, token: str, start: int) -> bool:
        if token == "loc" and (after := self._peek(start + len(token)))[1] == "(":
            return self._starts_statement(*self._peek(bracketed_end(self.text, after[2])))
        return self._starts_statement(gap, token, start)

    def _starts_statement(self, gap: str, token: str, start: int) -> bool:
        text, limit = self.text, self.context.end
        if token in ("", "}", "{-#"):
            return True
        if token[0] == "%" and self.previous != ",":
            found = _match_assignment(text, start, limit)
            return bool(found and (found[1] or ("\n" in gap and self.previous not in _NEEDS_MORE)))
        if "\n" not in gap or self.previous in _NEEDS_MORE:
            return False
        if token[0] == "^":
            return self._is_label(token, start)
        if _match_named_op(text, start, limit) or _match_alias_definition(text, start, limit):
            return True
        if not _match_bare_op(text, start, limit):
            return False
        # A word with no dialect goes on with this op, unless it is a known op or starts a line no deeper than ours.
        scope = self.scopes.current
        if self.context.catalog.find(f"{scope.default_dialect}.{token}", Op):
            return True
        may_be_op = bool(scope.foreign_dialect or self.context.other_spellings(token))
        return may_be_op and self._indent_at(start) <= self._indent_at(self.start)

    def _indent_at(self, offset: int) -> int:
        line = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return len(line) - len(line.lstrip())

    def _is_label(self, token: str, start: int) -> bool:
        _, following, at = self._peek(start + len(token))
        return (self._peek(bracketed_end(self.text, at))[1] if following == "(" else following) == ":"

    def _opens_region(self, brace: int) -> bool:
        text, limit = self.text, self.context.end
        gap, token, start = self._peek(brace + 1)
        if self.previous == "attributes" or self._is_in("<"):
            return False
        if _match_unit_entry(text, start, limit):
            return "\n" in gap and "." in token
        if token.startswith("^"):
            return self._is_label(token, start)
        return any(match(text, start, limit) for match in (_match_assignment, _match_named_op, _match_bare_op))

    def _region(self, brace: int) -> Nested:
        number = len(self.regions)
        header = None if self._peek(brace + 1)[1].startswith("^") else self._header(number)
        self.pieces.append(RegionHole(number, header and header[0]))
        scope = RegionScope("", brace, is_isolated=False, foreign_dialect=self.name.partition(".")[0])
        self.context.structure.open_scope(scope, [Argument(use, UNKNOWN_TYPE) for use in header[1]] if header else [])

        def resume(value: object, end: int) -> ParsedOp | Nested:
            self.regions.append(self.scopes.leave())
            self.position, self.previous = end, "}"
            reading = self.read()
            return reading if isinstance(reading, Nested) else reading[0]

        return Nested(self.context.core["region"], brace, resume)

    def _header(self, region: int) -> tuple[int, list[Use]] | None:
        """The names of a region's arguments. With none of its own it shares the last, as loops of two regions do."""
        positions: dict[str, int] = {}
        arguments: list[Use] = []
        for index, use in self.new_names.items():
            if positions.setdefault(use.name, len(arguments)) == len(arguments):
                arguments.append(use)
            self.pieces[index] = ArgumentHole(region, positions[use.name])
        if arguments:
            self.last_header, self.new_names = (region, arguments), {}
        return self.last_header

    def _finish(self) -> ParsedOp:
        for index, use in self.new_names.items():
            if not self._is_declared_parameter(use):
                self.pieces[index] = self._operand(use)
        operands = [self.scopes.use(use, UNKNOWN_TYPE) for use in self.uses]
        location = Position(self.context.source, self.start)
        op = OpaqueOp.create(operands, regions=self.regions, successors=self.successors, location=location)
        op.name, op.pieces, op.symbol = self.name, _joined(self.pieces), self.symbol
        return ParsedOp(op, self.uses, self.start, self.position)

    def _is_declared_parameter(self, use: Use) -> bool:
        """As in a function with no body, whose names stand for nothing."""
        return self.symbol is not None and not self.uses and self._peek(use.offset + len(use.name))[1] == ":"


def _joined(pieces: list[Piece]) -> tuple[Piece, ...]:
    joined: list[Piece] = []
    for is_text, group in groupby(pieces, key=lambda piece: isinstance(piece, str)):
        run = list(group)
        joined += ["".join(map(str, run))] if is_text else run
    return tuple(joined)
