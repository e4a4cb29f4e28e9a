"""Compares two modules, function by function."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyopt.decl import FunctionLike
from pyopt.diagnostics import Diagnostic
from pyopt.interp import Array, calling
from pyopt.interp.machine import Linker
from pyopt.ir import Operation
from pyopt.validate.baseline import Baseline, Options
from pyopt.validate.inputs_lines import InputsLine, lines_for
from pyopt.validate.interface import ChangedType
from pyopt.validate.verdicts import Differs, Same, Unchecked, Verdict
from pyopt.validate.version import Version

_PATIENCE = 4
"""Here each function is compared once, and not after each pass."""


class Side(NamedTuple):
    root: Operation
    phrase: str
    """Such as "in a.mlir"."""


def compared_functions(root: Operation, entry: str | None = None) -> dict[str, FunctionLike]:
    """The one that is named, or else the public ones. Raises `Error` if there is none."""
    functions = calling.public_functions(root)
    return functions if functions and entry is None else dict([calling.find_entry(root, entry)])


def compare_modules(
    first: Side,
    second: Side,
    functions: dict[str, FunctionLike],
    options: Options,
    lines: dict[str, list[InputsLine]],
    given: Sequence[Array] | None = None,
) -> Iterator[tuple[Verdict, Diagnostic]]:
    """For each of these functions of the first module, the verdict, and a remark or an error that states it."""
    options = options._replace(patience=_PATIENCE)
    others, symbols = calling.functions_of(second.root), Linker()
    for name, function in functions.items():
        verdict: Verdict = Unchecked(f"it is missing {second.phrase}")
        if name in others:
            old, new = Version(function, symbols), Version(others[name], symbols)
            try:
                verdict = Baseline(old, options, lines_for(name, lines), given).compare(old, new)
            except Unchecked as reason:
                verdict = reason
        if isinstance(verdict, ChangedType):
            verdict = Unchecked(f"it has the type {others[name].signature} {second.phrase}")
        if isinstance(verdict, Differs):
            message = f"@{name} differs: {verdict.text(first.phrase, second.phrase)}"
            yield verdict, Diagnostic("error", message, function.location, verdict.notes(function))
        elif isinstance(verdict, Same):
            yield verdict, Diagnostic("remark", f"@{name}: {verdict.summary()}", function.location)
        else:
            yield verdict, verdict.said_of(name, function, strict=True)
