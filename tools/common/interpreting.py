"""What the commands that run IR share: settings from flags, `.npy` files, and a sign of life."""

from __future__ import annotations

import io
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

import numpy as np

from pyopt.diagnostics import NOWHERE, error_at
from pyopt.interp import Array, Data, Machine, Settings
from pyopt.interp.calling import exported
from pyopt.ir.base import bare_or_quoted
from pyopt.tools.common.files import write_atomically
from pyopt.tools.common.run_flags import Extent

_QUIET_SECONDS = 2.0
_REFRESH_SECONDS = 0.25
_CLEAR_LINE = "\r\x1b[K"


def settings_of(grid: Extent | None, block: Extent | None, max_steps: int | None, max_memory: int | None) -> Settings:
    default = Settings()
    steps = default.max_steps if max_steps is None else max_steps
    return Settings(steps, default.max_memory if max_memory is None else max_memory, grid, block)


def read_npy(path: str, role: str) -> Data:
    """Never unpickles. A file is mapped, so a header that lies about the size allocates nothing."""
    try:
        with open(path, "rb") as file:
            if not file.seekable():
                return np.lib.format.read_array(io.BytesIO(file.read()), allow_pickle=False)
            np.lib.format.read_magic(file)
        return np.array(np.load(path, mmap_mode="r", allow_pickle=False))
    except OSError as fault:
        raise error_at(NOWHERE, f"cannot read '{path}' for {role}: {fault.strerror or fault}") from None
    except Exception as fault:  # NumPy raises many kinds for a damaged header.
        raise error_at(NOWHERE, f"'{path}' for {role} is not a .npy file of numbers: {fault}") from None


def write_npy(path: str, array: Array) -> None:
    data = exported(array)
    if data.dtype.kind == "O":
        try:
            data = data.astype(np.int64)
        except OverflowError:
            raise error_at(NOWHERE, f"cannot write '{path}': .npy has no integers of more than 64 bits") from None
    data, header = np.asarray(data, order="C"), io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(data))
    write_atomically(path, [header.getvalue(), data.tobytes()])


@contextmanager
def progress(stream: TextIO, prefix: str = "", started: float | None = None) -> Iterator[None]:
    """On a terminal, show what is being run once the work, begun at `started`, has taken a while."""
    if not stream.isatty():
        yield
        return
    done, start = threading.Event(), time.monotonic() if started is None else started

    def watch() -> None:
        has_shown = False
        while not done.wait(_REFRESH_SECONDS):
            machine, seconds = Machine.running, time.monotonic() - start
            if machine is not None and machine.entry is not None and seconds >= _QUIET_SECONDS:
                name = bare_or_quoted(machine.entry.symbol)[:24]
                line = f"{prefix}running @{name}: {machine.steps:,} steps, {seconds:.0f} s"
                print(_CLEAR_LINE + line[-79:], end="", file=stream, flush=True)
                has_shown = True
        if has_shown:
            print(_CLEAR_LINE, end="", file=stream, flush=True)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
