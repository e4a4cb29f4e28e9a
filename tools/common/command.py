"""The base of every command: its flags, its plugins, its help, and its way of ending.

    @click.command("pyopt-demo", cls=Command)
    @click.argument("file")
    @click.pass_obj
    def main(session: Session, file: str) -> int: ...

`main()` is the program. `main.run(arguments, stdin)` does the same work and gives back what it would print.
"""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn, TextIO

import click

from pyopt import __version__
from pyopt.diagnostics import Diagnostic, UsageError
from pyopt.pipeline.base import Pass
from pyopt.text.suggestions import suggestion
from pyopt.tools.common.flags import Option, options_by_name, read_command_line
from pyopt.tools.common.session import Session


class Outcome(NamedTuple):
    status: int
    stdout: str
    stderr: str
    diagnostics: list[Diagnostic]
    """Those that `stderr` shows."""


class Command(click.Command):
    """With `takes_passes`, the name of a pass is a flag: see `session.command_line.undeclared()`."""

    def __init__(self, *arguments: Any, takes_passes: bool = False, failure_status: int = 1, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.takes_passes = takes_passes
        self.failure_status = failure_status
        self.add_help_option = False
        shared: list[tuple[list[str], dict[str, Any]]] = [
            (["--load-plugin"], {"multiple": True, "metavar": "FILE.py", "help": "Add a file's passes and ops."}),
            (["--version"], {"is_flag": True, "help": "Print the version."}),
            (["--help", "-h"], {"is_flag": True, "help": "Print this help."}),
        ]
        if takes_passes:
            shared.append((["--help-hidden"], {"is_flag": True, "help": "Print it in full."}))
        self.params += [Option(names, expose_value=False, **details) for names, details in shared]

    def run(self, arguments: Sequence[str], stdin: bytes = b"") -> Outcome:
        stdout, stderr = io.StringIO(), io.StringIO()
        session = Session(str(self.name), io.BytesIO(stdin), stdout, stderr)
        return Outcome(self._status(session, arguments), stdout.getvalue(), stderr.getvalue(), session.reporter.shown)

    def __call__(self, *arguments: Any, **settings: Any) -> NoReturn:
        stdin = sys.stdin.buffer if sys.stdin else io.BytesIO()
        session = Session(str(self.name), stdin, _as_utf8(sys.stdout), _as_utf8(sys.stderr))
        if isinstance(session.stdout, io.TextIOWrapper):
            session.stdout.reconfigure(write_through=False)  # PYTHONUNBUFFERED would make each piece a system call
        try:
            status = self._status(session, sys.argv[1:])
        except BrokenPipeError:
            status = 0  # The reader has all that it wants, as with `| head` or `| grep -q`.
        for stream in (session.stdout, session.stderr):
            _flush_or_drop(stream)
        sys.exit(status)

    def _status(self, session: Session, arguments: Sequence[str]) -> int:
        session.failure_status = self.failure_status
        try:
            try:
                return self._dispatch(session, arguments)
            except click.ClickException as fault:
                raise UsageError(fault.format_message()) from None
        except BrokenPipeError:
            if any(diagnostic.severity == "error" for diagnostic in session.reporter.shown):
                return session.failure_status
            raise
        except Exception as fault:
            with suppress(OSError):
                session.show_failure(fault)
            return session.failure_status

    def _dispatch(self, session: Session, arguments: Sequence[str]) -> int:
        options = options_by_name(self.params)
        line = session.command_line = read_command_line(arguments, options)
        for path in line.values_of("load_plugin"):
            session.catalog.load_plugin(path)
        for flag in line.undeclared():
            if not (self.takes_passes and session.catalog.find(f"--{flag.name}", Pass)):
                known = [*options, *(session.catalog.pass_names() if self.takes_passes else ())]
                hint = suggestion(flag.name, known, "--") or f"; see '{self.name} --help'"
                raise UsageError(f"unknown flag '{flag._replace(value=None)}'{hint}")
        if (in_full := bool(line.values_of("help_hidden"))) or line.values_of("help"):
            from pyopt.tools.common.help import help_text

            session.write("-", [help_text(self, session, with_passes=self.takes_passes, in_full=in_full)])
            return 0
        if line.values_of("version"):
            session.write("-", [f"{self.name} {__version__}\n"])
            return 0
        with self.make_context(self.name, line.for_click(), obj=session) as context:
            return int(self.invoke(context) or 0)


def _as_utf8(stream: TextIO | None) -> TextIO:
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding="utf-8", errors="surrogateescape", newline="\n")
    return stream or io.StringIO()


def _flush_or_drop(stream: TextIO) -> None:
    """Python would complain at exit about text that a closed pipe did not take."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
