"""`--verify-numerics`: runs each function before the pipeline, and again after each pass that changes it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Literal

from pyopt import ir
from pyopt.decl import FunctionLike, symbol_name, symbol_visibility
from pyopt.diagnostics import Diagnostic, Error, Location
from pyopt.interp import Array
from pyopt.interp.calling import functions_of, has_body, members
from pyopt.interp.machine import Linker
from pyopt.ir import Operation
from pyopt.pipeline.base import Pass
from pyopt.pipeline.manager import Observer
from pyopt.rewrite import Report
from pyopt.validate.baseline import Baseline, Options
from pyopt.validate.inputs_lines import InputsLine, lines_for
from pyopt.validate.interface import ChangedType
from pyopt.validate.shadow import Shadow
from pyopt.validate.verdicts import Differs, Same, Unchecked
from pyopt.validate.version import Version


class NumericsObserver(Observer):
    """For one module. Each pass's verdicts go to the report. A command overrides the first three methods."""

    def __init__(
        self,
        emit: Callable[[Diagnostic], None],
        lines: dict[str, list[InputsLine]],
        options: Options,
        *,
        strict: bool = False,
    ) -> None:
        self.emit, self.options, self.is_strict = emit, options, strict
        self._lines = lines
        self._symbols = Linker()
        self._functions: dict[str, FunctionLike] = {}
        self._baselines: dict[str, Baseline] = {}
        self._latest: dict[str, Version] = {}
        """Kept for their runs. The IR that they ran has changed since."""
        self._verdicts: dict[str, Literal["same", "differs", "not checked"]] = {}
        """Of the current pass."""
        self._never_ran: set[tuple[str, Location]] = set()

    def given_inputs(self, root: Operation) -> dict[str, Sequence[Array]]:
        """By the name of a function, the arguments to use instead of generated ones."""
        return {}

    def working(self, stage: str) -> AbstractContextManager[object]:
        """Is entered while IR is run."""
        return nullcontext()

    def reproducer(self, before: Operation, after: Operation, name: str, difference: Differs) -> str | None:
        """A note on how to see a difference again."""
        return None

    def before_pipeline(self, root: Operation) -> None:
        with self.working("before the passes"):
            self._root, self._shadow, self._given = root, Shadow(root), self.given_inputs(root)
            problems = self._adopt(functions_of(root))
        self._conclude(problems + self._stray_lines())

    def _stray_lines(self) -> list[Diagnostic]:
        used = {line.location for name in self._functions for line in lines_for(name, self._lines)}
        strays = [(name, lines[0]) for name, lines in self._lines.items() if lines[0].location not in used]
        return [
            Diagnostic("warning", f"this INPUTS line is for no function: @{name}", one.location) for name, one in strays
        ]

    def _adopt(self, functions: dict[str, FunctionLike]) -> list[Diagnostic]:
        """A baseline has a copy of its function, which no pass changes, to choose sizes by."""
        if not functions:
            return []
        self._functions |= functions
        copies, symbols, problems = functions_of(ir.clone(self._root)), Linker(), []
        for name, function in functions.items():
            version = self._latest[name] = Version(copies[name], symbols)
            try:
                lines, given = lines_for(name, self._lines), self._given.pop(name, None)
                self._baselines[name] = Baseline(version, self.options, lines, given)
            except Unchecked as reason:
                problems.append(reason.said_of(name, function, strict=self.is_strict))
        return problems

    def _conclude(self, problems: list[Diagnostic]) -> None:
        for problem in problems:
            if problem.severity != "error":
                self.emit(problem)
        if errors := [problem for problem in problems if problem.severity == "error"]:
            raise Error(*errors)

    def after_pass(self, current: Pass, op: Operation, report: Report) -> None:
        report.verdicts = self._verdicts = {}
        with self.working(f"after {current.name}"):
            self._check(current, op, report)

    def _check(self, current: Pass, op: Operation, report: Report) -> None:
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
        functions = {name: one for name, one in now.items() if isinstance(one, FunctionLike) and has_body(one)}
        gone, problems = set(changed) - set(functions), []
        for name in self._affected(changed, is_local=isinstance(scope, FunctionLike)):
            if name in self._functions:
                problems += (self._removed if name in gone else self._judge)(current, name, report)
        self._conclude(problems)
        # What is new has been checked through its callers, and is checked by itself from here on.
        self._adopt({name: functions[name] for name in changed if name in functions and name not in self._functions})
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

    def _removed(self, current: Pass, name: str, report: Report) -> list[Diagnostic]:
        del self._functions[name]
        twin = self._shadow.twins[name]
        if self._baselines.pop(name, None) is None or symbol_visibility(twin) != "public":
            return []
        self._verdicts[name] = "not checked"
        return [Unchecked(f"pass '{current.name}' has removed it").said_of(name, twin, strict=self.is_strict)]

    def _judge(self, current: Pass, name: str, report: Report) -> list[Diagnostic]:
        function, twin = self._functions[name], self._shadow.twins[name]
        if name not in self._baselines:
            self._verdicts[name] = "not checked"
            return []
        assert isinstance(twin, FunctionLike)
        old, new = Version(twin, self._shadow.symbols, self._latest[name]), Version(function, self._symbols)
        verdict, self._latest[name] = self._baselines[name].compare(old, new), new
        self._verdicts[name] = verdict.kind
        if isinstance(verdict, Same):
            report.largest_error = max(report.largest_error, verdict.largest_error)
            remarks = [one for one in verdict.never_ran if (one.message, one.location) not in self._never_ran]
            self._never_ran.update((one.message, one.location) for one in remarks)
            return [Diagnostic("remark", f"{one.message} while @{name} was checked", one.location) for one in remarks]
        if isinstance(verdict, Differs):
            error = verdict.blame(current.name, name, function)
            if note := self.reproducer(self._shadow.root, self._root, name, verdict):
                error.notes += (Diagnostic("note", note, function.location),)
            return [error]
        del self._baselines[name]
        cause = (
            "changes its type" if isinstance(verdict, ChangedType) else f"leaves it so that it cannot be run: {verdict}"
        )
        reason = Unchecked(f"pass '{current.name}' {cause}", *verdict.notes)
        return [reason.said_of(name, function, strict=self.is_strict)]
