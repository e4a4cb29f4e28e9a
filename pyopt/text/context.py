"""What the readers of terminals share with the parser that calls them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from pyopt.decl import DialectAttribute, Op
from pyopt.decl.syntax import syntax_of
from pyopt.diagnostics import Source
from pyopt.loader import Catalog
from pyopt.text.grammars import ATTRIBUTE_STARTS, attribute_grammar_text, core_grammar, grammar_of
from pyopt.text.lalr import Action, Automaton, Rule, Run
from pyopt.text.respelling import Spelling, respellings
from pyopt.text.structure import Structure


class Nested(NamedTuple):
    """A parse of `automaton` from `start`. `finish` turns its value and its end into the terminal's value."""

    automaton: Automaton
    start: int
    finish: Callable[[Any, int], Any] | None = None


Reading = tuple[Any, int] | Nested | None
"""A value and the offset after it, or a parse to run, or None if the text is something else."""


class Context:
    def __init__(
        self, source: Source, catalog: Catalog, end: int, allow_unregistered: bool, terminals: Iterable[str]
    ) -> None:
        self.source = source
        self.text = source.text
        self.end = end
        self.catalog = catalog
        self.allow_unregistered = allow_unregistered
        self.structure = Structure(source, end)
        self.remembered: dict[str, Any] = {}
        """Attributes and dictionaries by their text."""
        self.todays_spellings: dict[tuple[str, str], Spelling] = {}
        """By the default dialect and the name as written."""
        self.generic_names: set[str] = set()
        """Of the declared ops that have been met in generic form."""
        self.left_unregistered: set[str] = set()
        """Names whose generic form is read as if they had no declaration."""
        self._other_spellings: dict[str, Sequence[Spelling]] = {}
        self._terminals = list(terminals)
        self.core = Automaton.for_each_start(core_grammar(), self._terminals, self._core_action)
        self.op_automata: dict[type[Op], Automaton] = {}
        self._attribute_automata: dict[type[DialectAttribute], dict[str, Automaton]] = {}
        self.automaton = self.core["file"]
        self.run: Run = self.automaton.start()
        """The innermost parse in progress, which is one of `automaton`."""

    def may_take(self, terminal: str) -> bool:
        """A quick test that can say yes wrongly; `accepts` is exact."""
        return terminal in self.automaton.states[self.run.state_stack[-1]]

    def accepts(self, terminal: str) -> bool:
        return self.automaton.grammar.accepts(self.run, terminal)

    def other_spellings(self, written: str) -> Sequence[Spelling]:
        if written not in self._other_spellings:
            self._other_spellings[written] = respellings().spellings(written, self.catalog)
        return self._other_spellings[written]

    def _core_action(self, rule: Rule) -> Action:
        method = getattr(self.structure, rule.alias, None)
        return rule.default_action() if method is None else rule.calling(method)

    def attribute_body(self, kind: type[DialectAttribute], start: str) -> Automaton:
        if kind not in self._attribute_automata:
            grammar = grammar_of(attribute_grammar_text(kind), ATTRIBUTE_STARTS)
            self._attribute_automata[kind] = Automaton.for_each_start(grammar, self._terminals, Rule.default_action)
        return self._attribute_automata[kind][start]

    def add_op_automaton(self, kind: type[Op]) -> Automaton:
        syntax, open_ops = syntax_of(kind), self.structure.open_ops
        directives: dict[str, Any] = {f"e{number}": part.parse for number, part in enumerate(syntax.directives)}

        def action_for(rule: Rule) -> Action:
            value_of, parse = rule.default_action(), directives.get(rule.name)
            if parse is None:
                return value_of
            if rule.kept == (0,) and not rule.alias:
                return lambda parts: parse(open_ops[-1].draft, parts[0])
            return lambda parts: parse(open_ops[-1].draft, value_of(parts))

        automata = Automaton.for_each_start(grammar_of(syntax.grammar), self._terminals, action_for)
        return self.op_automata.setdefault(kind, automata["start"])
