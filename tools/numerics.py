"""`--verify-numerics`: runs each function before the pipeline, and again after each pass that changes it."""

from __future__ import annotations

import os
import shlex
import sys
import tempfile
import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Literal

from pyopt import ir
from pyopt.decl import FunctionLike, SymbolTable, symbol_name, symbol_visibility
from pyopt.diagnostics import Diagnostic, Error, Source
from pyopt.interp import Array, Settings
from pyopt.interp.calling import has_body, members
from pyopt.interp.machine import Linker
from pyopt.ir import Operation
from pyopt.ir.equivalence import fingerprint
from pyopt.pipeline.base import Pass
from pyopt.pipeline.manager import Observer
from pyopt.rewrite import Report
from pyopt.text.printer import print_pieces
from pyopt.tools.common.files import write_atomically
from pyopt.tools.common.interpreting import progress, settings_of, write_npy
from pyopt.tools.common.run_flags import Extent
from pyopt.validate.baseline import Baseline, Difference, Unchecked, Version
from pyopt.validate.inputs import inputs_lines, lines_for

Verdict = Literal["same", "differs", "not checked"]


class _Shadow:
    """A copy of the IR as it was before the current pass. It is brought up to date only where a pass has run."""

    def __init__(self, root: Operation) -> None:
        self.root = ir.clone(root)
        self.symbols = Linker()
        self.names: dict[Operation, str] = {root: root.symbol if isinstance(root, FunctionLike) else ""}
        """Of the real ops."""
        self.twins = dict(members(self.root, self.names[root]))
        self._fingerprints: dict[str, Hashable] = {}
        self._users: dict[str, dict[str, None]] = {}
        self._note(members(root, self.names[root]))

    def _note(self, changed: Iterable[tuple[str, Operation]]) -> None:
        for name, op in changed:
            self.names[op] = name
            if not isinstance(op, SymbolTable):
                self._fingerprints[name] = fingerprint(op)
                for inner in op.walk():
                    for _, value in inner.properties.items:
                        if isinstance(value, ir.SymbolRefAttr):
                            self._users.setdefault(value.path[-1], {})[name] = None

    def changed(self, name: str, now: dict[str, Operation]) -> list[str]:
        """What has been changed, added or removed in the op of that name, whose members are `now`."""
        gone = [one for one, _ in members(self.twins[name], name) if one not in now]
        leaves = ((one, op) for one, op in now.items() if not isinstance(op, SymbolTable))
        return gone + [one for one, op in leaves if self._fingerprints.get(one) != fingerprint(op)]

    def users_of(self, name: str) -> Iterable[str]:
        return self._users.get(name.rpartition("::")[2], ())

    def update(self, op: Operation, now: dict[str, Operation]) -> None:
        name = self.names[op]
        twin = self.twins[name]
        for old_name, old in list(members(twin, name)):
            del self.twins[old_name]
            self._fingerprints.pop(old_name, None)
            self.symbols.forget(old)
        twin.properties, twin.attributes = op.properties, op.attributes
        twin.regions = tuple(map(ir.clone_region, op.regions))
        for region in twin.regions:
            region.parent = twin
        self.twins.update(members(twin, name))
        self._note(now.items())


