"""Moving `set_encoding` above a widening or a broadcast, so that fewer bytes change their layout."""

from __future__ import annotations

from collections.abc import Iterable

from pyopt.diagnostics import Decline
from pyopt.dialects import linalg
from pyopt.dialects.iree_encoding import EncodingAttr, SetEncodingOp
from pyopt.ir import Operation
from pyopt.passes.data_tiling import roles
from pyopt.passes.data_tiling.consumers import check_plain_operands, generic_like
from pyopt.passes.data_tiling.editor import Editor, real_users
from pyopt.passes.data_tiling.encodings import encoding_for, set_encoding
from pyopt.passes.transforms.growth import broadcasts, widens
from pyopt.passes.transforms.traps import hazard_on_padding


def raise_encodings(ops: Iterable[Operation], editor: Editor) -> bool:
    """Move each `set_encoding` among `ops` up as far as it goes. Say whether any moved."""
    pending = [op for op in ops if isinstance(op, SetEncodingOp)]
    edits = editor.edits
    while pending:
        editor.try_on(pending.pop(), lambda op, editor: pending.extend(_raise(op, editor)))
    return editor.edits != edits


def _raise(cast: SetEncodingOp, editor: Editor) -> list[SetEncodingOp]:
    """Returns the ops that now encode the inputs of the producer."""
    op, encoding = cast.source.producer, cast.result.type.encoding
    if not isinstance(op, linalg.StructuredOp) or op.parent is not cast.parent or not (widens(op) or broadcasts(op)):
        return []
    try:
        if not isinstance(encoding, EncodingAttr) or not encoding.user_indexing_maps:
            raise Decline("the encoding has no indexing maps")
        _check_producer(op)
    except Decline as reason:
        raise Decline(f"it stays below {op.name}: {reason}") from None
    editor.bypass_dims(cast.source)
    *maps, written = op.indexing_maps
    to_loops = written.inverse()
    assert to_loops is not None
    inputs = [
        set_encoding(editor, input, encoding_for(encoding, map.compose(to_loops)), cast.encoding_dims)
        if map.used_dims
        else input
        for input, map in zip(op.inputs, maps, strict=True)
    ]
    init = editor.sizes.empty(editor.sizes.shape(cast.source), cast.result.type)
    editor.replace_with(cast, generic_like(editor, op, [*inputs, init], op.indexing_maps))
    editor.erase(op)
    editor.report.count("encodings raised")
    return [input.producer for input in inputs if isinstance(input.producer, SetEncodingOp)]


def _check_producer(op: linalg.StructuredOp) -> None:
    if len(real_users(op.results[0])) > 1:
        raise Decline("the plain result has other users")
    roles.check_consumer(op, len(op.inputs))
    roles.check_paddable(op)
    check_plain_operands(op)
    if hazard := hazard_on_padding(op):
        raise Decline(f"{hazard} in the padding")
