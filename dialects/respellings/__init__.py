"""Spellings of other MLIR versions, which are read and never printed. This is not a dialect.

`names.py` has the ops that were only renamed, and `forms.py` those whose syntax differs.
"""

from __future__ import annotations

from collections.abc import Container, Sequence

from pyopt import ir
from pyopt.decl import Draft, Op
from pyopt.decl.definition import SEGMENT_SIZES
from pyopt.dialects.respellings.forms import FORMS, Form, paired_operands
from pyopt.dialects.respellings.names import KEYWORDS, REMOVED, RENAMED
from pyopt.loader import Catalog
from pyopt.text.respelling import Spelling

__all__ = ["REMOVED", "rename_segment_sizes", "renamed_keyword", "renamed_op", "spellings"]


def renamed_op(name: str) -> str:
    return RENAMED.get(name.removeprefix("std."), name)


def spellings(written: str, catalog: Catalog) -> Sequence[Spelling]:
    """What an op name can mean, in order, other than the op of that name in today's syntax."""
    today = renamed_op(written)
    forms = [Form(today)] if today != written else []
    forms += FORMS.get(written.removeprefix("std."), ()) or FORMS.get(today, ())
    found = [form.spelling(kind) for form in forms if (kind := catalog.find(form.op, Op))]
    if (kind := catalog.find(written, Op)) is not None:
        return found + paired_operands([Spelling(kind, kind), *found])
    return found + paired_operands(found)


def renamed_keyword(word: str, expected: Container[str]) -> str | None:
    return next((today for neighbour, today in KEYWORDS.get(word, ()) if neighbour in expected), None)


def rename_segment_sizes(draft: Draft) -> None:
    """`operand_segment_sizes`, as an array or as a dense vector, becomes today's property."""
    sizes = draft.attributes.get("operand_segment_sizes")
    if isinstance(sizes, ir.DenseElementsAttr) and sizes.type.element is ir.i32:
        count = sizes.type.element_count
        if count == len(draft.definition.operands):
            data = sizes.data * count if sizes.is_splat else sizes.data
            numbers = (int.from_bytes(data[at : at + 4], "little", signed=True) for at in range(0, 4 * count, 4))
            sizes = ir.DenseArrayAttr(ir.i32, tuple(numbers))
    if sizes is not None and draft.definition.has_segments:
        draft.properties[SEGMENT_SIZES] = sizes
        draft.attributes = draft.attributes.updated({"operand_segment_sizes": None})
