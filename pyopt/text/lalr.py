"""Runs a table on Lark's `ParserState`. That class is not public, so only this module names it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import attrgetter, itemgetter
from typing import Any, Protocol

from lark.exceptions import UnexpectedToken
from lark.parsers.lalr_analysis import Reduce, Shift
from lark.parsers.lalr_parser_state import ParserState

from pyopt.text.table_cache import load_table
from pyopt.text.tables import END

__all__ = ["END_TOKEN", "Action", "Automaton", "Grammar", "Rule", "Run", "Token", "UnexpectedToken"]

Action = Callable[[list[Any]], Any]
"""Gets the values of all the parts of a rule, literals included, and gives the rule's value."""


class Token:
    __slots__ = ("type", "value")

    def __init__(self, type: str, value: Any = None) -> None:
        self.type = type
        self.value = value


END_TOKEN = Token(END)


class _Symbol:
    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name


class Rule:
    """Stands in for Lark's rule class, whose hash is slow."""

    __slots__ = ("alias", "expansion", "first_literal", "kept", "name", "origin")

    def __init__(self, name: str, alias: str, length: int, kept: tuple[int, ...], first_literal: str | None) -> None:
        self.name, self.alias, self.kept, self.first_literal = name, alias, kept, first_literal
        self.origin = _Symbol(f" {name}")
        self.expansion = (None,) * length

    def default_action(self) -> Action:
        """A list for the list rules; else the parts that are not literals, or failing those the first literal."""
        if self.alias:
            return _LIST_ACTIONS[self.alias]
        return itemgetter(*self.kept) if self.kept else lambda parts: self.first_literal

    def calling(self, function: Callable[..., Any]) -> Action:
        """The action that passes `function` the parts that are not literals."""
        if not self.kept:
            return lambda parts: function()
        pick = itemgetter(*self.kept)
        if len(self.kept) == 1:
            return lambda parts: function(pick(parts))
        return lambda parts: function(*pick(parts))


def _append(parts: list[Any]) -> Any:
    parts[0].append(parts[-1])
    return parts[0]


_LIST_ACTIONS: dict[str, Action] = {"empty": list, "first": list, "append": _append, "second": itemgetter(1)}


class Run(Protocol):
    """One parse in progress."""

    state_stack: list[int]
    value_stack: list[Any]

    def feed_token(self, token: Token, is_end: bool = False) -> Any: ...


class Grammar:
    """A table, ready to run. It holds nothing of any one parse, so all parsers share it."""

    def __init__(self, text: str, starts: Sequence[str] = ("start",)) -> None:
        table = load_table(text, starts)
        self.starts = table.starts
        # A negative code, `~rule`, counts from the end.
        actions: list[tuple[object, Any]] = [(Shift, state) for state in range(len(table.rows))]
        self.rules = [Rule(*rule) for rule in table.rules]
        actions += [(Reduce, rule) for rule in reversed(self.rules)]
        self.rows = [dict(zip(symbols, map(actions.__getitem__, codes), strict=True)) for symbols, codes in table.rows]
        self.plans: list[dict[str | int, Any]] = [{} for _ in table.rows]
        """For the parser's use: what it has worked out about each state."""

    def accepts(self, run: Run, terminal: str) -> bool:
        """Whether the terminal could come next. A row alone may overstate that, since LALR merges states."""
        stack = list(run.state_stack)
        while terminal in self.rows[stack[-1]]:
            action, rule = self.rows[stack[-1]][terminal]
            if action is Shift:
                return True
            del stack[len(stack) - len(rule.expansion) :]
            stack.append(self.rows[stack[-1]][rule.origin.name][1])
            if terminal == END and any(stack[-1] == last for _, last in self.starts.values()):
                return True
        return False

    def expected(self, run: Run) -> list[str]:
        symbols = self.rows[run.state_stack[-1]]
        return [symbol for symbol in symbols if not symbol.startswith(" ") and self.accepts(run, symbol)]


class Automaton:
    """One start rule of a grammar, with the actions of one parser. Lark takes it for its `ParseConf`."""

    __slots__ = ("callbacks", "end_state", "grammar", "plans", "start_state", "states")

    def __init__(self, grammar: Grammar, start: str, callbacks: dict[str | Rule, Action]) -> None:
        self.grammar, self.states, self.plans = grammar, grammar.rows, grammar.plans
        self.start_state, self.end_state = grammar.starts[start]
        self.callbacks = callbacks

    @staticmethod
    def for_each_start(
        grammar: Grammar, terminals: Sequence[str], action_for: Callable[[Rule], Action]
    ) -> dict[str, Automaton]:
        callbacks: dict[str | Rule, Action] = dict.fromkeys(terminals, attrgetter("value"))
        callbacks.update((rule, action_for(rule)) for rule in grammar.rules)
        return {start: Automaton(grammar, start, callbacks) for start in grammar.starts}

    def start(self) -> Run:
        state_class: Any = ParserState
        run: Run = state_class(self, None)
        return run
