"""What makes a candidate interesting to `pyopt-reduce`: a command that succeeds, or a failure of pyopt."""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence

from pyopt.diagnostics import UsageError
from pyopt.loader import Catalog
from pyopt.pipeline.base import Pass
from pyopt.pipeline.parse import Pipeline, make_pass, parse_pipeline
from pyopt.processes import Finished, run_to_end
from pyopt.tools import opt
from pyopt.tools.common.files import write_atomically
from pyopt.tools.common.flags import Flag, options_by_name, read_command_line

_FIRST_ERROR = re.compile(r"^\S.*?: error: (.*)", re.MULTILINE)
_VARYING_PARTS = re.compile(r"[%@][\w$.#-]+|\w+<[^ ]*>|\[[^][]*\]|(?<![\w.])-?\d[\w.+-]*")


class Judge:
    def __init__(self, folder: str, file_name: str, seconds: float) -> None:
        self.path = os.path.join(folder, file_name)
        self.seconds = seconds

    def why_not(self, text: str) -> str | None:
        """None if the text is interesting."""
        raise NotImplementedError

    def _run(self, command: str | Sequence[str], text: str) -> Finished:
        write_atomically(self.path, [text])
        return run_to_end(command, self.seconds)

    def _too_slow(self) -> str:
        return f"it did not finish within the {self.seconds:g} seconds of --timeout"


class CommandSucceeds(Judge):
    def __init__(self, command: str, folder: str, file_name: str, seconds: float) -> None:
        super().__init__(folder, file_name, seconds)
        if "{}" not in command:
            raise UsageError("the command of '--test' needs a {} where the file goes")
        self.command = re.sub(r"""'\{\}'|"\{\}"|\{\}""", lambda _: shlex.quote(self.path), command)

    def why_not(self, text: str) -> str | None:
        status, output = self._run(self.command, text)
        if status is None:
            return self._too_slow()
        last_words = "".join(f", saying: {line}" for line in output.strip().splitlines()[-1:])
        return f"the command ends with status {status}{last_words}" if status else None


class PyoptFails(Judge):
    """The first failure that it sees is the one to keep."""

    def __init__(self, written: str, catalog: Catalog, folder: str, file_name: str, seconds: float) -> None:
        super().__init__(folder, file_name, seconds)
        try:
            line = read_command_line(shlex.split(written), options_by_name(opt.main.params))
        except ValueError as fault:
            raise UsageError(f"in '--fails': {fault}") from None
        if line.operands:
            raise UsageError(f"'--fails' takes only flags, but got '{line.operands[0]}'")
        plugins = [Flag("load-plugin", path, None) for path in catalog.plugin_paths]
        for path in line.values_of("load_plugin"):
            catalog.load_plugin(path)
        pipelines = line.values_of("pass_pipeline")
        self.is_written_as_pipeline = bool(pipelines)
        self.passes: Sequence[Pass | Pipeline] = parse_pipeline(pipelines[-1], catalog) if pipelines else []
        self.passes = [*self.passes, *(make_pass(flag.name, flag.value or "", catalog) for flag in line.undeclared())]
        settings = (flag for flag in line.flags if flag.option and flag.option.name not in ("output", "pass_pipeline"))
        self.settings = [*plugins, *settings]
        self.failure: str | None = None

    def flags(self, passes: Sequence[Pass | Pipeline] | None = None) -> list[str]:
        written = list(map(str, self.passes if passes is None else passes))
        if self.is_written_as_pipeline:
            return [*map(str, self.settings), f"--pass-pipeline={','.join(written)}"]
        return [*map(str, self.settings), *(re.sub(r"\{(.*)\}$", r"=\1", f"--{each}") for each in written)]

    def why_not(self, text: str, passes: Sequence[Pass | Pipeline] | None = None) -> str | None:
        status, output = self._pyopt(text, [*self.flags(passes), "-o", os.devnull])
        if not status:
            return self._too_slow() if status is None else "pyopt succeeds with these flags"
        error = _FIRST_ERROR.search(output)
        failure = _kind_of(error[1]) if error else f"status {status}"
        self.failure = self.failure or failure
        return None if failure == self.failure else f"pyopt fails in another way: {error[1] if error else failure}"

    def _pyopt(self, text: str, flags: Sequence[str]) -> Finished:
        return self._run([sys.executable, "-P", "-m", "pyopt", self.path, *flags], text)

    def drop_passes(self, text: str) -> bool:
        """Leave out the passes that the failure does not need, and say whether there were any."""
        before = self.passes
        while fewer := next((each for each in _without_one(self.passes) if not self.why_not(text, each)), None):
            self.passes = fewer
        if self.passes and not self.why_not(text, []):
            self.passes = []
        return self.passes is not before

    def run_first_pass(self, text: str) -> str | None:
        """A pass that only prepares the failure can be run once and for all. Return its output if so."""
        if self.is_written_as_pipeline or len(self.passes) < 2:
            return None
        status, _ = self._pyopt(text, [*self.flags(self.passes[:1]), "-o", self.path])
        with open(self.path, encoding="utf-8", errors="surrogateescape") as file:
            after = file.read()
        if status != 0 or self.why_not(after, self.passes[1:]):
            return None
        self.passes = self.passes[1:]
        return after


def _without_one(items: Sequence[Pass | Pipeline]) -> Iterator[list[Pass | Pipeline]]:
    for at, item in enumerate(items):
        if len(items) > 1:
            yield [*items[:at], *items[at + 1 :]]
        for inner in _without_one(item.items) if isinstance(item, Pipeline) else ():
            assert isinstance(item, Pipeline)
            yield [*items[:at], Pipeline(item.anchor, inner), *items[at + 1 :]]


def _kind_of(message: str) -> str:
    """A message without what changes as the IR shrinks: names, types, numbers, and how results differ."""
    return _VARYING_PARTS.sub("_", message.partition(" computes: ")[0])
