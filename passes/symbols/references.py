"""Which symbols an op names. Text that we do not understand is taken to name each `@name` in it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from pyopt import ir
from pyopt.decl import Symbols, SymbolTable
from pyopt.interned import Interned
from pyopt.ir import Operation
from pyopt.ir.opaque import OpaqueOp
from pyopt.ir.walks import is_known
from pyopt.text.lexer import read_string

Path = tuple[str, ...]
_NAME = r'@([\w$.-]+|"(?:[^"\\\n]|\\["\\nt]|\\[0-9A-Fa-f]{2})*")'


def symbols_named_by(op: Operation, symbols: Symbols) -> Iterator[Operation]:
    """For `@a::@b`, both. What is inside the op does not count."""
    parts = (op.properties, op.attributes, *ir.types_of(op.results), *(op.pieces if isinstance(op, OpaqueOp) else ()))
    paths = [path for part in parts for path in _paths_in(part)]
    if not paths:
        return
    # An op that we do not know may be a table itself, or look further out than the nearest one.
    tables = [outer for outer in op.ancestors() if isinstance(outer, SymbolTable)]
    is_plain = is_known(op) and all(map(is_known, op.ancestors()))
    for table in tables[:1] if is_plain else tables:
        for path in paths:
            found: Operation | None = table
            for name in path:
                if found := found and symbols.inside(found, name):
                    yield found


def _paths_in(part: object) -> tuple[Path, ...]:
    if isinstance(part, str):
        return _paths_in_text(part) if "@" in part else ()
    if isinstance(part, tuple):
        return tuple(dict.fromkeys(path for each in part for path in _paths_in(each)))
    return _paths_in_attribute(part) if isinstance(part, Interned) else ()


@lru_cache(maxsize=4096)
def _paths_in_attribute(attribute: Interned) -> tuple[Path, ...]:
    if isinstance(attribute, ir.SymbolRefAttr):
        return (attribute.path,)
    return () if isinstance(attribute, ir.StringAttr | ir.DenseElementsAttr) else _paths_in(attribute.parameters)


def _paths_in_text(text: str) -> tuple[Path, ...]:
    references = (found[0] for found in re.finditer(rf"{_NAME}(?:::{_NAME})*", text))
    return tuple(tuple(map(_unquoted, re.findall(_NAME, each))) for each in references)


def _unquoted(name: str) -> str:
    return read_string(name, 0)[0] if name.startswith('"') else name
