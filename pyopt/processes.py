"""Runs other programs so that nothing of them is left: no process, and no temporary file."""

from __future__ import annotations

import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple


class Finished(NamedTuple):
    status: int | None
    """None if the time ran out."""
    output: str


@contextmanager
def running(command: str | Sequence[str], **streams: Any) -> Iterator[subprocess.Popen[bytes]]:
    """A command that is one string goes through the shell. On leaving, it ends with all that it has started."""
    with tempfile.TemporaryDirectory(prefix="pyopt-") as litter:
        environment = {**os.environ, "TMPDIR": litter}
        shell = isinstance(command, str)
        with subprocess.Popen(command, shell=shell, env=environment, start_new_session=True, **streams) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    if hasattr(os, "killpg"):
                        os.killpg(process.pid, signal.SIGKILL)
                    else:
                        process.kill()
                process.wait()


def run_to_end(command: str | Sequence[str], seconds: float) -> Finished:
    """The output is that of both streams."""
    with tempfile.TemporaryFile() as output:
        status = None
        started = running(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        with started as process, suppress(subprocess.TimeoutExpired):
            status = process.wait(seconds)
        output.seek(0)
        return Finished(status, output.read().decode(errors="surrogateescape"))
