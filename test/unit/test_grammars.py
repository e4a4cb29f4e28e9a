"""Lark would resolve a shift/reduce conflict silently, so every grammar is built strictly here."""

import pytest

from pyopt.decl import DialectAttribute, Op
from pyopt.decl.syntax import syntax_of
from pyopt.loader import Catalog
from pyopt.text.grammars import ATTRIBUTE_STARTS, CORE_STARTS, attribute_grammar_text, core_grammar_text
from pyopt.text.table_builder import build_table


def test_core_grammar_has_no_conflict():
    assert build_table(core_grammar_text(), CORE_STARTS, strict=True).rows


@pytest.mark.parametrize("dialect", Catalog().dialects())
def test_dialect_grammars_have_no_conflict(dialect):
    grammars = {}
    for name, kind in Catalog().declarations_of(dialect).items():
        if issubclass(kind, DialectAttribute):
            grammars[attribute_grammar_text(kind), ATTRIBUTE_STARTS] = name
        elif issubclass(kind, Op) and kind.syntax is not None:
            grammars[syntax_of(kind).grammar, ("start",)] = name
    for (text, starts), name in grammars.items():
        print(name)
        assert build_table(text, starts, strict=True).rows
