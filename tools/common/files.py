"""Writes files so that each appears whole or not at all."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from contextlib import suppress

from pyopt.diagnostics import NOWHERE, error_at

_OPEN_STREAMS = ("/dev/std", "/dev/fd/", "/proc/")


def is_same_file(first: str, second: str) -> bool:
    """Through links too, and also if the file does not exist yet."""
    with suppress(OSError):
        return os.path.samefile(first, second)
    return os.path.realpath(first) == os.path.realpath(second)


def make_folder(path: str) -> None:
    """Raises `Error`. It may exist already."""
    try:
        os.makedirs(path, exist_ok=True)
    except OSError as fault:
        raise error_at(NOWHERE, f"cannot make the folder '{path}': {fault.strerror}") from None


def write_atomically(path: str, pieces: Iterable[str] | Iterable[bytes]) -> None:
    """Raises `Error`. An existing file keeps its mode and its links; a device or a pipe is written to."""
    content = (piece.encode(errors="surrogateescape") if isinstance(piece, str) else piece for piece in pieces)
    try:
        _write(path, content)
    except BrokenPipeError:
        raise
    except OSError as fault:
        raise error_at(NOWHERE, f"cannot write '{path}': {fault.strerror}") from None


def _write(path: str, content: Iterable[bytes]) -> None:
    try:
        existing = os.stat(path)
    except FileNotFoundError:
        if path.endswith(os.sep) or not path:
            raise
        return _replace(os.path.realpath(path), content, None)
    if not stat.S_ISREG(existing.st_mode) or path.startswith(_OPEN_STREAMS):
        with open(path, "ab") as stream:
            return stream.writelines(content)
    target = os.path.realpath(path)
    if existing.st_nlink > 1 or not os.access(os.path.dirname(target), os.W_OK):
        return _overwrite(target, b"".join(content), existing.st_size)
    os.close(os.open(target, os.O_WRONLY))  # Renaming would get past a file that is read-only.
    return _replace(target, content, existing)


def _replace(target: str, content: Iterable[bytes], existing: os.stat_result | None) -> None:
    temporary = os.path.join(os.path.dirname(target), f".pyopt-{os.urandom(6).hex()}")
    try:
        with open(temporary, "xb") as file:
            if existing is not None:
                with suppress(OSError, AttributeError):  # Only root may give a file away, and Windows has no owners.
                    os.chown(temporary, existing.st_uid, existing.st_gid)
                os.chmod(temporary, stat.S_IMODE(existing.st_mode))
            file.writelines(content)
        os.replace(temporary, target)
    except BaseException:
        with suppress(OSError):
            os.remove(temporary)
        raise


def _overwrite(target: str, content: bytes, old_size: int) -> None:
    """For a file that cannot be renamed over. It grows first, so that a full disk leaves the old text."""
    with open(target, "r+b", buffering=0) as file:
        try:
            file.seek(old_size)
            _write_all(file.fileno(), content[old_size:])
        except BaseException:
            file.truncate(old_size)
            raise
        file.seek(0)
        _write_all(file.fileno(), content[:old_size])
        file.truncate(len(content))


def _write_all(descriptor: int, content: bytes) -> None:
    while content:
        content = content[os.write(descriptor, content) :]
