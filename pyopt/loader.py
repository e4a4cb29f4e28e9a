"""Finds declarations by name, importing a dialect, a pass or a plugin only when it is first needed.

A declaration is a class with its own `declared_as`: `arith.addf` for an op, `#arith.fastmath` for an
attribute, `!gpu.async.token` for a type, `--cse` for a pass.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TypeVar

from pyopt.diagnostics import NOWHERE, DeclarationError, Diagnostic, Error, error_at

T = TypeVar("T")

ENTRY_POINT_GROUP = "pyopt.plugins"


def declarations_in(module: ModuleType) -> Iterator[tuple[str, type]]:
    for member in list(vars(module).values()):
        if isinstance(member, type) and (name := vars(member).get("declared_as")):
            yield name, member
            for alias in member.aliases if name.startswith("--") and hasattr(member, "aliases") else ():
                yield f"--{alias}", member


def dialect_of(name: str) -> str:
    return name.lstrip("#!").partition(".")[0]


@cache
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
    """The ops, types, attributes and passes that one run knows: ours, and those of its plugins."""

    def __init__(self, check_declaration: Callable[[type], None] = lambda kind: None) -> None:
        """`check_declaration` sees each class of a plugin as it is loaded, and may raise `DeclarationError`."""
        self._check_declaration = check_declaration
        self.plugin_paths: list[str] = []
        """As given to `load_plugin`."""
        self._declarations: dict[str, type] = {}
        self._from_plugins: dict[str, type] = {}
        self._plugin_files: set[str] = set()
        self._imported: set[str] = set()

    def find(self, name: str, kind: type[T]) -> type[T] | None:
        found = self._declarations.get(name) or self._find_built_in(name)
        if found is None and (name.startswith("--") or dialect_of(name) not in _built_in_dialects()):
            self._load_installed_plugins()
            found = self._declarations.get(name)
        return found if found is not None and issubclass(found, kind) else None

    def _find_built_in(self, name: str) -> type | None:
        if name.startswith("--"):
            if module := _built_in_passes().get(name[2:]):
                self._import(f"pyopt.passes.{module}")
        elif (dialect := dialect_of(name)) in _built_in_dialects():
            self._import(f"pyopt.dialects.{dialect}")
        return self._declarations.get(name)

    def _import(self, module: str) -> None:
        if module not in self._imported:
            self._imported.add(module)
            self._declarations.update(declarations_in(import_module(module)))

    def dialects(self) -> list[str]:
        self._load_installed_plugins()
        added = (dialect_of(name) for name in self._from_plugins if not name.startswith("--"))
        return sorted({*_built_in_dialects(), *added})

    def knows_whole_dialect(self, dialect: str) -> bool:
        """Whether an op of this dialect that we lack is a mistake, rather than an op we never declared."""
        return _built_in_dialects().get(dialect, False)

    def declarations_of(self, dialect: str) -> dict[str, type]:
        self._find_built_in(dialect)
        return {name: found for name, found in self._declarations.items() if dialect_of(name) == dialect}

    def pass_names(self) -> list[str]:
        """Every name that selects a pass, aliases included. It looks for installed plugins, which takes time."""
        self._load_installed_plugins()
        return [*_built_in_passes(), *(name[2:] for name in self._from_plugins if name.startswith("--"))]

    def load_plugin(self, path: str) -> None:
        """Run a Python file and add what it declares. Raises `Error`, at the line of any mistake in it."""
        from pyopt.plugin_files import run_plugin_file

        self._add_plugin(run_plugin_file(path))
        self.plugin_paths.append(path)

    def _load_installed_plugins(self) -> None:
        if ENTRY_POINT_GROUP in self._imported:
            return
        self._imported.add(ENTRY_POINT_GROUP)
        for module in _installed_plugins():
            self._add_plugin(module)

    def _add_plugin(self, module: ModuleType) -> None:
        from pyopt.plugin_files import declaration_of, file_of

        self._plugin_files.add(module.__file__ or "")
        for name, kind in declarations_in(module):
            if kind.__module__.startswith("pyopt.") or self._declarations.get(name) is kind:
                continue
            if self._find_built_in(name) is not None:
                raise error_at(declaration_of(kind), f"'{name}' is declared already")
            try:
                self._check_declaration(kind)
            except DeclarationError as fault:
                raise error_at(declaration_of(kind, fault.member), str(fault)) from fault
            self._declarations[name] = self._from_plugins[name] = kind
            self._plugin_files.add(file_of(kind))

    def blame(self, fault: BaseException) -> Diagnostic | None:
        """If a plugin is at fault for an unexpected exception, the error to show at its file and line."""
        if not self._plugin_files:
            return None
        from pyopt.plugin_files import blame, declaration_of

        found = blame(fault.__cause__ or fault, self._plugin_files)
        culprit = type(getattr(fault, "culprit", None))
        if culprit in self._from_plugins.values():
            return Diagnostic("error", str(fault), found.location if found else declaration_of(culprit))
        return found


@cache
def _installed_plugins() -> list[ModuleType]:
    from importlib.metadata import entry_points

    modules = []
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        try:
            modules.append(import_module(entry.module))
        except Exception as fault:
            raise _broken_plugin(entry.name, entry.module, fault) from fault
    return modules


def _broken_plugin(name: str, module: str, fault: Exception) -> Error:
    from pyopt.plugin_files import blame

    try:
        spec = find_spec(module)
    except Exception:
        spec = None
    found = blame(fault, [spec.origin]) if spec and spec.origin else None
    message = f"the installed plugin '{name}' failed to load: {found.message if found else fault}"
    return error_at(found.location if found else NOWHERE, message)
