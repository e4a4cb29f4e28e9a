"""Copies and views of buffers, as ops that lower better."""

from __future__ import annotations

from pyopt.decl import Size
from pyopt.dialects import memref
from pyopt.dialects.affine import build as affine
from pyopt.dialects.linalg import build as structured
from pyopt.dialects.memref import build as buffers
from pyopt.index.affine import AffineMap
from pyopt.ir import MemRefType
from pyopt.rewrite import Rewriter


def copy_as_linalg(op: memref.CopyOp, rewriter: Rewriter) -> None:
    source, target = op.operands
    if isinstance(source.type, MemRefType) and isinstance(target.type, MemRefType):
        maps = [AffineMap.identity(source.type.rank)] * 2
        structured.generic(rewriter, [source], [target], maps, None, lambda _, elements: elements[:1])
        rewriter.erase(op)


def lower_expansion(op: memref.ExpandShapeOp, rewriter: Rewriter) -> None:
    """MLIR 22 crashes on a dimension that is split into two of dynamic size, such as a batch and a sequence."""
    type = op.result.type
    if all(sum(type.shape[dim] is None for dim in group) < 2 for group in op.reassociation):
        return
    parts = buffers.strided_metadata(rewriter, op.src)
    strides: list[Size] = []
    for group, stride in zip(op.reassociation, parts.strides, strict=True):
        steps: list[Size] = [stride]
        for dim in reversed(group[1:]):
            steps.insert(0, affine.multiply(rewriter, steps[0], op.output_shape[dim]))
        strides += steps
    rewriter.replace(op, [buffers.reinterpret_cast(rewriter, op.src, parts.offset, op.output_shape, strides, type)])
