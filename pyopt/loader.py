"""Finds declarations by name, importing a dialect or a pass only when it is first needed.

A declaration is a class with its own `declared_as`: `arith.addf` for an op, `#arith.fastmath` for an
attribute, `!gpu.async.token` for a type, `--cse` for a pass.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TypeVar

T = TypeVar("T")


def declarations_in(module: ModuleType) -> Iterator[tuple[str, type]]:
    for member in list(vars(module).values()):
        if isinstance(member, type) and (name := vars(member).get("declared_as")):
            yield name, member


def dialect_of(name: str) -> str:
    return name.lstrip("#!").partition(".")[0]


def _built_in_dialects() -> dict[str, bool]:
    table: dict[str, bool] = import_module("pyopt.dialects").DIALECTS
    return table


def _built_in_passes() -> dict[str, str]:
    table: dict[str, str] = import_module("pyopt.passes").PASSES
    return table


@cache
def dialect_part(dialect: str, part: str) -> ModuleType | None:
    """A module of a built-in dialect that only some runs need, such as `canonical` or `semantics`."""
    name = f"pyopt.dialects.{dialect}.{part}"
    return import_module(name) if dialect in _built_in_dialects() and find_spec(name) else None


class Catalog:
    """The ops, types, attributes and passes that one run knows."""

    def __init__(self) -> None:
        self._declarations: dict[str, type] = {}
        self._imported: set[str] = set()

    def _import(self, module: str) -> None:
        if module not in self._imported:
            self._imported.add(module)
            self._declarations.update(declarations_in(import_module(module)))

    def find(self, name: str, kind: type[T]) -> type[T] | None:
        if name not in self._declarations:
            if name.startswith("--"):
                if module := _built_in_passes().get(name[2:]):
                    self._import(f"pyopt.passes.{module}")
                    self._declare_pass_aliases()
            elif (dialect := dialect_of(name)) in _built_in_dialects():
                self._import(f"pyopt.dialects.{dialect}")
        found = self._declarations.get(name)
        return found if found is not None and issubclass(found, kind) else None

    def _declare_pass_aliases(self) -> None:
        for name, declared in list(self._declarations.items()):
            if name.startswith("--"):
                self._declarations.update({f"--{alias}": declared for alias in vars(declared)["aliases"]})

    def dialects(self) -> list[str]:
        return sorted(_built_in_dialects())

    def knows_whole_dialect(self, dialect: str) -> bool:
        """Whether an op of this dialect that we lack is a mistake, rather than an op we never declared."""
        return _built_in_dialects().get(dialect, False)

    def declarations_of(self, dialect: str) -> dict[str, type]:
        if dialect in _built_in_dialects():
            self._import(f"pyopt.dialects.{dialect}")
        return {name: found for name, found in self._declarations.items() if dialect_of(name) == dialect}

    def pass_names(self) -> list[str]:
        """Every name that selects a pass, aliases included."""
        return list(_built_in_passes())
