"""One run of one command: its streams, its catalog, and what it does about each kind of failure."""

from __future__ import annotations

import io
from collections.abc import Iterable
from typing import BinaryIO, TextIO

from pyopt.decl.verify import InvalidOp
from pyopt.diagnostics import NOWHERE, Diagnostic, Error, Source, UsageError, error_at
from pyopt.ir import Operation
from pyopt.loader import Catalog
from pyopt.text.declarations import check_declaration
from pyopt.text.printer import describe_op
from pyopt.text.source import decode_source
from pyopt.tools.common.files import write_atomically
from pyopt.tools.common.flags import CommandLine
from pyopt.tools.common.terminal import Reporter


class Session:
    def __init__(self, program: str, stdin: BinaryIO, stdout: TextIO, stderr: TextIO) -> None:
        self.program = program
        self.stdin, self.stdout, self.stderr = stdin, stdout, stderr
        self.catalog = Catalog(check_declaration)
        self.reporter = Reporter(stderr, program)
        self.command_line = CommandLine([], [])
        self.failure_status = 1
        """The status after an exception. A command whose 1 means "they differ" sets it to 2."""
        self.inputs: dict[str, Source] = {}
        """What has been read, by the path as given."""
        self.stage = ""
        """What is being done, such as "the parser", for the message about a bug."""
        self.shows_invalid_op = True
        self.saves_reproducer = not isinstance(stderr, io.StringIO)

    def read(self, path: str) -> Source:
        """`-` is the standard input. Raises `Error`."""
        name = "<stdin>" if path == "-" else path
        source = self.inputs[path] = self.reporter.sources[name] = decode_source(name, self._bytes_of(path))
        return source

    def _bytes_of(self, path: str) -> bytes:
        try:
            if path == "-":
                return self.stdin.read()
            with open(path, "rb") as file:
                return file.read()
        except OSError as fault:
            raise error_at(NOWHERE, f"cannot read '{path}': {fault.strerror}") from None

    def write(self, path: str, pieces: Iterable[str]) -> None:
        """`-` is the standard output. Raises `Error`."""
        if path != "-":
            return write_atomically(path, pieces)
        try:
            self.stdout.writelines(pieces)
            return self.stdout.flush()
        except BrokenPipeError:
            raise
        except OSError as fault:
            raise error_at(NOWHERE, f"cannot write the output: {fault.strerror}") from None

    def show(self, diagnostic: Diagnostic) -> None:
        self.reporter.show(diagnostic)

    def show_failure(self, fault: Exception) -> None:
        """Show any exception, with no traceback. One that is not about the input is a plugin's bug or ours."""
        for diagnostic in self._diagnostics_of(fault):
            self.show(diagnostic)

    def _diagnostics_of(self, fault: Exception) -> list[Diagnostic]:
        if isinstance(fault, InvalidOp) and self.shows_invalid_op:
            return list(map(_showing_op, fault.diagnostics, fault.ops))
        if isinstance(fault, Error):
            return fault.diagnostics
        if isinstance(fault, UsageError):
            return [Diagnostic("error", str(fault))]
        if isinstance(fault.__cause__ or fault, MemoryError):
            return [Diagnostic("error", "out of memory")]
        if (blamed := self.catalog.blame(fault)) is not None:
            return [blamed]
        from pyopt.tools.common.crash import internal_error

        return [internal_error(self, fault)]


def _showing_op(error: Diagnostic, op: Operation) -> Diagnostic:
    note = Diagnostic("note", f"see current operation: {describe_op(op)}", error.location)
    return Diagnostic("error", error.message, error.location, [note, *error.notes])
