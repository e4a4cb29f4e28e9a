"""The clean-ups of masks. A part or a rearrangement of one that has bounds is made anew, from other bounds."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt import ir
from pyopt.decl import Size, constant_int
from pyopt.dialects import arith, vector
from pyopt.dialects.arith.build import constant, index_values
from pyopt.dialects.vector.canonical.common import has_layout, known_lanes, replace_by_splat, replace_keeping_attributes
from pyopt.dialects.vector.shapes import Extent, extents
from pyopt.ir import Operation
from pyopt.rewrite import Rewriter
from pyopt.rewrite.regions import replace_by_block


def _is_full(bound: Size, extent: Extent) -> bool:
    """Whether the bound of a `vector.create_mask` is known to let the whole dimension through."""
    if not extent.is_scalable:
        return (constant_int(bound) or 0) >= extent.size
    origin = None if isinstance(bound, int) else bound.producer
    factor = 1
    if isinstance(origin, arith.MulIOp):
        factor, origin = constant_int(origin.rhs) or 0, origin.lhs.producer
    return isinstance(origin, vector.VectorScaleOp) and factor >= extent.size


def make_mask_constant(op: vector.CreateMaskOp, rewriter: Rewriter) -> None:
    type, sizes = op.result.type, list[int]()
    for bound, extent in zip(op.bounds, extents(type) or [Extent(1)], strict=True):
        known = constant_int(bound)
        if known is not None and known <= 0:
            replace_by_splat(op, ir.FALSE, rewriter)
            return
        if _is_full(bound, extent):
            sizes.append(extent.size)
        elif known is not None and not extent.is_scalable:
            sizes.append(known)
    if len(sizes) == len(op.bounds):
        replace_keeping_attributes(op, vector.ConstantMaskOp(mask_dim_sizes=tuple(sizes), result=type), rewriter)


def fold_uniform_mask(op: vector.ConstantMaskOp, rewriter: Rewriter) -> None:
    sizes, type = op.mask_dim_sizes, op.result.type
    if not any(sizes) or sizes == (type.shape or (1,)):
        replace_by_splat(op, ir.TRUE if any(sizes) else ir.FALSE, rewriter)


def _bounds_of_source(op: Operation) -> list[Size]:
    """Numbers for a `vector.constant_mask`, and values for a `vector.create_mask`. Any other source has none."""
    origin = op.operands[0].producer
    if not isinstance(origin, vector.ConstantMaskOp | vector.CreateMaskOp) or has_layout(op, origin):
        return []
    bounds = origin.mask_dim_sizes if isinstance(origin, vector.ConstantMaskOp) else origin.bounds
    return list(bounds) if origin.result.type.rank else []


def _replace_by_mask(op: Operation, bounds: Sequence[Size], rewriter: Rewriter) -> None:
    type, numbers = op.results[0].type, tuple(bound for bound in bounds if isinstance(bound, int))
    if not bounds or not all(numbers):
        replace_by_splat(op, ir.TRUE if all(numbers) else ir.FALSE, rewriter)
    elif len(numbers) == len(bounds):
        rewriter.replace_with(op, vector.ConstantMaskOp(mask_dim_sizes=numbers, result=type))
    else:
        rewriter.replace_with(op, vector.CreateMaskOp(bounds=index_values(rewriter, bounds), result=type))


def transpose_mask(op: vector.TransposeOp, rewriter: Rewriter) -> None:
    bounds, dims = _bounds_of_source(op), extents(op.source.type)
    if bounds and [dims[dim] for dim in op.permutation] == extents(op.result.type):
        _replace_by_mask(op, [bounds[dim] for dim in op.permutation], rewriter)


def reshape_mask(op: vector.ShapeCastOp, rewriter: Rewriter) -> None:
    """Only dimensions of size 1 may come and go."""
    if not (bounds := _bounds_of_source(op)):
        return
    have, want = list(zip(extents(op.source.type), bounds, strict=True)), extents(op.result.type)
    wide = [(extent, bound) for extent, bound in have if extent != Extent(1)]
    units_are_on = all(_is_full(bound, extent) for extent, bound in have if extent == Extent(1))
    if units_are_on and [extent for extent, _ in wide] == [extent for extent in want if extent != Extent(1)]:
        kept = (bound for _, bound in wide)
        _replace_by_mask(op, [1 if extent == Extent(1) else next(kept) for extent in want], rewriter)


def extract_mask(op: vector.ExtractOp, rewriter: Rewriter) -> None:
    bounds, count = _bounds_of_source(op), len(op.position)
    if not bounds or op.result.type is not vector.extracted_type(op.source.type, count):
        return
    is_inside = True
    for index, bound, extent in zip(op.position, bounds, extents(op.source.type), strict=False):
        known = constant_int(bound)
        if isinstance(index, int) and known is not None:
            if index >= known:
                replace_by_splat(op, ir.FALSE, rewriter)
                return
        elif bound != extent.size and not _is_full(bound, extent):
            is_inside = False
    if is_inside:
        _replace_by_mask(op, bounds[count:], rewriter)


def slice_mask(op: vector.ExtractStridedSliceOp, rewriter: Rewriter) -> None:
    if not (bounds := _bounds_of_source(op)):
        return
    for dim, (offset, size) in enumerate(zip(op.offsets, op.sizes, strict=True)):
        if isinstance(bound := bounds[dim], int):
            bounds[dim] = max(0, min(bound - offset, size))
        elif offset:
            bounds[dim] = rewriter.insert(arith.SubIOp(lhs=bound, rhs=constant(rewriter, offset))).result
    _replace_by_mask(op, bounds, rewriter)


def drop_needless_mask(op: vector.MaskOp, rewriter: Rewriter) -> None:
    """One that lets all through, or that holds no op."""
    yielded = op.body.terminator.operands
    if has_layout(op):
        return
    if known_lanes(op.mask) or (op.masked is None and op.passthru is None):
        replace_by_block(op, op.body, rewriter)
    elif (
        op.masked is None
        and op.passthru is not None
        and ir.types_of(yielded) == (op.passthru.type,)
        and op.mask.type is arith.bools_like(op.passthru.type)
    ):
        rewriter.replace_with(op, arith.SelectOp(condition=op.mask, true_value=yielded[0], false_value=op.passthru))


PATTERNS = [
    make_mask_constant,
    fold_uniform_mask,
    transpose_mask,
    reshape_mask,
    extract_mask,
    slice_mask,
    drop_needless_mask,
]
