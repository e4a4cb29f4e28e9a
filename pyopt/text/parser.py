"""Reads MLIR text.

Each op format and each dialect attribute is a small Lark grammar of its own, in which a whole type, attribute or
region is one terminal. To read such a terminal, the parser puts its run on a stack and starts another. A run ends
at the first token that it cannot take, so nothing recurses.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from pyopt.decl import DialectAttribute, Draft, Op
from pyopt.decl.syntax import syntax_of
from pyopt.diagnostics import Invalid, Position, Source, error_at
from pyopt.ir import Operation, Region
from pyopt.ir.locations import FileLocation
from pyopt.limits import MAX_NESTING
from pyopt.loader import Catalog, dialect_of
from pyopt.text import lexer
from pyopt.text.lalr import END_TOKEN, Action, Automaton, Grammar, Rule, Run, Token, UnexpectedToken
from pyopt.text.lexer import TextError, next_token, read_string
from pyopt.text.respelling import Spelling, respellings
from pyopt.text.structure import OpInProgress, ParsedOp, Structure
from pyopt.text.suggestions import close_matches, suggestion
from pyopt.text.tables import END
from pyopt.text.terminals import TERMINALS, Nested, Reading, Terminal

CORE_STARTS = (
    "file",
    "region",
    "generic",
    "type",
    "attribute",
    "dictionary",
    "location",
    "place",
    "value_expression",
    "untyped_elements",
)
ATTRIBUTE_STARTS = ("start", "wrapped")
_CONSTRUCTS = {"type": "type", "attribute": "attribute value", "file": "operation", "region": "operation or '}'"}
_MOST_CHOICES_LISTED = 4


def core_grammar_text() -> str:
    with open(os.path.join(os.path.dirname(__file__), "core.lark"), encoding="utf-8") as file:
        return file.read()


def attribute_grammar_text(kind: type[DialectAttribute]) -> str:
    return f'start: {kind.body_grammar()}\nwrapped: start ">"'


@cache
def _core_grammar() -> Grammar:
    return Grammar(core_grammar_text(), CORE_STARTS)


_grammar = cache(Grammar)


def parse_module(
    source: Source,
    catalog: Catalog,
    *,
    start: int = 0,
    end: int | None = None,
    allow_unregistered: bool = False,
    implicit_module: bool = True,
) -> Operation:
    """The top-level op of a file, or of the part from `start` to `end`. It has not been verified."""
    region = Parser(source, catalog, len(source.text) if end is None else end, allow_unregistered).parse(start)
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


class Parser:
    def __init__(self, source: Source, catalog: Catalog, end: int, allow_unregistered: bool) -> None:
        self.source = source
        self.text = source.text
        self.end = end
        self.catalog = catalog
        self.allow_unregistered = allow_unregistered
        self.structure = Structure(source, end)
        self.remembered: dict[str, Any] = {}
        """Types, attributes and dictionaries by their text."""
        self._automata: dict[object, Automaton] = {}
        self._todays_spellings: dict[tuple[str, str], Spelling] = {}
        self._other_spellings: dict[str, Sequence[Spelling]] = {}
        self._suspended: list[tuple[Automaton, Run, int, str, Nested]] = []
        """For each outer parse: its automaton, run and start, the terminal that it waits for, and how to read that."""
        self._automaton = self.core("file")
        self._run: Run = self._automaton.start()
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
        for key, automaton in self._automata.items():
            if automaton is self._automaton and isinstance(key, type) and issubclass(key, Op):
                return f"custom op '{key.name}' {message}"
        return message

    def _drive(self, position: int) -> int | None:
        """Read to the end of the input, or until an op must be read again from the offset returned."""
        text, limit, suspended = self.text, self.end, self._suspended
        automaton, run = self._automaton, self._run
        token = next_token(text, position, limit)
        while True:
            if token is None or (kind := token.lastindex) is None:
                raise lexer.past_the_end(limit)
            raw = token[kind]
            state = run.state_stack[-1]
            plans = automaton.grammar.plans[state]
            key = raw if kind == lexer.WORD or kind == lexer.PUNCTUATION else kind
            plan: Any = plans.get(key)
            if plan is None:
                plan = plans[key] = _plan(automaton.states[state], kind, raw)
            try:
                if type(plan) is Token:
                    run.feed_token(plan)
                    position = token.end()
                    token = next_token(text, position, limit)
                    continue
                start = token.start(kind)
                for terminal in plan:
                    if (reading := terminal.read(self, raw, start)) is not None:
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
                    nested = suspended[-1][4]
                    if nested.finish is not None:
                        value = nested.finish(value, position)
                        if type(value) is Nested:
                            return self._switch_to(value)
                        if type(value) is ParsedOp and value.end > position:
                            token = next_token(text, position := value.end, limit)
                    automaton, run, started_at, key, _ = suspended.pop()
                    self._automaton, self._run = automaton, run
                    start, self._started_at = self._started_at, started_at
                    if not _feed(run, Token(key, value)):  # A merged look-ahead again: the text is for an outer run.
                        token = next_token(text, position := start, limit)
                    continue
                if type(reading) is Nested:
                    suspended.append((automaton, run, self._started_at, terminal.key, reading))
                    if len(suspended) > MAX_NESTING:
                        self._check_depth(start)
                    self._automaton = automaton = reading.automaton
                    self._run = run = automaton.start()
                    self._started_at, end = start, reading.start
                else:
                    run.feed_token(Token(terminal.key, reading[0]))
                    end = reading[1]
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
        expected = self._automaton.states[self._run.state_stack[-1]]
        today = respellings().renamed_keyword(raw, expected) if kind == lexer.WORD else None
        if today is None or not self.accepts(today):
            raise self._unexpected(kind, raw, previous_end, start)
        return Token(today)

    def _check_depth(self, offset: int) -> None:
        regions, attribute = len(self.structure.scopes.stack), self.core("attribute")
        # A region takes two runs, its op's and its own. An attribute that is a type or a dictionary adds no level.
        inside_op = self._suspended[2 * regions + 1 :]
        levels = sum(automaton is not attribute or len(run.state_stack) > 1 for automaton, run, *_ in inside_op)
        if max(regions, levels) > MAX_NESTING:
            raise TextError(f"nesting is limited to {MAX_NESTING} levels", offset)

    def _unexpected(self, kind: int, raw: str, previous_end: int, start: int) -> TextError:
        if kind == lexer.STRAY and "\udc80" <= raw <= "\udcff":
            return TextError(f"unexpected byte 0x{ord(raw) & 0xFF:02X}, which is not UTF-8", start)
        if kind == lexer.STRAY:
            return TextError(f"unexpected character {raw!a} (U+{ord(raw):04X})", start)
        symbols = [symbol for symbol in self._automaton.grammar.expected(self._run) if symbol != END]
        names = sorted({TERMINALS[key].description if key in TERMINALS else f"'{key}'" for key in symbols})
        construct = next((name for rule, name in _CONSTRUCTS.items() if self._automaton is self.core(rule)), None)
        if ("$NEXT_OP" in symbols and construct) or (
            len(names) > _MOST_CHOICES_LISTED and construct and len(self._run.state_stack) == 1
        ):
            names = [construct]
        choices = " or ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
        found = "the input ends" if kind == lexer.END_OF_INPUT else f"found '{raw[:40]}'"
        return TextError(f"expected {choices}, but {found}", start if "$NEXT_OP" in symbols and raw else previous_end)

    def may_take(self, terminal: str) -> bool:
        """A quick test that can say yes wrongly; `accepts` is exact."""
        return terminal in self._automaton.states[self._run.state_stack[-1]]

    def accepts(self, terminal: str) -> bool:
        return self._automaton.grammar.accepts(self._run, terminal)

    def _new_automaton(
        self, key: object, grammar: Grammar, start: str, action_for: Callable[[Rule], Action]
    ) -> Automaton:
        automaton = self._automata[key] = Automaton(grammar, start, list(TERMINALS), action_for)
        return automaton

    def core(self, start: str) -> Automaton:
        return self._automata.get(start) or self._new_automaton(start, _core_grammar(), start, self._core_action)

    def _core_action(self, rule: Rule) -> Action:
        method = getattr(self.structure, rule.alias, None)
        return rule.default_action() if method is None else rule.calling(method)

    def attribute_body(self, kind: type[DialectAttribute], start: str) -> Automaton:
        return self._automata.get((kind, start)) or self._new_automaton(
            (kind, start), _grammar(attribute_grammar_text(kind), ATTRIBUTE_STARTS), start, Rule.default_action
        )

    def _op_automaton(self, kind: type[Op]) -> Automaton:
        syntax, open_ops = syntax_of(kind), self.structure.open_ops
        directives: dict[str, Any] = {f"e{number}": part.parse for number, part in enumerate(syntax.directives)}

        def action_for(rule: Rule) -> Action:
            value_of, parse = rule.default_action(), directives.get(rule.name)
            return value_of if parse is None else lambda parts: parse(open_ops[-1].draft, value_of(parts))

        return self._new_automaton(kind, _grammar(syntax.grammar), "start", action_for)

    def other_spellings(self, written: str) -> Sequence[Spelling]:
        if written not in self._other_spellings:
            self._other_spellings[written] = respellings().spellings(written, self.catalog)
        return self._other_spellings[written]

    def custom_op(self, written: str, start: int) -> Reading:
        scope = self.structure.scopes.current
        key = scope.default_dialect, written
        spelling = self._todays_spellings.get(key) or self._todays_spelling(*key, start)
        if spelling is not None:
            self._todays_spellings[key] = spelling
            return self._attempt(OpInProgress(start, written), spelling)
        # In the region of an opaque op, a name with no dialect is of that op's dialect.
        others = self.other_spellings(written) if "." in written or not scope.foreign_dialect else ()
        if not others:
            return self._opaque_op(written, start)
        return self._attempt(OpInProgress(start, written, others_tried=1), others[0])

    def _todays_spelling(self, default_dialect: str, written: str, start: int) -> Spelling | None:
        kind = self.catalog.find(written if "." in written else f"{default_dialect}.{written}", Op)
        if kind is not None and kind.syntax is None:
            raise TextError(f"'{written}' has no custom form; write it in generic form, with quotes", start)
        return None if kind is None else Spelling(kind, kind)

    def _attempt(self, op: OpInProgress, spelling: Spelling) -> Nested:
        op.spelling, op.draft = spelling, Draft(spelling.form.definition)
        self.structure.open_ops.append(op)
        automaton = self._automata.get(spelling.form) or self._op_automaton(spelling.form)
        return Nested(automaton, op.start + len(op.written), lambda value, end: self.structure.custom_form(end))

    def _respell(self, fault: TextError, progress: int) -> int:
        """Start the op that has failed again in another spelling, and say from where; or else raise an error."""
        open_ops = self.structure.open_ops
        op = open_ops[-1] if open_ops else None
        if op is None or op.spelling is None or op.has_region:
            raise fault
        if self._automaton is not self._automata.get(op.spelling.form):
            raise fault
        # The spelling that got furthest is the one that was meant.
        if op.best_failure is None or progress > op.best_failure[0]:
            op.best_failure = progress, fault
        others = self.other_spellings(op.written)
        if op.others_tried == len(others):
            raise op.best_failure[1]
        op.others_tried += 1
        return self._switch_to(self._attempt(open_ops.pop(), others[op.others_tried - 1]))

    def _switch_to(self, nested: Nested) -> int:
        """Put another parse in the place of the current one."""
        self._suspended[-1] = (*self._suspended[-1][:4], nested)
        self._automaton, self._run = nested.automaton, nested.automaton.start()
        return nested.start

    def _opaque_op(self, written: str, start: int) -> Reading:
        from pyopt.text.opaque import OpaqueReader

        if advice := respellings().REMOVED.get(written):
            raise TextError(f"custom op '{written}' is unknown: MLIR has removed it; {advice}", start)
        scope = self.structure.scopes.current
        name = written if "." in written else f"{scope.foreign_dialect or scope.default_dialect}.{written}"
        may_exist = not name.startswith(".") and not self.catalog.knows_whole_dialect(dialect_of(name))
        if may_exist and self.allow_unregistered:
            return OpaqueReader(self, name, written, start).read()
        hint = suggestion(name, self.catalog.declarations_of(dialect_of(name)), cutoff=0.9)
        advice = "; pass --allow-unregistered-dialect to keep it" if may_exist else ""
        raise TextError(f"custom op '{written}' is unknown{hint or self._dialect_hint(name) + advice}", start)

    def _dialect_hint(self, name: str) -> str:
        """For an op that exists in a dialect with nearly that name."""
        written, _, rest = name.partition(".")
        close = (f"{dialect}.{rest}" for dialect in close_matches(written, self.catalog.dialects(), cutoff=0.8))
        return next((f" (did you mean '{meant}'?)" for meant in close if self.catalog.find(meant, Op)), "")

    def generic_op(self, start: int) -> Nested:
        name, _ = read_string(self.text, start)
        kind = self.catalog.find(name, Op)
        if kind is None and ("." in name or not self.allow_unregistered):
            kind = self.catalog.find(respellings().renamed_op(name), Op)
        if kind is None:
            dialect = dialect_of(name)
            if not name or self.catalog.knows_whole_dialect(dialect):
                raise TextError(f"unregistered operation '{name}': the dialect '{dialect}' has no such op", start)
            if not self.allow_unregistered:
                raise TextError(f"operation '{name}' is unknown; pass --allow-unregistered-dialect to keep it", start)
        op = OpInProgress(start, name)
        if kind is not None:
            op.spelling, op.draft = Spelling(kind, kind), Draft(kind.definition)
        self.structure.open_ops.append(op)
        return Nested(self.core("generic"), start)


def _plan(row: dict[str, Any], kind: int, raw: str) -> Token | tuple[Terminal, ...]:
    """What a raw token can be in one state: a literal, if the state takes it, or else one of these terminals."""
    if kind in (lexer.WORD, lexer.PUNCTUATION) and raw in row:
        return Token(raw)
    return tuple(terminal for key, terminal in TERMINALS.items() if key in row and terminal.starts(kind, raw))


def _feed(run: Run, token: Token) -> bool:
    try:
        run.feed_token(token)
    except UnexpectedToken:
        return False
    return True
