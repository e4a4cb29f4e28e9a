"""The grammars of the core language, of op formats and of dialect attributes."""

from __future__ import annotations

import os
from functools import cache

from pyopt.decl import DialectAttribute
from pyopt.text.lalr import Grammar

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


def core_grammar_text() -> str:
    with open(os.path.join(os.path.dirname(__file__), "core.lark"), encoding="utf-8") as file:
        return file.read()


def attribute_grammar_text(kind: type[DialectAttribute]) -> str:
    return f'start: {kind.body_grammar()}\nwrapped: start ">"'


@cache
def core_grammar() -> Grammar:
    return Grammar(core_grammar_text(), CORE_STARTS)


grammar_of = cache(Grammar)
"""Ops with the same format share a grammar."""
