"""The clean-ups of ops that give another view of a buffer."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.decl import Size, constant_int
from pyopt.decl.grouping import Groups, collapsed_shape, compose_groups, join_opposites, known_pieces
from pyopt.decl.slices import out_of_bounds, shape_of, with_constants
from pyopt.diagnostics import Decline, Invalid
from pyopt.dialects import memref
from pyopt.dialects.arith.build import product
from pyopt.dialects.memref import build, layouts
from pyopt.dialects.memref.build import before_cast
from pyopt.dialects.memref.canonical.common import replace_through_cast
from pyopt.ir import MemRefType, Value
from pyopt.rewrite import Rewriter

Reshape = memref.ExpandShapeOp | memref.CollapseShapeOp


def drop_idle_reinterpretation(op: memref.ReinterpretCastOp, rewriter: Rewriter) -> None:
    """One that states the offset, the sizes and the strides that its source has."""
    source, stated = op.source, with_constants([*op.offsets, *op.sizes, *op.strides])
    if isinstance(source.producer, memref.ExtractStridedMetadataOp):
        source = source.producer.source
    type = source.type
    if not isinstance(type, MemRefType) or not type.strided or not memref.is_cast_compatible(type, op.result.type):
        return
    for position, (entry, known) in enumerate(zip(stated, layouts.metadata(type), strict=True), 1):
        query = entry.producer if isinstance(entry, Value) else None
        is_queried = isinstance(query, memref.ExtractStridedMetadataOp) and query.source is source
        if entry != known and not (query and is_queried and query.results[position] is entry):
            return
    rewriter.replace(op, [build.cast(rewriter, source, op.result.type)])


def skip_earlier_cast(op: memref.MemorySpaceCastOp | memref.ReinterpretCastOp, rewriter: Rewriter) -> None:
    """Each of these overrides all that an earlier one of its kind has changed."""
    origin = op.source.producer
    same_base = (memref.CastOp, memref.SubViewOp, memref.ExtractStridedMetadataOp)
    overridden = same_base if isinstance(op, memref.ReinterpretCastOp) else ()
    if origin is not None and isinstance(origin, (type(op), *overridden)):
        rewriter.set_operand(op, 0, origin.operands[0])


def make_subview_static(op: memref.SubViewOp, rewriter: Rewriter) -> None:
    source = before_cast(op.source)
    assert isinstance(source.type, MemRefType)
    offsets, sizes, strides = box = with_constants(op.offsets), with_constants(op.sizes), with_constants(op.strides, 1)
    if (source, *box) == (op.source, op.offsets, op.sizes, op.strides) or out_of_bounds(source.type.shape, *box):
        return
    type = layouts.subview_type(source.type, *box, op.dropped_dims)
    new = memref.SubViewOp(source=source, offsets=offsets, sizes=sizes, strides=strides, result=type)
    replace_through_cast(op, new, rewriter)


def erase_whole_subview(op: memref.SubViewOp, rewriter: Rewriter) -> None:
    source, result = op.source.type, op.result.type
    if op.sizes == source.shape == result.shape and set(op.offsets) <= {0} and set(op.strides) <= {1}:
        rewriter.replace(op, [build.cast(rewriter, op.source, result)])


def drop_idle_view(op: memref.ViewOp, rewriter: Rewriter) -> None:
    if (source := before_cast(op.source)) is not op.source and layouts.is_identity(build.type_of(source)):
        rewriter.update(op, source=source)
    elif source.type is op.result.type and op.result.type.is_static and constant_int(op.byte_shift) == 0:
        rewriter.replace(op, [source])


def _expanded(source: Value, groups: Groups, sizes: Sequence[Size]) -> memref.ExpandShapeOp:
    type = layouts.expanded_type(build.type_of(source), groups, shape_of(sizes))
    return memref.ExpandShapeOp(src=source, reassociation=groups, output_shape=sizes, result=type)


def _collapsed(source: Value, groups: Groups) -> memref.CollapseShapeOp:
    fine = build.type_of(source)
    try:
        type = layouts.collapsed_type(fine, groups, collapsed_shape(fine.shape, groups))
    except Invalid as fault:
        raise Decline(f"before its cast, it {fault}") from None
    return memref.CollapseShapeOp(src=source, reassociation=groups, result=type)


def make_reshape_static(op: Reshape, rewriter: Rewriter) -> None:
    source, groups = before_cast(op.src), op.reassociation
    if source is op.src:
        return
    if isinstance(op, memref.CollapseShapeOp):
        replace_through_cast(op, _collapsed(source, groups), rewriter)
        return
    shape = build.type_of(source).shape
    sizes = known_pieces(op.output_shape, groups, shape)
    if collapsed_shape(shape_of(sizes), groups) == shape:
        replace_through_cast(op, _expanded(source, groups, sizes), rewriter)


def _sizes_after(first: Reshape, second: Reshape, rewriter: Rewriter) -> Sequence[Size]:
    if isinstance(second, memref.ExpandShapeOp):
        return second.output_shape
    assert isinstance(first, memref.ExpandShapeOp)
    return [product(rewriter, (first.output_shape[dim] for dim in group)) for group in second.reassociation]


def merge_reshapes(op: Reshape, rewriter: Rewriter) -> None:
    """Two become one, where one can do."""
    first = op.src.producer
    if not isinstance(first, Reshape) or first is op:
        return
    source, result, expands = first.src.type, op.result.type, isinstance(first, memref.ExpandShapeOp)
    if type(first) is type(op):
        if source.layout is None:
            outer, inner = (first, op) if expands else (op, first)
            rewriter.update(op, src=first.src, reassociation=compose_groups(outer.reassociation, inner.reassociation))
        return
    groups = join_opposites(source.shape, first.reassociation, op.reassociation, result.shape, expands=expands)
    if groups is None:
        return
    if source.rank == result.rank:
        if memref.is_cast_compatible(source, result):
            rewriter.replace(op, [build.cast(rewriter, first.src, result)])
    elif source.layout is None and source.rank > result.rank:
        replace_through_cast(op, _collapsed(first.src, groups), rewriter)
    elif source.layout is None:
        sizes = _sizes_after(first, op, rewriter)
        rewriter.replace_with(
            op, memref.ExpandShapeOp(src=first.src, reassociation=groups, output_shape=sizes, result=result)
        )


def merge_transposes(op: memref.TransposeOp, rewriter: Rewriter) -> None:
    origin = op.source.producer
    if isinstance(origin, memref.TransposeOp):
        rewriter.update(op, source=origin.source, permutation=op.permutation.compose(origin.permutation))


PATTERNS = [
    drop_idle_reinterpretation,
    skip_earlier_cast,
    make_subview_static,
    erase_whole_subview,
    drop_idle_view,
    make_reshape_static,
    merge_reshapes,
    merge_transposes,
]
