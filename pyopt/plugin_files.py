"""Runs a user's plugin file, and finds the line of it that an exception came from."""

from __future__ import annotations

import ast
import os
import sys
import traceback
from collections.abc import Collection
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import decode_source, module_from_spec
from types import ModuleType

from pyopt.diagnostics import NOWHERE, Diagnostic, Location, Position, Source, error_at

_modules: dict[tuple[str, bytes], ModuleType] = {}
"""A file that has not changed is run once, so that its op classes stay the same from module to module."""


def run_plugin_file(path: str) -> ModuleType:
    try:
        with open(path, "rb") as file:
            content = file.read()
    except OSError as fault:
        raise error_at(NOWHERE, f"cannot read the plugin '{path}': {fault.strerror}") from None
    key = os.path.realpath(path), content
    if key not in _modules:
        name = f"_pyopt_plugin_{len(_modules)}"
        module = module_from_spec(ModuleSpec(name, SourceFileLoader(name, path)))
        module.__file__ = path
        sys.modules[module.__name__] = module  # annotations are resolved through it
        try:
            exec(compile(content, path, "exec", dont_inherit=True), vars(module))
        except (Exception, SystemExit) as fault:
            del sys.modules[module.__name__]
            found = blame(fault, [path]) or Diagnostic("error", _describe(fault), line_in(path, 1))
            raise error_at(found.location, found.message) from fault
        _modules[key] = module
    return _modules[key]


def file_of(kind: type) -> str:
    return getattr(sys.modules.get(kind.__module__), "__file__", None) or ""


def blame(fault: BaseException, paths: Collection[str]) -> Diagnostic | None:
    """An error at the innermost line of these files that `fault` passed through."""
    if isinstance(fault, SyntaxError) and fault.filename in paths:
        location = line_in(fault.filename or "", fault.lineno or 1, (fault.offset or 1) - 1)
        return Diagnostic("error", f"{type(fault).__name__}: {fault.msg}", location)
    for frame in reversed(traceback.extract_tb(fault.__traceback__)):
        if frame.filename in paths:
            return Diagnostic("error", _describe(fault), line_in(frame.filename, frame.lineno or 1, frame.colno or 0))
    return None


def _describe(fault: BaseException) -> str:
    return f"{type(fault).__name__}: {fault}".removesuffix(": ")


def _read(path: str) -> Source:
    try:
        with open(path, "rb") as file:
            return Source(path, decode_source(file.read()))
    except (OSError, SyntaxError, ValueError):
        return Source(path, "")


def line_in(path: str, line: int, column: int = 0) -> Location:
    source = _read(path)
    return Position(source, source.line_starts[min(line, len(source.line_starts)) - 1] + max(column, 0))


def declaration_of(kind: type, member: str = "") -> Location:
    """Where a class is declared, or where it assigns or annotates `member`."""
    path = file_of(kind)
    for node in ast.walk(ast.parse(_read(path).text)):
        if isinstance(node, ast.ClassDef) and node.name == kind.__name__:
            statements = (each for each in node.body if isinstance(each, ast.Assign | ast.AnnAssign))
            named = (
                each for each in statements if member and ast.unparse(each).startswith((f"{member}:", f"{member} ="))
            )
            found = next(named, node)
            return line_in(path, found.lineno, found.col_offset)
    return line_in(path, 1)
