"""Reads MLIR text.

Each op format and each dialect attribute is a small Lark grammar of its own, in which a whole type, attribute or
region is one terminal. To read such a terminal, the parser puts its run on a stack and starts another. A run ends
at the first token that it cannot take, so nothing recurses.
"""

from __future__ import annotations

from typing import Any

from pyopt.decl import Op
from pyopt.decl.verify import verify
from pyopt.diagnostics import Error, Invalid, Position, Source, error_at
from pyopt.ir import Operation, Region
from pyopt.ir.locations import FileLocation
from pyopt.limits import MAX_NESTING
from pyopt.loader import Catalog
from pyopt.text import lexer
from pyopt.text.context import Context, Nested
from pyopt.text.lalr import END_TOKEN, Automaton, Run, Token, UnexpectedToken
from pyopt.text.lexer import TextError, next_token
from pyopt.text.op_names import attempt, keep_as_text
from pyopt.text.respelling import respellings
from pyopt.text.structure import ParsedOp
from pyopt.text.tables import END
from pyopt.text.terminals import BEFORE_LITERALS, TERMINALS, Reader

_CONSTRUCTS = {"type": "type", "attribute": "attribute value", "file": "operation", "region": "operation or '}'"}
_MOST_CHOICES_LISTED = 4
_LITERAL_KINDS = frozenset({lexer.WORD, lexer.PUNCTUATION})


def parse_module(
    source: Source,
    catalog: Catalog,
    *,
    start: int = 0,
    end: int | None = None,
    allow_unregistered: bool = False,
    implicit_module: bool = True,
) -> Operation:
    """The top-level op of a file, or of the part from `start` to `end`. The caller must verify it."""
    end = len(source.text) if end is None else end

    def read(parser: Parser) -> Operation:
        return _top_level_op(parser.parse(start), source, catalog, start, implicit_module=implicit_module)

    parser = Parser(source, catalog, end, allow_unregistered)
    try:
        root = read(parser)
        if _once_unknown(parser):
            verify(root)
        return root
    except Error:
        if not (names := _once_unknown(parser)):
            raise
    # The generic form of an op that we have declared since may lack what the declaration asks for.
    parser = Parser(source, catalog, end, allow_unregistered)
    parser.left_unregistered = names
    return read(parser)


def _once_unknown(parser: Parser) -> set[str]:
    """Of the ops that were read in generic form, those that a release carried through."""
    return {name for name in parser.generic_names if parser.allow_unregistered and respellings().was_unknown(name)}


def _top_level_op(region: Region, source: Source, catalog: Catalog, start: int, *, implicit_module: bool) -> Operation:
    ops = region.blocks[0].ops
    if len(ops) == 1 and (ops[0].name == "builtin.module" or not implicit_module):
        ops[0].detach()
        return ops[0]
    if not implicit_module:
        message = f"source must contain a single top-level operation, but has {len(ops)}"
        raise error_at(ops[1].location if ops else Position(source, start), message)
    module = catalog.find("builtin.module", Op)
    assert module is not None
    return module.create(regions=[region], location=FileLocation(source.name, 0, 0))


