"""Another compiler's command line: running it for its dumps, and running one of its passes alone."""

from __future__ import annotations

import io
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import takewhile

from pyopt.blame.dumps import Banner, Dump, read_stream
from pyopt.diagnostics import NOWHERE, Diagnostic, error_at
from pyopt.processes import run_to_end, running
from pyopt.text.source import is_bytecode

DUMP_FLAGS = ("--mlir-print-ir-after-all", "--mlir-disable-threading")
MODULE_SCOPE = "--mlir-print-ir-module-scope"
BEFORE_EACH_PASS = "--mlir-print-ir-before-all"
ELIDE_RESOURCES = "--mlir-elide-resource-strings-if-larger"

_DUMP_FLAG = re.compile(
    r"--?(?:mlir-print-ir-[\w-]+|mlir-disable-threading|mlir-print-skip-regions)(?:=.*)?", re.DOTALL
)
_DUMP_FLAG_BEFORE_VALUE = re.compile(r"--?mlir-print-ir-(?:before|after|tree-dir)")
_FLAG_FOR_ANY_PASS = re.compile(r"--?(?:allow-unregistered-dialect|load-[\w-]*plugin=.*)")
_PASS_RUNNERS = {"iree-compile": "iree-opt"}
"""For a compiler that takes no passes, the tool beside it that does."""
_MOST_LINES_SAID = 100
_LONGEST_LINE_SAID = 1000
_SECONDS_FOR_VERSION = 10


class Compiler:
    def __init__(self, command: Sequence[str]) -> None:
        self.command = list(command)
        self.failure: Diagnostic | None = None
        """Set once the dumps have been read to their end, if the command has failed."""

    def has_flag(self, flag: str) -> bool:
        return any(word.lstrip("-").partition("=")[0] == flag.lstrip("-") for word in self.command if word[:1] == "-")

    def source_path(self) -> str | None:
        """The one argument that names a file of MLIR text, if there is just one."""
        pairs = zip(self.command, self.command[1:], strict=False)
        files = [word for flag, word in pairs if flag not in ("-o", "--o", "--output") and os.path.isfile(word)]
        files = [path for path in files if path.endswith(".mlir")]
        if len(files) != 1 or not os.access(files[0], os.R_OK):
            return None
        with open(files[0], "rb") as file:
            return None if is_bytecode(file.read(4)) else files[0]

    @contextmanager
    def dumps(self, flags: Sequence[str]) -> Iterator[Iterator[Dump]]:
        """Run the command. It ends when the block does, so it is never given the chance to spoil its output file."""
        words = [*self._without_output(), *DUMP_FLAGS, "--mlir-print-ir-after-change", *flags]
        with ExitStack() as stack:
            try:
                process = stack.enter_context(running(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE))
            except OSError as fault:
                raise error_at(NOWHERE, f"cannot run '{self.command[0]}': {fault.strerror}") from None
            yield self._read(process)

    def _without_output(self) -> Iterator[str]:
        words = iter(self.command)
        for word in words:
            if found := re.fullmatch(r"(--?o|--output)(=.*)?", word, re.DOTALL):
                _ = found[2] or next(words, None)
                yield from (found[1], os.devnull)
            elif _DUMP_FLAG_BEFORE_VALUE.fullmatch(word):
                next(words, None)
            elif not _DUMP_FLAG.fullmatch(word):
                yield word

    def _read(self, process: subprocess.Popen[bytes]) -> Iterator[Dump]:
        said: list[str] = []

        def hear(line: str) -> None:
            if line.strip() and len(said) < _MOST_LINES_SAID:
                said.append(line[:_LONGEST_LINE_SAID])

        assert isinstance(process.stderr, io.BufferedReader)
        for number, dump in enumerate(read_stream("", process.stderr, hear), 1):
            if not (dump.flaw or dump.banner.has_failed or any("error" in line.lower() for line in said)):
                said.clear()
            name = f"<dump {number}, {'after' if dump.banner.is_after else 'before'} {dump.banner.flag}>"
            yield dump._replace(ir=dump.ir._replace(file=name, first_line=1))
        if status := process.wait():
            ending = f"with status {status}" if status > 0 else f"by a signal ({signal.strsignal(-status)})"
            message = "\n".join([f"'{self.command[0]}' ended {ending}{', saying:' * bool(said)}", *said])
            self.failure = Diagnostic("error", message)

    def _program(self) -> list[str]:
        """An interpreter and its script count as one program."""
        first, *rest = self.command
        return [first, *takewhile(lambda word: word.endswith((".py", ".sh")), rest)]

    def version(self) -> str:
        status, output = run_to_end([*self._program(), "--version"], _SECONDS_FOR_VERSION)
        return output.strip() if status == 0 else ""

    def commands_for(self, banner: Banner, anchors: Sequence[str]) -> Iterator[tuple[list[str], list[str]]]:
        """Ways to run that pass alone, the plainest first: the words that go before the file, and those after it.

        `anchors` names the op that the pass ran on, and those around it.
        """
        program, *script = self._program()
        folder, name = os.path.split(program)
        runner = os.path.join(folder, _PASS_RUNNERS.get(name, name))
        if shutil.which(runner) is None:
            return
        kept = list(filter(_FLAG_FOR_ANY_PASS.fullmatch, self.command))
        for options in dict.fromkeys(self._options_of(banner)):
            pipeline = f"{banner.flag}{{{options}}}" if options else banner.flag
            for anchor in reversed(anchors):
                pipeline = f"{anchor}({pipeline})"
            for flag in (f"--{banner.flag}{f'={options}' if options else ''}", f"--pass-pipeline={pipeline}"):
                yield [runner, *script], [*kept, flag]

    def _options_of(self, banner: Banner) -> Iterator[str]:
        """Older banners do not give them, and a pass may stand in the command several times."""
        name = re.escape(banner.flag)
        written = re.compile(rf"^--?{name}=(.*)|(?<![\w-]){name}\s*\{{((?:[^{{}}]|\{{[^{{}}]*\}})*)\}}", re.DOTALL)
        yield from (found[1] or found[2] or "" for word in self.command for found in written.finditer(word))
        yield ""
        yield " ".join((banner.options or "").split())
