"""`--convert-elementwise-to-linalg`."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt import ir
from pyopt.decl import Elementwise
from pyopt.diagnostics import Decline
from pyopt.dialects.arith.build import index_value
from pyopt.dialects.linalg.build import generic
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineMap
from pyopt.ir import Builder, Operation, TensorType, Value
from pyopt.ir.walks import known_ops
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter, rewrite_each


class ElementwiseToLinalg(Pass, name="convert-elementwise-to-linalg"):
    """Rewrite each arith or math op on tensors as a linalg.generic."""

    def run(self, root: Operation, report: Report) -> None:
        rewrite_each(known_ops(root), elementwise_to_linalg, "ops converted", report)


def elementwise_to_linalg(op: Elementwise, rewriter: Rewriter) -> None:
    if any(isinstance(value.type, ir.UnrankedTensorType) for value in (*op.operands, *op.results)):
        raise Decline("linalg needs tensors of known rank")
    shaped = [operand for operand in op.operands if isinstance(operand.type, TensorType)]
    if not shaped:
        return
    inits = [_init_for(tensors.ranked(result).type, shaped, rewriter) for result in op.results]
    rank = tensors.ranked(shaped[0]).type.rank
    maps = [AffineMap.of_dims(rank, range(rank if each in (*shaped, *inits) else 0)) for each in (*op.operands, *inits)]

    def body(inner: Builder, elements: Sequence[Value]) -> Sequence[Value]:
        count = len(op.operands)
        return inner.insert(op.like(elements[:count], ir.types_of(elements[count:]))).results

    rewriter.replace_with(op, generic(rewriter, op.operands, inits, maps, None, body))


def _init_for(type: TensorType, operands: Sequence[Value], builder: Builder) -> Value:
    """As in MLIR, an operand that has the type serves: the body does not read it."""
    if like := next((operand for operand in operands if operand.type is type), None):
        return like
    sizes = [
        index_value(builder, tensors.size(builder, operands[0], dim)) if size is None else size
        for dim, size in enumerate(type.shape)
    ]
    return tensors.empty(builder, sizes, type.element, type.encoding)