class Parser(Context):
    def __init__(self, source: Source, catalog: Catalog, end: int, allow_unregistered: bool) -> None:
        super().__init__(source, catalog, end, allow_unregistered, TERMINALS)
        self._suspended: list[tuple[Automaton, Run, int, str, Nested]] = []
        """For each outer parse: its automaton, run and start, the terminal that it waits for, and how to read that."""
        self._started_at = 0

    def parse(self, start: int) -> Region:
        try:
            position: int | None = start
            while position is not None:
                position = self._drive(position)
            return self.structure.finish()
        except TextError as fault:
            raise error_at(Position(self.source, fault.offset), str(fault)) from None

    def _in_context(self, message: str) -> str:
        for kind, automaton in self.op_automata.items():
            if automaton is self.automaton:
                return f"custom op '{kind.name}' {message}"
        return message

    def _drive(self, position: int) -> int | None:
        """Read to the end of the input, or until an op must be read again from the offset returned."""
        text, limit, suspended = self.text, self.end, self._suspended
        automaton, run = self.automaton, self.run
        carrier = Token(END)  # Lark keeps only the value of a terminal, so one token can bring them all.
        token = next_token(text, position, limit)
        while True:
            if token is None or (kind := token.lastindex) is None:
                raise lexer.past_the_end(limit)
            raw, state = token[kind], run.state_stack[-1]
            key = raw if kind in _LITERAL_KINDS else kind
            try:
                plan = automaton.plans[state][key]
            except KeyError:
                plan = automaton.plans[state][key] = _plan(automaton.states[state], kind, raw)
            try:
                if type(plan) is Token:
                    run.feed_token(plan)
                    position = token.end()
                    token = next_token(text, position, limit)
                    continue
                start = token.start(kind)
                for carrier.type, read in plan:
                    if (reading := read(self, raw, start)) is not None:
                        break
                else:
                    if state == automaton.end_state:  # A look-ahead from another start rule has led here.
                        value = run.value_stack[-1]
                    elif END in automaton.states[state] and (suspended or kind == lexer.END_OF_INPUT):
                        value = run.feed_token(END_TOKEN, True)
                    else:
                        run.feed_token(self._renamed_keyword(kind, raw, position, start))
                        return token.end()
                    if not suspended:
                        return None
                    if (finish := suspended[-1][4].finish) is not None:
                        value = finish(value, position)
                        if type(value) is Nested:
                            return self._switch_to(value)
                        if type(value) is ParsedOp and value.end > position:
                            token = next_token(text, position := value.end, limit)
                    automaton, run, started_at, carrier.type, _ = suspended.pop()
                    self.automaton, self.run = automaton, run
                    start, self._started_at = self._started_at, started_at
                    carrier.value = value
                    try:
                        run.feed_token(carrier)
                    except UnexpectedToken:  # A merged look-ahead again: the text is for an outer run.
                        token = next_token(text, position := start, limit)
                    continue
                if type(reading) is Nested:
                    suspended.append((automaton, run, self._started_at, carrier.type, reading))
                    if len(suspended) > MAX_NESTING:
                        self._check_depth(start)
                    self.automaton = automaton = reading.automaton
                    self.run = run = automaton.start()
                    self._started_at, end = start, reading.start
                else:
                    carrier.value, end = reading
                    run.feed_token(carrier)
                if end != start:
                    position = end
                    token = next_token(text, position, limit)
            except UnexpectedToken:
                pass  # A merged look-ahead misled us. Lark is now in a more exact state: look at the token again.
            except TextError as fault:
                return self._respell(fault, position)
            except Invalid as fault:
                return self._respell(TextError(self._in_context(str(fault)), self._started_at), position)

    def _renamed_keyword(self, kind: int, raw: str, previous_end: int, start: int) -> Token:
        """The last hope for a token that does not fit."""
        expected = self.automaton.states[self.run.state_stack[-1]]
        today = respellings().renamed_keyword(raw, expected) if kind == lexer.WORD else None
        if today is None or not self.accepts(today):
            raise self._unexpected(kind, raw, previous_end, start)
        return Token(today)

    def _check_depth(self, offset: int) -> None:
        regions, attribute = len(self.structure.scopes.stack), self.core["attribute"]
        # A region takes two runs, its op's and its own. An attribute that is a type or a dictionary adds no level.
        inside_op = self._suspended[2 * regions + 1 :]
        levels = sum(automaton is not attribute or len(run.state_stack) > 1 for automaton, run, *_ in inside_op)
        if max(regions, levels) > MAX_NESTING:
            raise TextError(f"nesting is limited to {MAX_NESTING} levels", offset)

    def _unexpected(self, kind: int, raw: str, previous_end: int, start: int) -> TextError:
        if kind == lexer.STRAY and "\udc80" <= raw <= "\udcff":
            return TextError(f"unexpected byte 0x{ord(raw) & 0xFF:02X}, which is not UTF-8", start)
        if kind == lexer.STRAY:
            cause = ", which starts a terminal's colour code" if raw == "\x1b" else ""
            return TextError(f"unexpected character {raw!a} (U+{ord(raw):04X}){cause}", start)
        symbols = [symbol for symbol in self.automaton.grammar.expected(self.run) if symbol != END]
        names = sorted({TERMINALS[key].description if key in TERMINALS else f"'{key}'" for key in symbols})
        construct = next((name for rule, name in _CONSTRUCTS.items() if self.automaton is self.core[rule]), None)
        if ("$NEXT_OP" in symbols and construct) or (
            len(names) > _MOST_CHOICES_LISTED and construct and len(self.run.state_stack) == 1
        ):
            names = [construct]
        choices = " or ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
        found = "the input ends" if kind == lexer.END_OF_INPUT else f"found '{raw[:40]}'"
        return TextError(f"expected {choices}, but {found}", start if "$NEXT_OP" in symbols and raw else previous_end)

    def _respell(self, fault: TextError, progress: int) -> int:
        """Start the op that has failed again in another spelling, and say from where; or else raise an error."""
        open_ops = self.structure.open_ops
        op = open_ops[-1] if open_ops else None
        if op is None or op.spelling is None or op.has_region:
            raise fault
        if self.automaton is not self.op_automata.get(op.spelling.form):
            raise fault
        # The spelling that got furthest is the one that was meant.
        if op.best_failure is None or progress > op.best_failure[0]:
            op.best_failure = progress, fault
        others = self.other_spellings(op.written)
        if op.others_tried == len(others):
            if self.allow_unregistered and respellings().was_unknown(op.written):
                return self._switch_to(keep_as_text(self, open_ops.pop()))
            raise op.best_failure[1]
        op.others_tried += 1
        return self._switch_to(attempt(self, open_ops.pop(), others[op.others_tried - 1]))

    def _switch_to(self, nested: Nested) -> int:
        """Put another parse in the place of the current one."""
        self._suspended[-1] = (*self._suspended[-1][:4], nested)
        self.automaton, self.run = nested.automaton, nested.automaton.start()
        return nested.start


def _plan(row: dict[str, Any], kind: int, raw: str) -> Token | list[tuple[str, Reader]]:
    """What a raw token can be in one state: a literal, if the state takes it, or else one of these terminals."""
    readers = [(key, terminal.read) for key, terminal in TERMINALS.items() if key in row and terminal.starts(kind, raw)]
    if kind not in _LITERAL_KINDS or raw not in row:
        return readers
    first = [(key, read) for key, read in readers if key in BEFORE_LITERALS]
    return [*first, (raw, lambda context, raw, start: (None, start + len(raw)))] if first else Token(raw)