class NumericsObserver(Observer):
    """For one module. Each pass's verdicts go to `report.verdicts`."""

    def __init__(
        self,
        emit: Callable[[Diagnostic], None],
        source: Source,
        *,
        strict: bool = False,
        span: tuple[int, int] | None = None,
        plugins: Sequence[str] = (),
        saves_reproducer: bool = True,
        seed: int = 0,
        dynamic_size: int | None = None,
        grid: Extent | None = None,
        block: Extent | None = None,
        max_steps: int | None = None,
        max_memory: int | None = None,
    ) -> None:
        self.emit, self.is_strict, self.plugins, self.saves_reproducer = emit, strict, plugins, saves_reproducer
        self.seed, self.dynamic_size = seed, dynamic_size
        self.settings = settings_of(grid, block, max_steps, max_memory)
        self._lines = inputs_lines(source, span)
        self._symbols = Linker()
        self._functions: dict[str, FunctionLike] = {}
        self._baselines: dict[str, Baseline] = {}
        self._started = time.monotonic()

    def before_pipeline(self, root: Operation) -> None:
        self._root, self._shadow = root, _Shadow(root)
        with progress(sys.stderr, "before the passes: ", self._started):
            problems = [self._adopt(name, op) for op, name in self._shadow.names.items()]
        self._conclude([problem for problem in problems if problem] + self._stray_lines())

    def _stray_lines(self) -> list[Diagnostic]:
        used = {line.location for name in self._functions for line in lines_for(name, self._lines)}
        strays = [(name, lines[0]) for name, lines in self._lines.items() if lines[0].location not in used]
        return [
            Diagnostic("warning", f"this INPUTS line is for no function: @{name}", one.location) for name, one in strays
        ]

    def _adopt(self, name: str, op: Operation) -> Diagnostic | None:
        if not (isinstance(op, FunctionLike) and has_body(op)):
            return None
        self._functions[name] = op
        version, lines = Version(op, self._symbols), lines_for(name, self._lines)
        try:
            self._baselines[name] = Baseline.on_generated(version, self.settings, self.seed, self.dynamic_size, lines)
        except Unchecked as reason:
            return self._unchecked(name, op, reason)
        return None

    def _unchecked(self, name: str, op: Operation, reason: Unchecked) -> Diagnostic:
        severity: Literal["error", "warning"] = "error" if self.is_strict else "warning"
        return Diagnostic(severity, f"@{name} not checked: {reason}", op.location, reason.notes)

    def _conclude(self, problems: list[Diagnostic]) -> None:
        for warning in (problem for problem in problems if problem.severity == "warning"):
            self.emit(warning)
        if errors := [problem for problem in problems if problem.severity == "error"]:
            raise Error(*errors)

    def after_pass(self, current: Pass, op: Operation, report: Report) -> None:
        report.verdicts = {}
        shadow = self._shadow
        scope = next(one for one in (op, *op.ancestors()) if one in shadow.names)
        now = dict(members(scope, shadow.names[scope]))
        changed = shadow.changed(shadow.names[scope], now)
        for name, member in now.items():
            self._symbols.forget(member)
            shadow.names[member] = name
            if name in self._functions and isinstance(member, FunctionLike):
                self._functions[name] = member
        if not changed:
            return
        problems: list[Diagnostic] = []
        with progress(sys.stderr, f"after {current.name}: ", self._started):
            for name in self._affected(changed, is_local=isinstance(scope, FunctionLike)):
                if name not in self._functions:
                    continue
                is_gone = name in changed and not (name in now and has_body(now[name]))
                verdict, problem = self._removed(current, name) if is_gone else self._judge(current, name)
                problems += [problem] if problem else []
                if verdict is not None:
                    report.verdicts[name] = verdict
            # What is new is checked through its callers now, and by itself from here on.
            for name in (name for name in changed if name in now and name not in self._functions):
                self._adopt(name, now[name])
        self._conclude(problems)
        shadow.update(scope, now)

    def _affected(self, changed: list[str], *, is_local: bool) -> list[str]:
        """The changed symbols and their users. A pass on one function must keep it right for any caller, so
        callers are then run again only for a function that cannot be checked by itself."""
        names, seen, twins = list(changed), set(changed), self._shadow.twins
        for name in names:
            if is_local and name in self._baselines:
                continue
            is_initializer = name in twins and symbol_name(twins[name]) is None
            for user in self._functions if is_initializer else self._shadow.users_of(name):
                if user not in seen:
                    seen.add(user)
                    names.append(user)
        return names

    def _removed(self, current: Pass, name: str) -> tuple[Verdict | None, Diagnostic | None]:
        del self._functions[name]
        twin = self._shadow.twins[name]
        if self._baselines.pop(name, None) is None or symbol_visibility(twin) != "public":
            return None, None
        return "not checked", self._unchecked(name, twin, Unchecked(f"pass '{current.name}' has removed it"))

    def _judge(self, current: Pass, name: str) -> tuple[Verdict, Diagnostic | None]:
        function, twin = self._functions[name], self._shadow.twins[name]
        if name not in self._baselines:
            return "not checked", None
        assert isinstance(twin, FunctionLike)
        if function.signature is not twin.signature:
            del self._baselines[name]
            return "not checked", self._unchecked(name, function, Unchecked(f"pass '{current.name}' changes its type"))
        old, new = Version(twin, self._shadow.symbols), Version(function, self._symbols)
        difference = self._baselines[name].advance(old, new)
        if difference is None:
            return "same", None
        notes = difference.notes(function)
        if self.saves_reproducer:
            self.saves_reproducer = False  # It holds the whole module, so one is enough.
            notes.append(Diagnostic("note", self._reproducer(name, difference), function.location))
        message = f"pass '{current.name}' changes what @{name} computes: {difference.text('before it', 'after')}"
        return "differs", Diagnostic("error", message, function.location, notes)

    def _reproducer(self, name: str, difference: Difference) -> str:
        try:
            folder = tempfile.mkdtemp(prefix="pyopt-numerics-")
            before, after = (os.path.join(folder, f"{side}.mlir") for side in ("before", "after"))
            write_atomically(before, [*print_pieces(self._shadow.root), "\n"])
            write_atomically(after, [*print_pieces(self._root), "\n"])
            words = [
                "pyopt-run",
                before,
                "--compare",
                after,
                f"--entry={name}",
                *_save_inputs(folder, difference.arrays),
            ]
        except (OSError, Error) as failure:
            return f"no reproducer could be saved: {failure}"
        words += [*_flags_for(difference.settings), *(f"--load-plugin={path}" for path in self.plugins)]
        saved = f"the IR before and after the pass, and the inputs, are in {folder}"
        return f"{saved}; this command shows it again:\n{shlex.join(words)}"


def _save_inputs(folder: str, arrays: Sequence[Array]) -> list[str]:
    paths = [os.path.join(folder, f"in{position}.npy") for position in range(len(arrays))]
    for path, array in zip(paths, arrays, strict=True):
        write_npy(path, array)
    return [word for path in paths for word in ("--input", path)]


def _flags_for(settings: Settings) -> list[str]:
    flags = []
    for field, value, default in zip(Settings._fields, settings, Settings(), strict=True):
        if value != default:
            text = ",".join(map(str, value)) if isinstance(value, tuple) else value
            flags.append(f"--{field.replace('_', '-')}={text}")
    return flags
