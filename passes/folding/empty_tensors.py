"""A slice or a reshape of an empty tensor is an empty tensor."""

from __future__ import annotations

from functools import partial, reduce

from pyopt.decl import Size
from pyopt.dialects import tensor
from pyopt.dialects.arith.build import index_value
from pyopt.dialects.tensor import build as tensors
from pyopt.passes.folding.slices import scaled
from pyopt.rewrite import Rewriter


def fold_empty_tensor(op: tensor.GroupingOp | tensor.ExtractSliceOp, rewriter: Rewriter) -> None:
    source, type = op.operands[0], op.result.type
    if not isinstance(source.producer, tensor.EmptyOp):
        return

    def size_of(dim: int) -> Size:
        if not isinstance(op, tensor.CollapseShapeOp):
            return tensors.size(rewriter, op.result, dim)
        return reduce(
            partial(scaled, rewriter), [tensors.size(rewriter, source, each) for each in op.reassociation[dim]]
        )

    dynamic = [index_value(rewriter, size_of(dim)) for dim, size in enumerate(type.shape) if size is None]
    rewriter.replace_with(op, tensor.EmptyOp(dynamic_sizes=dynamic, result=type))
