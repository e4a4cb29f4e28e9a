"""`--propagate-encodings`."""

from __future__ import annotations

from pyopt.diagnostics import Decline
from pyopt.dialects import linalg
from pyopt.dialects.iree_encoding import EncodingAttr, UnsetEncodingOp
from pyopt.ir import Operation, Value
from pyopt.ir.walks import reachable_ops
from pyopt.passes.data_tiling import roles
from pyopt.passes.data_tiling.consumers import choose_product, generic_like
from pyopt.passes.data_tiling.editor import Editor, editing
from pyopt.passes.data_tiling.encodings import encoded_destination, encoding_for, set_encoding, unset_encoding
from pyopt.passes.data_tiling.raising import raise_encodings
from pyopt.passes.transforms.traps import hazard_on_padding
from pyopt.pipeline import FunctionPass
from pyopt.rewrite import Report


class PropagateEncodings(FunctionPass, name="propagate-encodings"):
    """Let the consumers of a product, and the widenings and broadcasts before it, work on encoded tensors."""

    def run(self, root: Operation, report: Report) -> None:
        with editing(root, report) as editor:
            for op in reachable_ops(root):
                if isinstance(op, linalg.StructuredOp) and roles.computes(op) and editor.try_on(op, _sink_unset):
                    report.count("consumers encoded")
            raise_encodings(reachable_ops(root), editor)


def _sink_unset(op: linalg.StructuredOp, editor: Editor) -> None:
    producers = ((position, op.operands[position].producer) for position in roles.read_tensors(op))
    unsets = {position: producer for position, producer in producers if isinstance(producer, UnsetEncodingOp)}
    if not unsets:
        return
    product = choose_product(op, unsets)
    unset = unsets[product]
    encoding = unset.source.type.encoding
    if not isinstance(encoding, EncodingAttr) or encoding.operand != roles.ACC or len(encoding.user_indexing_maps) != 3:
        raise Decline("only the encoding of a product's result, with its indexing maps, is propagated")
    if hazard := hazard_on_padding(op):
        raise Decline(f"it stays plain until the tiles are known, because {hazard} in the padding")
    for each in unsets.values():
        editor.bypass_dims(each.result)
    maps, dims = op.indexing_maps, unset.encoding_dims
    to_loops = maps[product].inverse()
    assert to_loops is not None
    encoded: dict[tuple[Value, EncodingAttr], Value] = {}
    operands, read = list(op.operands), roles.read_tensors(op)
    for position, (operand, map) in enumerate(zip(op.operands, maps, strict=True)):
        if not map.used_dims:
            continue
        wanted = encoding_for(encoding, map.compose(to_loops))
        if position in unsets and unsets[position].source.type.encoding is wanted:
            operands[position] = unsets[position].source
        elif position >= len(op.inputs):
            operands[position] = encoded_destination(editor, operand, wanted, dims, is_read=position in read)
        else:
            operands[position] = encoded.get((operand, wanted)) or set_encoding(editor, operand, wanted, dims)
            encoded[operand, wanted] = operands[position]
    pairs = zip(generic_like(editor, op, operands, maps).results, op.results, strict=True)
    editor.replace(op, [unset_encoding(editor, new, old, dims) for new, old in pairs])
