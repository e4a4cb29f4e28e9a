"""What the parser needs to read an op that is not spelled as in MLIR 22. The tables are in `dialects/respellings`."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from importlib import import_module
from typing import Any, NamedTuple, Protocol

from pyopt.decl import Draft, Op
from pyopt.ir import Builder, DictionaryAttr, Operation
from pyopt.loader import Catalog


class Spelling(NamedTuple):
    """One way to write an op of class `kind`."""

    kind: type[Op]
    form: type[Op]
    """The class whose syntax is read: `kind`, or a subclass that has another."""
    complete: Callable[[Draft], None] | None = None
    """Fills in what the form leaves out. If it raises `Invalid`, the next spelling is tried."""
    rebuild: Callable[[Any, Builder], None] | None = None
    """Mends the new op. The builder inserts before it."""


class Respellings(Protocol):
    REMOVED: dict[str, str]

    def spellings(self, written: str, catalog: Catalog) -> Sequence[Spelling]: ...

    def renamed_op(self, name: str) -> str: ...

    def was_unknown(self, name: str) -> bool: ...

    def renamed_keyword(self, word: str, expected: Container[str]) -> str | None: ...

    def rename_terminator(self, op: Op, last: Operation, today: type[Operation]) -> None: ...

    def update_properties(self, draft: Draft) -> None: ...

    def drop_newer_defaults(self, draft: Draft, properties: DictionaryAttr) -> None: ...


def respellings() -> Respellings:
    """Imported only once today's syntax has failed."""
    module: Any = import_module("pyopt.dialects.respellings")
    tables: Respellings = module
    return tables
