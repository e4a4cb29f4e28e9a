"""The symbols that an op mentions, and names for new ones."""

from __future__ import annotations

import re

from pyopt import ir
from pyopt.decl import symbol_name
from pyopt.ir import Operation


def mentioned_symbols(op: Operation) -> list[str]:
    pending: list[object] = [op.properties, op.attributes, *getattr(op, "pieces", ())]
    names: list[str] = []
    for each in pending:
        if isinstance(each, ir.SymbolRefAttr):
            names += each.path
        elif isinstance(each, ir.DictionaryAttr | ir.ArrayAttr):
            pending += each.elements if isinstance(each, ir.ArrayAttr) else each.entries.values()
        elif isinstance(each, str | ir.OpaqueAttr):
            names += [quoted or bare for quoted, bare in re.findall(r'@(?:"([^"]*)"|([\w$.-]+))', str(each))]
    return names


class FreshNames:
    """Gives names that a symbol table does not have, each once."""

    def __init__(self, table: Operation) -> None:
        self._taken = {symbol_name(op) or getattr(op, "symbol", None) for op in table.regions[0].blocks[0].ops}
        self._counts: dict[str, int] = {}

    def new(self, stem: str) -> str:
        name = stem
        while name in self._taken:
            self._counts[stem] = self._counts.get(stem, -1) + 1
            name = f"{stem}_{self._counts[stem]}"
        self._taken.add(name)
        return name
