"""The `pyopt-checks` command."""

from __future__ import annotations

import os
import re
import tempfile

import click

from pyopt.checks.rewriting import CheckedRun, with_fresh_checks
from pyopt.checks.run_lines import Invocation, RunLine, read_run_lines, substitutions
from pyopt.diagnostics import Diagnostic, Error, Position, Source, UsageError, error_at
from pyopt.text.chunks import SPLIT_MARKER
from pyopt.tools import opt
from pyopt.tools.common.command import Command
from pyopt.tools.common.files import write_atomically
from pyopt.tools.common.flags import Flag, option, options_by_name, read_command_line
from pyopt.tools.common.session import Session

_FLAGS_THAT_WRITE = ("o", "output", "report", "mlir-print-ir-tree-dir")


@click.command("pyopt-checks", cls=Command)
@click.argument("tests", nargs=-1, required=True, metavar="TEST...")
@option("--check", is_flag=True, help="Change nothing; list the stale tests, with status 1 if there are any.")
@click.pass_obj
def main(session: Session, tests: tuple[str, ...], check: bool) -> int:
    """Write or refresh the CHECK lines of lit tests, in place, from what their RUN lines print.

    Only pyopt is run, and never through a shell. Prefixes that other programs feed are left as they are.
    """
    status = 0
    for path in tests:
        try:
            status |= _refresh(session, path, only_report=check)
        except Error as fault:
            session.show_failure(fault)
            status = 1
    return status


def _refresh(session: Session, path: str, *, only_report: bool) -> bool:
    """Say whether the test is left stale."""
    if path == "-":
        raise UsageError("a test is changed in place, so it cannot come from the standard input")
    source = session.read(path)
    with open(path, encoding="utf-8", errors="surrogateescape") as file:
        text = file.read()
        # lit ends a line only at a line feed, so lone carriage returns and mixed ends are not kept.
        line_break = "\r\n" if file.newlines == "\r\n" else "\n"
    if "\0" in text:
        raise error_at(Position(source, 0), "lit reads only UTF-8; save the test in that encoding")
    with tempfile.TemporaryDirectory(prefix="pyopt-checks-") as scratch:
        runs = _Runner(session, source, scratch).checked_runs()
    mark = "\ufeff" * text.startswith("\ufeff")
    plain = text.removeprefix(mark)
    fresh = with_fresh_checks(plain, runs)
    if fresh == plain:
        return False
    if only_report:
        session.write("-", [f"{path}: the CHECK lines are stale\n"])
    else:
        write_atomically(path, [mark, fresh.replace("\n", line_break)])
    return only_report


class _Unusable(Exception):
    """Why a RUN line cannot be run here."""


