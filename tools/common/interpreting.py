"""What the commands that run IR share: settings from flags, `.npy` files, and a sign of life."""

from __future__ import annotations

import io
import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

import numpy as np

from pyopt.decl import FunctionLike
from pyopt.diagnostics import NOWHERE, error_at
from pyopt.interp import Array, Data, Machine, Settings
from pyopt.interp.calling import as_arguments, exported
from pyopt.ir.base import bare_or_quoted
from pyopt.tools.common.files import write_atomically
from pyopt.tools.common.run_flags import Extent
from pyopt.tools.common.terminal import CLEAR_LINE
from pyopt.validate.baseline import Options
from pyopt.validate.inputs_lines import read_number
from pyopt.validate.verdicts import Differs

_QUIET_SECONDS = 2.0
_REFRESH_SECONDS = 0.25


def options_of(
    seed: int,
    dynamic_size: int | None,
    finite_inputs: bool,
    grid: Extent | None,
    block: Extent | None,
    max_steps: int | None,
    max_memory: int | None,
) -> Options:
    """From the flags of `run_options`, but for `--entry` and `--input`."""
    default = Settings()
    steps = default.max_steps if max_steps is None else max_steps
    settings = Settings(steps, default.max_memory if max_memory is None else max_memory, grid, block)
    return Options(seed, dynamic_size, finite_inputs, settings)


def given_arrays(function: FunctionLike, words: Sequence[str]) -> list[Array]:
    """From the words of `--input`."""

    def read(position: int, word: str) -> object:
        number = None if os.path.exists(word) else read_number(word)
        return read_npy(word, f"argument {position}") if number is None else number

    return as_arguments(function, [read(position, word) for position, word in enumerate(words)])


def reproducing_words(folder: str, name: str, difference: Differs, plugins: Sequence[str] = ()) -> list[str]:
    """Save the inputs in a folder that has `before.mlir` and `after.mlir`, and give the command that compares those."""
    before, after = (os.path.join(folder, f"{side}.mlir") for side in ("before", "after"))
    words = ["pyopt-run", before, "--compare", after, f"--entry={name}"]
    for position, array in enumerate(difference.arrays):
        write_npy(path := os.path.join(folder, f"in{position}.npy"), array)
        words += ["--input", path]
    for field, value, default in zip(Settings._fields, difference.settings, Settings(), strict=True):
        if value != default:
            words.append(
                f"--{field.replace('_', '-')}={','.join(map(str, value)) if isinstance(value, tuple) else value}"
            )
    return words + [f"--load-plugin={path}" for path in plugins]


def read_npy(path: str, role: str) -> Data:
    """Never unpickles. A file is mapped, so a header that lies about the size allocates nothing."""
    try:
        with open(path, "rb") as file:
            if file.peek(2).startswith(b"PK"):
                raise ValueError(
                    "it is an archive, such as a .npz; save each array with numpy.save, for an --input each"
                )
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
                print(CLEAR_LINE + line[-79:], end="", file=stream, flush=True)
                has_shown = True
        if has_shown:
            print(CLEAR_LINE, end="", file=stream, flush=True)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
