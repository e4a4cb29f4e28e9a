"""Spellings of other MLIR versions, which are read with no flag. This is not a dialect.

`names.py` has what was only renamed, `forms.py` the ops whose syntax differed, `generic.py` the older generic form,
and `newer.py` the syntax of iree-opt.
"""

from __future__ import annotations

import re
from collections.abc import Container, Sequence

from pyopt.decl import Op
from pyopt.dialects.respellings.forms import FORMS, Form, paired_operands
from pyopt.dialects.respellings.generic import update_properties
from pyopt.dialects.respellings.names import KEYWORDS, ONCE_UNKNOWN, REMOVED, RENAMED, TERMINATORS
from pyopt.dialects.respellings.newer import NEWER_FORMS, drop_newer_defaults
from pyopt.ir import Operation
from pyopt.loader import Catalog
from pyopt.text.respelling import Spelling

__all__ = [
    "REMOVED",
    "drop_newer_defaults",
    "rename_terminator",
    "renamed_keyword",
    "renamed_op",
    "spellings",
    "update_properties",
    "was_unknown",
]


def renamed_op(name: str) -> str:
    return RENAMED.get(name.removeprefix("std."), name)


def was_unknown(name: str) -> bool:
    return re.fullmatch(ONCE_UNKNOWN, name) is not None


def spellings(written: str, catalog: Catalog) -> Sequence[Spelling]:
    """What an op name can mean, in order, other than the op of that name in today's syntax."""
    today = renamed_op(written)
    forms = [Form(today)] if today != written else []
    forms += FORMS.get(written.removeprefix("std."), ()) or FORMS.get(today, ())
    forms += NEWER_FORMS.get(today, ())
    found = [form.spelling(kind) for form in forms if (kind := catalog.find(form.op, Op))]
    if (kind := catalog.find(written, Op)) is not None:
        return found + paired_operands([Spelling(kind, kind), *found])
    return found + paired_operands(found)


def renamed_keyword(word: str, expected: Container[str]) -> str | None:
    return next((today for neighbour, today in KEYWORDS.get(word, ()) if neighbour in expected), None)


def rename_terminator(op: Op, last: Operation, today: type[Operation]) -> None:
    """`last` ends a block of `op`, which is where today's form has an op of another kind."""
    if (op.name, last.name) in TERMINATORS and not last.results and last.parent is not None:
        last.parent.append(today.create(last.operands, attributes=last.attributes, location=last.location))
        last.erase()