class _Runner:
    def __init__(self, session: Session, source: Source, scratch: str) -> None:
        self.session = session
        self.source = source
        self.scratch = scratch
        self.test = os.path.abspath(source.name)
        self.files: dict[str, tuple[str, str | None]] = {}
        """What earlier RUN lines have written, and the marker at which they split."""
        self.spoiled: set[str] = set()
        """Files that another program may have changed."""

    def checked_runs(self) -> list[CheckedRun]:
        runs: list[CheckedRun] = []
        foreign: set[str] = set()
        for line in read_run_lines(self.source, substitutions(self.test, self.scratch)):
            checkers = [each for each in line.pipe if any(word.lower().endswith("filecheck") for word in each.words)]
            try:
                runs += self._run(line)
            except _Unusable as reason:
                words = [word for each in line.pipe for word in (*each.words, *each.redirections.values())]
                if not checkers and line.pipe[0].program not in ("diff", "cmp", "grep"):
                    self.spoiled.update(word.rpartition("=")[2] for word in words if self.scratch in word)
                for checker in checkers:
                    foreign.update(checker.check_prefixes())
                    self._leave(line.position, checker.check_prefixes(), str(reason))
        while entangled := [run for run in runs if foreign.intersection(run.prefixes)]:
            for run in entangled:
                runs.remove(run)
                foreign.update(run.prefixes)
                self._leave(run.position, run.prefixes, "it shares a prefix with a RUN line that cannot be run")
        if not runs:
            raise error_at(Position(self.source, 0), "no RUN line has the form 'pyopt %s ... | FileCheck %s'")
        return runs

    def _leave(self, position: Position, prefixes: list[str], reason: str) -> None:
        self.session.show(
            Diagnostic("warning", f"the {', '.join(prefixes)} lines are left as they are: {reason}", position)
        )

    def _run(self, line: RunLine) -> list[CheckedRun]:
        for each in line.pipe:
            if each.program != "pyopt" and not (each is line.pipe[-1] and each.program == "filecheck"):
                raise _Unusable(f"'{' '.join(each.words[:1])}' is not pyopt")
            for operator, target in each.redirections.items():
                if operator not in ("<", ">") and (operator, target) != ("2>", os.devnull):
                    raise _Unusable(f"'{operator}' is not supported")
        text, marker = "", None
        for each in line.pipe:
            if "<" in each.redirections:
                text, marker = self._read(each.redirections["<"])
            if each.program == "filecheck":
                return [self._checked(each, text, marker, line.position)]
            text, marker = self._pyopt(each, text, marker, line.position)
        return []

    def _checked(self, checker: Invocation, text: str, marker: str | None, position: Position) -> CheckedRun:
        if self.test not in checker.words:
            raise _Unusable("FileCheck reads another file than %s")
        for word, following in zip(checker.words, [*checker.words[1:], ""], strict=True):
            if word.endswith("-match-full-lines"):
                raise _Unusable("--match-full-lines is not supported")
            if found := re.fullmatch(r"--?input-file(?:=(.*))?", word):
                text, marker = self._read(found[1] or following)
        may_be_unused = any(re.fullmatch(r"--?allow-unused-prefixes(=true|=1)?", word) for word in checker.words)
        return CheckedRun(text, checker.check_prefixes(), marker, position, may_be_unused)

    def _read(self, path: str) -> tuple[str, str | None]:
        if path in self.spoiled or (path.startswith(self.scratch) and path not in self.files):
            raise _Unusable("its input is not written by pyopt alone")
        return self.files.get(path) or (self.session.read(path).text, None)

    def _pyopt(self, command: Invocation, text: str, marker: str | None, position: Position) -> tuple[str, str | None]:
        """Nothing is written to disk: what would go to a file is kept for later RUN lines."""
        try:
            line = read_command_line(command.words[1:], options_by_name(opt.main.params))
        except UsageError as fault:
            raise error_at(position, str(fault)) from None
        operands = line.operands
        if any(operand.startswith(f"@{self.scratch}") for operand in operands):
            raise _Unusable("its flags are written by another program")
        if len(operands) == 1 and operands[0].startswith(self.scratch):
            (text, marker), operands = self._read(operands[0]), []
        flags = [flag for flag in line.flags if flag.name not in _FLAGS_THAT_WRITE]
        flags += [Flag("load-plugin", path, None) for path in self.session.catalog.plugin_paths]
        outcome = opt.main.run([*map(str, flags), "--", *operands], text.encode(errors="surrogateescape"))
        if outcome.status:
            causes = [diagnostic for diagnostic in outcome.diagnostics if diagnostic.severity == "error"]
            raise Error(Diagnostic("error", "this RUN line fails, so the test is left as it is", position), *causes)
        marker = next((flag.value or SPLIT_MARKER for flag in flags if flag.name == "split-input-file"), marker)
        target = next(reversed(line.values_of("output")), "-")
        target = command.redirections.get(">", "-") if target == "-" else target
        if target == "-":
            return outcome.stdout, marker
        self.files[target] = outcome.stdout, marker
        self.spoiled.discard(target)
        return "", None
