"""Fuses the producers that a loop reaches only through casts, slices and reshapes, by moving its slices above those."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.analysis.flow import is_inside
from pyopt.analysis.sizes import measured_by
from pyopt.decl import Size, constant_int
from pyopt.decl.slices import out_of_bounds
from pyopt.diagnostics import Decline
from pyopt.dialects import tensor
from pyopt.dialects.affine import build as affine
from pyopt.dialects.tensor import build as tensors
from pyopt.ir import Builder, Operation, TensorType, Value
from pyopt.ir.walks import known_ops
from pyopt.passes.folding.parts import Part, erase_if_only_measured, has_unit_strides, part_of_whole, takes_all
from pyopt.passes.tiling.fuse_into_loop import tile_of_slice
from pyopt.passes.tiling.kinds import TILEABLE_OPS
from pyopt.rewrite import Rewriter

View = tensor.CastOp | tensor.ExtractSliceOp | tensor.GroupingOp
Runs = list[tuple[Size, Size]]
"""An offset and a size for each dimension."""


def fuse_past_views(loop: Operation, rewriter: Rewriter) -> None:
    """It follows only a value whose elements nothing but one slice needs, so no op is computed twice."""

    def move_up(slice: tensor.ExtractSliceOp, rewriter: Rewriter) -> None:
        source, producer = slice.source, slice.source.producer
        if is_inside(source, loop) or any(user is not slice and not measured_by(user) for user in source.users):
            return
        if isinstance(producer, View):
            above, part = _past_view(rewriter, slice, producer)
            needed: Sequence[Value] = [above]
        elif isinstance(producer, TILEABLE_OPS) and len(producer.results) == 1:
            copy, part = tile_of_slice(source, slice, rewriter, None)
            needed = copy.operands
        else:
            return
        pending.extend(op for each in needed if isinstance(op := each.producer, tensor.ExtractSliceOp))
        rewriter.replace(slice, [tensors.cast(rewriter, part, slice.result.type)])
        erase_if_only_measured(producer, rewriter)

    slices = (op for op in known_ops(loop) if isinstance(op, tensor.ExtractSliceOp))
    pending = [op for op in slices if isinstance(op.source.producer, View)]
    for slice in pending:
        if loop.contains(slice):
            rewriter.attempt(slice, move_up)


def _past_view(builder: Builder, slice: tensor.ExtractSliceOp, view: View) -> tuple[Value, Value]:
    """A slice of what the view is made from, and the elements of `slice` in that."""
    whole, part = view.operands[0], Part(slice.offsets, slice.sizes, slice.kept_dims)
    if not isinstance(whole.type, TensorType) or not all(map(has_unit_strides, (slice, view))):
        raise Decline("not fused: a slice has strides, or a tensor has no rank")
    if not isinstance(view, tensor.GroupingOp):
        above = _take(builder, whole, part_of_whole(builder, view, part) if isinstance(view, tensor.SliceOp) else part)
        return above, above
    if slice.dropped_dims or not view.reassociation:
        raise Decline("not fused: the slice or the reshape drops a dimension")
    runs, groups = list(zip(slice.offsets, slice.sizes, strict=True)), view.reassociation
    if is_expansion := isinstance(view, tensor.ExpandShapeOp):
        runs = [_merged(builder, view.result, group, runs) for group in groups]
    else:
        runs = [run for dim, group in enumerate(groups) for run in _split(builder, view, dim, group, *runs[dim])]
    above = _take(builder, whole, Part([offset for offset, _ in runs], [size for _, size in runs], range(len(runs))))
    if is_expansion:
        return above, tensors.expand_shape(builder, above, groups, slice.sizes)
    return above, tensors.collapse_shape(builder, above, groups)


def _take(builder: Builder, whole: Value, part: Part) -> Value:
    if why := out_of_bounds(tensors.ranked(whole).type.shape, part.offsets, part.sizes, [1] * len(part.sizes)):
        raise Decline(f"not fused: {why}")
    dropped = [dim for dim in range(len(part.sizes)) if dim not in part.kept_dims]
    return tensors.extract_slice(builder, whole, part.offsets, part.sizes, None, dropped)


def _merged(builder: Builder, expanded: Value, group: Sequence[int], runs: Runs) -> tuple[Size, Size]:
    """The one run that the runs along a group of dimensions make."""
    offset, size = runs[group[0]]
    for dim in group[1:]:
        if constant_int(size) != 1 and not takes_all(expanded, dim, *runs[dim]):
            raise Decline("not fused: the tile's elements do not follow each other before the reshape")
        extent = tensors.size(builder, expanded, dim)
        offset = affine.add(builder, affine.multiply(builder, offset, extent), runs[dim][0])
        size = affine.multiply(builder, size, runs[dim][1])
    return offset, size


def _split(builder: Builder, view: tensor.GroupingOp, dim: int, group: Sequence[int], offset: Size, size: Size) -> Runs:
    """The box that a run along a collapsed dimension is."""
    extents = [tensors.size(builder, view.src, each) for each in group]
    if takes_all(view.result, dim, offset, size):
        return [(0, extent) for extent in extents]
    runs: Runs = []
    long, *others = [at for at, extent in enumerate(extents) if extent != 1] or [0]
    if others and constant_int(size) != 1:
        raise Decline("not fused: the tile is no box before the reshape")
    for at in range(len(group) - 1, long, -1):
        runs.insert(0, (affine.mod(builder, offset, extents[at]), 1))
        offset = affine.floordiv(builder, offset, extents[at])
    return [*[(0, 1)] * long, (offset, size), *runs]
