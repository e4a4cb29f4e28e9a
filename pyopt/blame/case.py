"""A difference as a case that stands alone: the IR around one pass, and the command that runs just that pass."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from pyopt.blame.compiler import Compiler
from pyopt.blame.dumps import Excerpt
from pyopt.blame.follower import Request
from pyopt.blame.search import Culprit, Search, Watcher
from pyopt.blame.snapshots import Snapshot, SnapshotReader
from pyopt.blame.stages import UNSEEN_PASS, Stage
from pyopt.decl import SymbolTable, symbol_name
from pyopt.diagnostics import Error
from pyopt.processes import run_to_end
from pyopt.shrink.search import shrink_ir

_SECONDS_FOR_ONE_PASS = 60


class Case(NamedTuple):
    culprit: Culprit
    before: str
    after: str
    command: list[str] | None = None
    """Makes `after.mlir` from `before.mlir`. It has been seen to give the difference."""


def case_of(culprit: Culprit, reader: SnapshotReader) -> Case:
    return Case(culprit, reader.text(culprit.before.stage.snapshot), reader.text(culprit.after.snapshot))


def isolated(case: Case, compiler: Compiler, request: Request) -> Case:
    """The case with its command, if one pass alone can be made to show the difference."""
    if len(case.culprit.suspects) == 1 and case.culprit.suspects[0].flag:
        for program, flags in compiler.commands_for(case.culprit.suspects[0], _anchors(case.culprit)):
            command = [*program, "before.mlir", *flags, "-o", "after.mlir"]
            if again := _run_pass(case._replace(command=command), case.before, request):
                return again
    return case


def reduced(case: Case, request: Request, working: Callable[[str], None]) -> Case:
    """The smallest IR that the case's command still gets wrong."""
    # Inputs that are fixed for one signature would keep every argument, so do without them if they are not needed.
    free = request._replace(entry=None, given=None, lines={})
    if (request.given or request.lines or request.entry) and (again := _run_pass(case, case.before, free)):
        case, request = again, free
    rejected: set[int] = set()

    def accept(text: str, activity: str) -> bool:
        nonlocal case
        if hash(text) in rejected:
            return False
        working(f"reducing: {case.before.count(chr(10))} lines; {activity}")
        smaller = _run_pass(case, text, request)
        if smaller is None or _stops(smaller) != _stops(case):
            rejected.add(hash(text))
            return False
        case = smaller
        return True

    shrink_ir(case.culprit.before.root, accept)
    return case


def _stops(case: Case) -> bool:
    """A wrong value must not shrink to a run that stops, which may be another bug."""
    return isinstance(case.culprit.difference.problem, Error)


def _anchors(culprit: Culprit) -> list[str]:
    root, symbol = culprit.before.root, culprit.suspects[0].symbol
    target = next((op for op in root.walk() if symbol and symbol_name(op) == symbol.strip('"')), root)
    return [op.name for op in (target, *target.ancestors()) if op is target or isinstance(op, SymbolTable)][::-1]


def _run_pass(case: Case, before: str, request: Request) -> Case | None:
    """None unless the case's command changes what that text computes."""
    assert case.command is not None
    with tempfile.TemporaryDirectory(prefix="pyopt-blame-") as folder:
        paths = {name: os.path.join(folder, name) for name in ("before.mlir", "after.mlir")}
        Path(paths["before.mlir"]).write_text(before, "utf-8", "surrogateescape")
        status, _ = run_to_end([paths.get(word, word) for word in case.command], _SECONDS_FOR_ONE_PASS)
        if status != 0 or not os.path.isfile(paths["after.mlir"]):
            return None
        after = Path(paths["after.mlir"]).read_text("utf-8", "surrogateescape")
    sides = (UNSEEN_PASS, "before.mlir", before), (case.culprit.suspects[0], "after.mlir", after)
    stages = (Stage(at, banner, Snapshot(Excerpt(name, 1, (text,)))) for at, (banner, name, text) in enumerate(sides))
    search = Search(request, Watcher())
    try:
        search.run(stages)
    except Error:  # The entry is gone, or the given inputs no longer fit it.
        return None
    return search.culprit and Case(search.culprit, before, after, case.command)
