"""Splits each loop of a structured op into a nest of loops."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.decl import Size
from pyopt.decl.grouping import Groups
from pyopt.dialects import linalg
from pyopt.dialects.affine import build as affine
from pyopt.dialects.arith.build import index_value
from pyopt.dialects.linalg import build
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineExpr, AffineMap, Dim, Symbol
from pyopt.ir import Builder, Value


def split_map(map: AffineMap, pieces: Groups) -> AffineMap:
    """`pieces` lists the new loops of each old one. Each result of `map` is a loop or a constant."""
    results: list[AffineExpr] = []
    for result in map.results:
        results += [Dim(piece) for piece in pieces[result.position]] if isinstance(result, Dim) else [result]
    return AffineMap(sum(len(group) for group in pieces), 0, tuple(results))


def split_loops(
    builder: Builder, op: linalg.StructuredOp, pieces: Groups, operands: Sequence[Value], maps: Sequence[AffineMap]
) -> linalg.GenericOp:
    """Emit the generic that does what `op` does, on tensors that `maps` index by the new loops.

    `pieces` lists the new loops of each old one, outermost first. The caller replaces `op`.
    """
    iterators = [kind for kind, group in zip(op.iterator_types, pieces, strict=True) for _ in group]

    def size_of(piece: int) -> Size:
        operand, map = next(pair for pair in zip(operands, maps, strict=True) if piece in pair[1].dim_positions)
        return tensors.size(builder, operand, map.dim_positions.index(piece))

    def old_index(inner: Builder, loop: int) -> Value:
        group = pieces[loop]
        index: AffineExpr = Dim(0)
        for position in range(1, len(group)):
            index = index * Symbol(position - 1) + Dim(position)
        counters = [inner.insert(linalg.IndexOp(dim=piece)).result for piece in group]
        return index_value(inner, affine.apply(inner, index, counters, [size_of(piece) for piece in group[1:]]))

    def body(inner: Builder, elements: Sequence[Value]) -> list[Value]:
        return build.copy_body(inner, op.body, elements, old_index)

    count = len(op.inputs)
    new = build.generic(builder, operands[:count], operands[count:], maps, iterators, body)
    build.copy_annotations(op, new)
    return new
