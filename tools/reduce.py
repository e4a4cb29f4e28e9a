"""The `pyopt-reduce` command."""

from __future__ import annotations

import os
import re
import shlex
import tempfile
from time import monotonic

import click

from pyopt.decl.verify import verify
from pyopt.diagnostics import NOWHERE, Error, Source, UsageError, error_at
from pyopt.ir import Operation
from pyopt.shrink.search import shrink_ir, shrink_list
from pyopt.text.chunks import split_source
from pyopt.text.parser import parse_module
from pyopt.text.printer import print_op
from pyopt.tools.common.command import Command
from pyopt.tools.common.flags import option
from pyopt.tools.common.judges import CommandSucceeds, Judge, PyoptFails
from pyopt.tools.common.session import Session

_SECONDS_BETWEEN_LOG_LINES = 5


@click.command("pyopt-reduce", cls=Command)
@click.argument("file")
@option("--test", metavar="'CMD {}'", help="Keep what makes this shell command end with status 0.")
@option("--fails", metavar="FLAGS", help="Keep what makes `pyopt FLAGS` fail in the same way.")
@option("-o", "output", default="-", metavar="FILE", help="Keep the best result so far here.")
@option(
    "--timeout",
    type=click.FloatRange(0, 1e6, min_open=True),
    default=60,
    metavar="SECONDS",
    help="A try that takes longer is not interesting (default 60).",
)
@click.pass_obj
def main(session: Session, file: str, test: str | None, fails: str | None, output: str, timeout: float) -> int:
    """Shrink the IR in FILE for as long as it stays interesting. Ctrl-C keeps the best result so far."""
    if (test is None) == (fails is None):
        raise UsageError("give either --test 'CMD {}' or --fails='FLAGS'")
    source = session.read(file)
    with tempfile.TemporaryDirectory(prefix="pyopt-reduce-") as folder:
        judge: Judge
        if test is not None:
            judge = CommandSucceeds(test, folder, "candidate.mlir", timeout)
        else:
            judge = PyoptFails(fails or "", session.catalog, folder, "candidate.mlir", timeout)
        if reason := judge.why_not(source.text):
            raise error_at(NOWHERE, f"'{source.name}' is not interesting to begin with: {reason}")
        reduction = _Reduction(session, judge, source, output)
        try:
            reduction.run()
        except KeyboardInterrupt:
            reduction.finish("interrupted at")
            raise
        reduction.finish("reduced to")
    return 0


class _Reduction:
    def __init__(self, session: Session, judge: Judge, source: Source, output: str) -> None:
        self.session, self.judge, self.source, self.output = session, judge, source, output
        self.best = source.text
        self.comments = ""
        """`// INPUTS:` lines, if the failure needs them."""
        self.rejected: set[int] = set()
        self.tries = 0
        self.logged_at = monotonic()

    def run(self) -> None:
        judge = self.judge
        chunks = [self.source.text[start:end] for start, end in split_source(self.source)]
        if len(chunks) > 1:
            any(self._accept(chunk, "choosing a chunk") for chunk in chunks)
        if isinstance(judge, PyoptFails):
            judge.drop_passes(self.best)
        try:
            root = self._parse(self.source if self.best is self.source.text else Source(self.source.name, self.best))
        except Error:
            if not isinstance(judge, PyoptFails):
                raise
            # The failure is that the IR is not valid, so there is nothing to edit but its lines.
            shrink_list(self.best.splitlines(keepends=True), lambda kept: self._accept("".join(kept), "dropping lines"))
            return
        self._start_from(root)
        shrink_ir(root, self._accept)
        while isinstance(judge, PyoptFails):
            self.rejected.clear()
            if (later := judge.run_first_pass(self.comments + self.best)) is not None:
                self._keep(later)
            elif not judge.drop_passes(self.comments + self.best):
                return
            shrink_ir(self._parse(Source(self.source.name, self.best)), self._accept)

    def _parse(self, source: Source) -> Operation:
        root = parse_module(source, self.session.catalog, allow_unregistered=True)
        verify(root)
        return root

    def _start_from(self, root: Operation) -> None:
        printed = print_op(root)
        for comments in ("", "".join(re.findall(r"// INPUTS:.*\n", self.best))):
            if (reason := self.judge.why_not(comments + printed)) is None:
                self.comments = comments
                return self._keep(printed)
        problem = f"'{self.source.name}' is no longer interesting once pyopt has printed it"
        raise error_at(NOWHERE, f"{problem}, which drops comments and renames values: {reason}")

    def _accept(self, text: str, activity: str) -> bool:
        if hash(text) in self.rejected:
            return False
        self.tries += 1
        self._show_progress(activity)
        if self.judge.why_not(self.comments + text):
            self.rejected.add(hash(text))
            return False
        self._keep(text)
        return True

    def _keep(self, text: str) -> None:
        self.best = text
        if os.path.isfile(self.output) or not (self.output == "-" or os.path.exists(self.output)):
            self._write()

    def _write(self) -> None:
        header = f"// Fails with: {self._failing_command()}\n" if isinstance(self.judge, PyoptFails) else ""
        self.session.write(self.output, [header, self.comments, self.best])

    def _failing_command(self) -> str:
        assert isinstance(self.judge, PyoptFails)
        return shlex.join(["pyopt", *self.judge.flags()]).replace("\n", " ")

    def _show_progress(self, activity: str) -> None:
        stream, state = self.session.stderr, f"{_count_lines(self.best)} lines after {self.tries} tries; {activity}"
        if stream.isatty():
            stream.write(f"\r{state:<70}")
        elif monotonic() - self.logged_at > _SECONDS_BETWEEN_LOG_LINES:
            self.logged_at = monotonic()
            stream.write(f"pyopt-reduce: {state}\n")
        stream.flush()

    def finish(self, outcome: str) -> None:
        stream = self.session.stderr
        stream.write(f"\r{'':<70}\r" if stream.isatty() else "")
        self._write()
        sizes = f"{_count_lines(self.best)} lines, from {_count_lines(self.source.text)}"
        stream.write(f"pyopt-reduce: {outcome} {sizes}, after {self.tries} tries\n")
        if isinstance(self.judge, PyoptFails):
            stream.write(f"pyopt-reduce: it fails with: {self._failing_command()}\n")


def _count_lines(text: str) -> int:
    return len(text.strip().splitlines())
