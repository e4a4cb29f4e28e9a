"""Patterns that take vector code a step towards the hardware."""

from __future__ import annotations

from pyopt.diagnostics import Decline
from pyopt.dialects import arith, linalg, vector
from pyopt.dialects.vector import build as vectors
from pyopt.index.affine import AffineMap
from pyopt.index.relayout import inverse_order
from pyopt.ir import Value, VectorType
from pyopt.passes.transforms.transfers import holder_of
from pyopt.rewrite import Rewriter


def take_mask_as_operand(op: vector.MaskOp, rewriter: Rewriter) -> None:
    inner = op.masked
    if not isinstance(inner, vector.TransferOp | vector.GatherOp):
        return
    if op.passthru is not None:
        raise Decline("not lowered: the mask has a passthru")
    mask = op.mask if inner.mask is None else rewriter.insert(arith.AndIOp(lhs=op.mask, rhs=inner.mask)).result
    copy = rewriter.clone(inner)
    rewriter.update(copy, mask=mask)
    rewriter.replace_with(op, copy)


def transfer_in_memory_order(op: vector.TransferOp, rewriter: Rewriter) -> None:
    """The mask is in that order already."""
    dims, type = op.permutation_map.dim_positions, op.vector.type
    moved = sorted((dim, axis) for axis, dim in enumerate(dims) if dim is not None)
    axes = [axis for _, axis in moved]
    if axes == list(range(type.rank)) or not axes or holder_of(op) is not op or len(dims) != type.rank or type.scalable:
        return
    fields = {
        "permutation_map": AffineMap.of_dims(len(op.indices), [dim for dim, _ in moved]),
        "in_bounds": tuple(op.in_bounds[axis] for axis in axes),
    }
    if isinstance(op, vector.TransferWriteOp):
        rewriter.update(op, value=vectors.transpose(rewriter, op.value, axes), **fields)
        return
    read = rewriter.insert(op.like(op.operands, [type.with_shape(type.shape[axis] for axis in axes)]))
    rewriter.update(read, **fields)
    order = [*(axis for axis in range(type.rank) if axis not in axes), *axes]
    wide = vectors.broadcast(rewriter, read.results[0], type.with_shape(type.shape[axis] for axis in order))
    rewriter.replace(op, [vectors.transpose(rewriter, wide, inverse_order(order))])


def reduce_products_by_contraction(op: vector.MultiDimReductionOp, rewriter: Rewriter) -> None:
    product, rank = op.source.producer, op.source.type.rank
    if op.kind.value != "add" or not isinstance(product, arith.MulFOp | arith.MulIOp) or holder_of(op) is not op:
        return
    whole, reduced = list(range(rank)), set(op.reduction_dims)
    factors = [_before_rearranging(factor, whole) for factor in product.operands]
    left, right = (set(loops) for _, loops in factors)
    if left | right != set(whole) or not left & right >= reduced:
        factors = [(factor, whole) for factor in product.operands]
    if not reduced:
        return
    loops = [*(loops for _, loops in factors), [dim for dim in whole if dim not in reduced]]
    iterators = (linalg.REDUCTION if dim in reduced else linalg.PARALLEL for dim in whole)
    contraction = vector.ContractionOp(
        lhs=factors[0][0],
        rhs=factors[1][0],
        acc=op.acc,
        indexing_maps=tuple(AffineMap.of_dims(rank, each) for each in loops),
        iterator_types=tuple(map(vector.IteratorTypeAttr, iterators)),
    )
    rewriter.replace_with(op, contraction)


def _before_rearranging(value: Value, loops: list[int]) -> tuple[Value, list[int]]:
    """The vector before a broadcast and a transpose, and the loop along each of its dimensions."""
    if isinstance(origin := value.producer, vector.TransposeOp):
        value, loops = origin.source, [loops[axis] for axis in inverse_order(origin.permutation)]
    if isinstance(origin := value.producer, vector.BroadcastOp):
        shape = origin.source.type.shape if isinstance(origin.source.type, VectorType) else ()
        if shape and shape == origin.result.type.shape[-len(shape) :]:
            return origin.source, loops[-len(shape) :]
    return value, loops
