"""The clean-ups of ops that give the same elements another shape."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt import ir
from pyopt.analysis.sizes import have_one_size
from pyopt.decl import Size
from pyopt.decl.grouping import collapsed_shape, compose_groups, join_opposites, known_pieces
from pyopt.decl.slices import shape_of
from pyopt.dialects import tensor
from pyopt.dialects.arith.build import product
from pyopt.dialects.tensor import build
from pyopt.dialects.tensor.build import before_cast
from pyopt.dialects.tensor.canonical.common import finish, known_sizes, replace_casting
from pyopt.ir import TensorType
from pyopt.rewrite import Rewriter


def collapse_before_cast(op: tensor.CollapseShapeOp, rewriter: Rewriter) -> None:
    if (source := before_cast(op.src)) is not op.src:
        finish(op, build.collapse_shape(rewriter, source, op.reassociation), rewriter)


def make_expansion_static(op: tensor.ExpandShapeOp, rewriter: Rewriter) -> None:
    if op.result.type.is_static:
        return
    source = before_cast(op.src)
    sizes = known_pieces(known_sizes(op.output_shape, op.result.type.shape), op.reassociation, source.type.shape)
    coarse = collapsed_shape(shape_of(sizes), op.reassociation)
    if shape_of(sizes) != op.result.type.shape and ir.shapes_compatible(coarse, source.type.shape):
        source = build.ranked(build.cast(rewriter, source, source.type.with_shape(coarse)))
        finish(op, build.expand_shape(rewriter, source, op.reassociation, sizes), rewriter)


def _sizes_after(first: tensor.GroupingOp, second: tensor.GroupingOp, rewriter: Rewriter) -> Sequence[Size]:
    if isinstance(second, tensor.ExpandShapeOp):
        return second.output_shape
    assert isinstance(first, tensor.ExpandShapeOp)
    return [product(rewriter, (first.output_shape[dim] for dim in group)) for group in second.reassociation]


def join_reshapes(op: tensor.GroupingOp, rewriter: Rewriter) -> None:
    """Two become one, where one can do."""
    first, result = op.src.producer, op.result.type
    if not isinstance(first, tensor.GroupingOp) or first is op or first.src.type.encoding is not result.encoding:
        return
    source = first.src.type
    if type(first) is type(op):
        outer, inner = (first, op) if isinstance(op, tensor.ExpandShapeOp) else (op, first)
        rewriter.update(op, src=first.src, reassociation=compose_groups(outer.reassociation, inner.reassociation))
        return
    expands = isinstance(first, tensor.ExpandShapeOp)
    groups = join_opposites(source.shape, first.reassociation, op.reassociation, result.shape, expands=expands)
    if groups is None:
        return
    if source.rank == result.rank:
        replace_casting(op, first.src, rewriter)
    elif source.rank > result.rank:
        rewriter.replace(op, [build.collapse_shape(rewriter, first.src, groups)])
    else:
        sizes = _sizes_after(first, op, rewriter)
        rewriter.replace_with(
            op, tensor.ExpandShapeOp(src=first.src, reassociation=groups, output_shape=sizes, result=result)
        )


def reshape_elements(op: tensor.GroupingOp, rewriter: Rewriter) -> None:
    """A splat or a list of elements is made in the new shape."""
    maker = op.src.producer
    if isinstance(maker, tensor.SplatOp | tensor.FromElementsOp) and op.src.type.is_static:
        rewriter.replace_with(op, maker.like(maker.operands, [op.result.type]))


def simplify_reshape(op: tensor.ReshapeOp, rewriter: Rewriter) -> None:
    """One overrides another, and one to the sizes of its source does nothing."""
    first, sizes, type = op.source.producer, op.shape.producer, op.result.type
    if isinstance(first, tensor.ReshapeOp) and first is not op:
        counts = {getattr(each, "element_count", None) for each in (first.source.type, type)}
        if len(counts - {None}) < 2:
            rewriter.update(op, source=first.source)
    elif isinstance(sizes, tensor.FromElementsOp) and isinstance(type, TensorType) and type is op.source.type:
        pairs = ((size, (op.source, dim)) for dim, size in enumerate(sizes.elements))
        if all(have_one_size(*pair) for pair in pairs):
            rewriter.replace(op, [op.source])


PATTERNS = [collapse_before_cast, make_expansion_static, join_reshapes, reshape_elements, simplify_reshape]
