"""Keeps LALR tables on disk."""

from __future__ import annotations

import contextlib
import marshal
import os
import zlib
from collections.abc import Iterator, Sequence

from pyopt.text.tables import Table

_TABLE_LAYOUT = 2


def load_table(grammar: str, starts: Sequence[str]) -> Table:
    """A missing or damaged file costs only the time to build the table again."""
    identity = f"{_TABLE_LAYOUT} {starts}\n{grammar}"
    name = f"grammar-{zlib.crc32(identity.encode()):08x}.table"
    for folder in _cache_folders():
        with (
            contextlib.suppress(OSError, ValueError, EOFError, TypeError),
            open(os.path.join(folder, name), "rb") as file,
        ):
            checksum, payload = file.read(4), file.read()
            if checksum == _checksum(payload):
                stored_identity, parts = marshal.loads(payload)
                if stored_identity == identity:
                    return Table(*parts)
    from pyopt.text.table_builder import build_table  # It loads all of Lark.

    table = build_table(grammar, starts)
    payload = marshal.dumps((identity, tuple(table)))
    any(_store(folder, name, _checksum(payload) + payload) for folder in _cache_folders())
    return table


def _checksum(payload: bytes) -> bytes:
    return zlib.crc32(payload).to_bytes(4, "little")


def _cache_folders() -> Iterator[str]:
    yield os.path.join(os.path.dirname(__file__), "__pycache__")
    user_caches = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/.cache")
    yield os.path.join(user_caches, "pyopt")


def _store(folder: str, name: str, content: bytes) -> bool:
    """Other processes may be reading or writing the same file, so it appears whole or not at all."""
    temporary = os.path.join(folder, f"{name}.{os.urandom(6).hex()}")
    try:
        os.makedirs(folder, exist_ok=True)
        with open(temporary, "wb") as file:
            file.write(content)
        os.replace(temporary, os.path.join(folder, name))
    except OSError:
        with contextlib.suppress(OSError):
            os.remove(temporary)
        return False
    return True
