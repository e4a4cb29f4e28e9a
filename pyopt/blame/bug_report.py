"""The README of a saved case: Markdown to paste into an issue. All that comes from a dump stands in code blocks."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence

from pyopt.blame.case import Case
from pyopt.blame.compiler import Compiler

_LONGEST_FILE_SHOWN = 8000


def readme(case: Case, comparison: Sequence[str], compiler: Compiler | None, our_version: str) -> str:
    """`comparison` is the `pyopt-run` command that shows the difference, from within the case's folder."""
    flags = [f"`{suspect.flag}`" if suspect.flag else "a pass" for suspect in case.culprit.suspects]
    subject = flags[0] if len(flags) == 1 else f"One of the passes from {flags[0]} to {flags[-1]}"
    parts = [f"# {subject} changes what a program computes", _block("text", case.culprit.message()), "## To reproduce"]
    if case.command is None:
        parts.append("`before.mlir` and `after.mlir` are the compiler's IR on each side of the change.")
    else:
        parts += ["The pass alone makes `after.mlir` from `before.mlir`:", _block("sh", shlex.join(case.command))]
    parts += [f"pyopt {our_version} runs both on the same inputs, and shows the difference:"]
    parts += [_block("sh", shlex.join(comparison))]
    for name, text in (("before.mlir", case.before), ("after.mlir", case.after)):
        parts += [f"## {name}", _block("mlir", text)] if len(text) <= _LONGEST_FILE_SHOWN else []
    if compiler is not None:
        parts += ["## Found in", _block("sh", shlex.join(compiler.command))]
        parts += [_block("text", version)] if (version := compiler.version()) else []
    return "\n\n".join(parts) + "\n"


def _block(language: str, text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.strip()}\n{fence}"
