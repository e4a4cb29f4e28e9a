"""`--fold-memref-alias-ops`."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Size, constant_int
from pyopt.decl.slices import out_of_bounds
from pyopt.diagnostics import Decline
from pyopt.dialects import affine, memref, vector
from pyopt.dialects.memref import build as buffers
from pyopt.index.affine import AffineMap, Constant, Dim
from pyopt.ir import Builder, Operation, Value, VectorType
from pyopt.passes.folding.slices import check_depth, indices_in_whole, scaled, transfer_on_whole
from pyopt.passes.transforms.fold import rewrite_and_fold
from pyopt.passes.transforms.transfers import access_at, dims_past_the_end, holder_of
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter

ElementAccess = memref.LoadOp | memref.StoreOp
RowAccess = vector.LoadOp | vector.StoreOp | vector.MaskedLoadOp | vector.MaskedStoreOp
Access = ElementAccess | RowAccess | vector.TransferOp
View = memref.SubViewOp | memref.ExpandShapeOp | memref.CollapseShapeOp


class FoldMemRefAliasOps(Pass, name="fold-memref-alias-ops"):
    """Let loads, stores and subviews work on a buffer instead of on a subview or reshape of it."""

    def run(self, root: Operation, report: Report) -> None:
        bounds = ValueBounds()

        def skip_view(op: Access, rewriter: Rewriter) -> None:
            view = (op.memref if isinstance(op, ElementAccess) else op.base).producer
            if isinstance(view, View):
                check_depth(view)
                rewriter.set_before(holder := holder_of(op))
                rewriter.replace_with(holder, access_past_view(rewriter, op, view, bounds))

        rewrite_and_fold(root, [skip_view, merge_subviews], report)


def access_past_view(builder: Builder, op: Access, view: View, bounds: ValueBounds) -> Operation:
    """Emit the op that does to the viewed buffer what `op` does to the view."""
    if isinstance(op, vector.TransferOp) and isinstance(view, memref.SubViewOp):
        return transfer_on_whole(builder, op, view, bounds)
    lengths = _lengths(op)
    below = {dim: _dim_below(view, dim, op.indices[dim], length, bounds) for dim, length in lengths.items()}
    indices = _indices_below(builder, view, op.indices)
    if not isinstance(op, vector.TransferOp):
        if any(len(indices) - below[dim] != len(op.indices) - dim for dim in below):
            raise Decline("not folded: the vector would no longer lie in the innermost dimensions")
        return access_at(builder, op, view.viewed, indices)
    if dims_past_the_end(op, bounds):
        raise Decline("not folded: the vector may reach past the end of the view")
    results = tuple(Constant(0) if dim is None else Dim(below[dim]) for dim in op.permutation_map.dim_positions)
    return access_at(builder, op, view.viewed, indices, permutation_map=AffineMap(len(indices), 0, results))


def _lengths(op: Access) -> dict[int, int]:
    """How many elements the op takes along each dimension that its vector depends on."""
    if isinstance(op, ElementAccess):
        return {}
    moved = (
        op.value if isinstance(op, vector.StoreOp | vector.MaskedStoreOp | vector.TransferWriteOp) else op.results[0]
    )
    assert isinstance(moved.type, VectorType)
    if moved.type.scalable and not isinstance(op.base.producer, memref.SubViewOp):
        raise Decline("not folded: its vector is scalable")
    if isinstance(op, vector.TransferOp):
        if op.box is None:
            raise Decline("not folded: its vector has another element type")
        pairs = zip(op.permutation_map.dim_positions, moved.type.static_shape, strict=True)
        return {dim: length for dim, length in pairs if dim is not None}
    if moved.type is op.base.type.element:
        return {}
    innermost = zip(reversed(range(len(op.indices))), reversed(moved.type.static_shape), strict=False)
    return {dim: length for dim, length in innermost if length != 1 or moved.type.scalable}


def _dim_below(view: View, dim: int, start: Value, length: int, bounds: ValueBounds) -> int:
    """The dimension of the viewed buffer along which `length` elements of the view's `dim` follow each other."""
    if isinstance(view, memref.SubViewOp):
        if constant_int(view.strides[view.kept_dims[dim]]) != 1:
            raise Decline("not folded: the subview has a stride along the vector")
        return view.kept_dims[dim]
    if isinstance(view, memref.ExpandShapeOp):
        ends = [group[-1] for group in view.reassociation]
        if dim not in ends:
            raise Decline("not folded: the vector runs along an outer piece of an expanded dimension")
        return ends.index(dim)
    *outer, inner = view.reassociation[dim]
    row = view.src.type.shape[inner]
    if any(view.src.type.shape[each] != 1 for each in outer) and length != 1:
        is_aligned = row is not None and row % length == 0 and bounds.proves_multiple(start, length)
        if not is_aligned and not (row is not None and bounds.proves_at_most(start, row - length)):
            raise Decline("not folded: the vector may run from one row of the buffer into the next")
    return inner


def _indices_below(builder: Builder, view: View, indices: Sequence[Value]) -> list[Size]:
    if isinstance(view, memref.SubViewOp):
        return indices_in_whole(builder, view, indices)
    found: list[Size] = []
    if isinstance(view, memref.ExpandShapeOp):
        for first, *inner in view.reassociation:
            pieces, sizes = [indices[dim] for dim in (first, *inner)], [view.output_shape[dim] for dim in inner]
            found += (
                builder.insert(affine.LinearizeIndexOp(multi_index=pieces, basis=sizes)).results if inner else pieces
            )
        return found
    for index, (_, *inner) in zip(indices, view.reassociation, strict=True):
        sizes = [buffers.size(builder, view.src, dim) for dim in inner]
        if 0 in sizes:
            raise Decline("not folded: the buffer is empty")
        split = affine.DelinearizeIndexOp(linear_index=index, basis=sizes, multi_index=[index.type] * (len(inner) + 1))
        found += builder.insert(split).results
    return found or [0] * view.src.type.rank


def merge_subviews(op: memref.SubViewOp, rewriter: Rewriter) -> None:
    outer = op.source.producer
    if not isinstance(outer, memref.SubViewOp):
        return
    offsets, kept = indices_in_whole(rewriter, outer, op.offsets), outer.kept_dims
    sizes, strides = list(outer.sizes), list(outer.strides)
    for dim, size, stride in zip(kept, op.sizes, op.strides, strict=True):
        sizes[dim], strides[dim] = size, scaled(rewriter, stride, strides[dim])
    if fault := out_of_bounds(outer.source.type.shape, offsets, sizes, strides) or _negative(offsets):
        raise Decline(f"not folded: {fault}")
    dropped = {*outer.dropped_dims, *(kept[dim] for dim in op.dropped_dims)}
    merged = buffers.subview(rewriter, outer.source, offsets, sizes, strides, dropped)
    if merged.type.replaced(layout=merged.type.strided) is op.result.type.replaced(layout=op.result.type.strided):
        rewriter.set_type(merged, op.result.type)  # another spelling of the same layout needs no cast
    elif not memref.is_cast_compatible(merged.type, op.result.type):
        raise Decline(f"not folded: one subview would have the type '{merged.type}'")
    rewriter.replace(op, [buffers.cast(rewriter, merged, op.result.type)])


def _negative(offsets: Sequence[Size]) -> str:
    return "an offset is negative" if any(isinstance(offset, int) and offset < 0 for offset in offsets) else ""
