"""`--set-encoding`."""

from __future__ import annotations

from pyopt import ir
from pyopt.decl import is_dead
from pyopt.diagnostics import Decline
from pyopt.dialects import linalg
from pyopt.dialects.iree_encoding import EncodingAttr
from pyopt.dialects.linalg.build import has_contraction_body
from pyopt.dialects.tensor.build import ranked
from pyopt.ir import Operation
from pyopt.ir.walks import reachable_ops
from pyopt.passes.data_tiling import roles
from pyopt.passes.data_tiling.editor import Editor, editing
from pyopt.passes.data_tiling.encodings import encoded_destination, set_encoding, unset_encoding
from pyopt.pipeline import FunctionPass, option
from pyopt.rewrite import Report


class SetEncoding(FunctionPass, name="set-encoding"):
    """Give the operands and the result of each matrix product an encoding."""

    only_if_reused: bool = option(
        default=False, help="Leave a product with a vector plain, unless its matrix is a constant."
    )

    def run(self, root: Operation, report: Report) -> None:
        with editing(root, report) as editor:
            for op in reachable_ops(root):
                if isinstance(op, linalg.StructuredOp) and _is_plain_product(op) and editor.try_on(op, self._rewrite):
                    report.count("products encoded")

    def _rewrite(self, op: linalg.StructuredOp, editor: Editor) -> None:
        loops = roles.contraction_loops(op)
        if self.only_if_reused and loops.rank in (loops.m, loops.n):
            matrix = op.inputs[roles.RHS if loops.m == loops.rank else roles.LHS]
            if roles.constant_behind(matrix) is None:
                raise Decline("it reads its matrix just once, so packing would cost more than it saves")
        _encode(op, editor)


def _is_plain_product(op: linalg.StructuredOp) -> bool:
    """Whether it is near enough to a contraction to deserve a remark if it is not one."""
    if op.is_parallel or not op.is_on_tensors or roles.is_mma(op) or is_dead(op) or not has_contraction_body(op):
        return False
    is_encoded = any(isinstance(getattr(operand.type, "encoding", None), EncodingAttr) for operand in op.operands)
    return not is_encoded and all(map.is_projected_permutation() for map in op.indexing_maps)


def _encode(op: linalg.StructuredOp, editor: Editor) -> None:
    if "compilation_info" in op.attributes:
        raise Decline("its compilation_info was chosen for the plain layout")
    types = [ranked(operand).type for operand in op.operands]
    for type in types:
        if type.encoding is not None:
            raise Decline(f"an operand already has the encoding {type.encoding}")
    dynamic_loops = (op.dims_of_loop(loop)[0] for loop, size in enumerate(op.loop_sizes) if size is None)
    dims = [editor.sizes.value(editor.sizes.shape(operand)[dim]) for operand, dim in dynamic_loops]
    lhs, rhs, acc = (
        EncodingAttr(
            ir.IntegerAttr(operand, ir.index),
            "matmul",
            tuple(type.element for type in types),
            tuple((map,) for map in op.indexing_maps),
            op.loop_sizes,
        )
        for operand in range(3)
    )
    inputs = [
        set_encoding(editor, plain, encoding, dims) for plain, encoding in zip(op.inputs, (lhs, rhs), strict=True)
    ]
    init = encoded_destination(editor, op.inits[0], acc, dims, is_read=True)
    product = editor.insert(op.on_operands(inputs, [init]))
    editor.replace(op, [unset_encoding(editor, product.results[0], op.results[0], dims)])
