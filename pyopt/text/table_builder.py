"""Has Lark build the LALR table of a grammar.

Grammars here differ from plain Lark in one way: each `(...)` and `[...]` is a rule of its own. Lark would
expand n optional parts into 2^n rules, and would not say which of them matched.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from lark import Lark, Token
from lark.lexer import Lexer
from lark.parsers.lalr_analysis import Shift

from pyopt.text.tables import END, Table

_PRELUDE = """
some{x}: x -> first | some{x} "," x -> append
commas{x}: -> empty | some{x}
repeat{x}: -> empty | repeat{x} x -> append
"""
_REGION = "region: REGION_START REGION -> second\n"


class _NoLexer(Lexer):
    """Lark only builds tables for us; the tokens come from `parser.py`."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, *state: Any) -> Iterator[Token]:
        return iter(())


def build_table(grammar: str, starts: Sequence[str], *, strict: bool = False) -> Table:
    """With `strict`, a conflict that Lark would resolve by shifting is an error."""
    text, literals = _as_plain_lark(grammar)
    built = Lark(text, parser="lalr", lexer=_NoLexer, start=list(starts), strict=strict)
    table = built.parser.parser._parse_table
    numbers = {rule: number for number, rule in enumerate(built.rules)}

    def key(symbol: str) -> str:
        if symbol == END or symbol in literals:
            return literals.get(symbol, END)
        return f"${symbol}" if symbol.isupper() else f" {symbol}"

    rules = []
    for rule in built.rules:
        symbols = [str(symbol.name) for symbol in rule.expansion]
        kept = tuple(position for position, symbol in enumerate(symbols) if symbol not in literals)
        first_literal = next((literals[symbol] for symbol in symbols if symbol in literals), None)
        rules.append((str(rule.origin.name), str(rule.alias or ""), len(symbols), kept, first_literal))
    rows = []
    for state in range(len(table.states)):
        row = sorted((key(str(symbol)), action) for symbol, action in table.states[state].items())
        codes = tuple(target if action is Shift else ~numbers[target] for _, (action, target) in row)
        rows.append((tuple(symbol for symbol, _ in row), codes))
    return Table(rules, rows, {start: (table.start_states[start], table.end_states[start]) for start in starts})


def _as_plain_lark(grammar: str) -> tuple[str, dict[str, str]]:
    """The grammar with its groups named and every terminal declared, and the text of each literal."""
    literals: dict[str, str] = {}
    groups: dict[str, str] = {}

    def name_literal(found: re.Match[str]) -> str:
        return f" {literals.setdefault(found[1], f'_L{len(literals)}')} " if found[1] else ""

    def name_group(found: re.Match[str]) -> str:
        body = " ".join((found[2] if found[1] is None else f"{found[1]} |").split())
        return f" {groups.setdefault(body, f'g{len(groups)}')} "

    text = _PRELUDE + ("" if "\nregion:" in grammar else _REGION) + grammar
    text, count = re.sub(r'"([^"]+)"|//.*', name_literal, text), 1
    while count:
        text, count = re.subn(r"\[([^][()]*)\]|\(([^][()]*)\)", name_group, text)
    # A rule that is one whole group takes its body, which saves a reduction each time.
    bodies = {name: body for body, name in groups.items()}
    text = re.sub(r"(?m)^(\w+:) *(g\d+) *$(?!\s*\|)", lambda found: f"{found[1]} {bodies[found[2]]}", text)
    text += "".join(f"\n{name}: {body}" for body, name in groups.items())
    terminals = sorted(set(re.findall(r"\b_?[A-Z][A-Z_0-9]*\b", text)))
    return f"{text}\n%declare {' '.join(terminals)}\n", {name: literal for literal, name in literals.items()}
