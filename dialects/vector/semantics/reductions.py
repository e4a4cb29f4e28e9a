"""Reductions, scans and products."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import itemgetter

import numpy as np

from pyopt import ir
from pyopt.dialects import vector
from pyopt.dialects.arith.build import combiner_named
from pyopt.dialects.vector.semantics.masks import maskable, select
from pyopt.interp import Array, Data, Frame, Unsupported, attempts, dtypes, promises, semantics, sums
from pyopt.interp.accumulators import Adds, may_regroup, role
from pyopt.interp.array import Ints, broadcast


def _neutral(kind: str, element: ir.Type) -> Array:
    combiner = combiner_named(kind, element)
    if combiner is None or (number := combiner.neutral(element)) is None:
        raise Unsupported(f"no number of type '{element}' can stand for a masked element of the reduction '{kind}'")
    return Array(dtypes.cast(number, element))


def _reduce(
    op: vector.ReductionOp | vector.MultiDimReductionOp | vector.ContractionOp,
    terms: Array,
    dims: Sequence[int],
    acc: Array | None,
    mask: Data | None,
    frame: Frame,
) -> Array:
    kind, element = op.kind, ir.element_type(op.result.type)
    kind.check_element(element)
    if mask is not None:
        terms = select(mask, terms, _neutral(kind.value, element))
    # A leading axis of size 1 gives even a reduction over no dimension something to reduce.
    axes = [dim - terms.rank for dim in range(terms.rank) if dim in dims]
    terms, axes = terms.with_rank(terms.rank + 1), [-terms.rank - 1, *axes]
    total = sums.reduce(frame, kind.value, terms, axes, acc, element)
    return promises.kept_by_reduction(promises.promises_of(op), terms, axes, acc, total)


@maskable
@semantics(lanes="batched")
def reduction(op: vector.ReductionOp | vector.MultiDimReductionOp, frame: Frame, mask: Data | None = None) -> Array:
    dims = op.reduction_dims if isinstance(op, vector.MultiDimReductionOp) else (0,)
    return _reduce(op, frame[op.source], dims, None if op.acc is None else frame[op.acc], mask, frame)


@semantics
def scan(op: vector.ScanOp, frame: Frame) -> list[Array]:
    """An inclusive scan starts from its first element and ignores the initial value, as MLIR's lowering does."""
    source, dim = frame[op.source].move(lambda data: np.moveaxis(data, op.reduction_dim, 0)), op.reduction_dim
    rows = [source.move(itemgetter((row, ...))) for row in range(source.shape[0])]
    first, *rest = rows if op.inclusive else [frame[op.initial_value], *rows[:-1]]
    totals = [first]
    for row in rest:
        totals.append(sums.combine(op.kind.value, totals[-1], row, op.source.type.element))
    return [Array.join(totals, lambda parts: np.stack(parts, dim)), totals[-1]]


@maskable
@semantics(lanes="batched")
def outer_product(op: vector.OuterProductOp, frame: Frame, mask: Data | None = None) -> Array:
    lhs, rhs, element = frame[op.lhs], frame[op.rhs], op.result.type.element
    lhs, rhs = lhs.reshaped(lhs.shape + (1,) * rhs.rank), rhs.with_rank(1 + rhs.rank)
    acc = dtypes.poison(op.result.type) if op.acc is None else frame[op.acc]
    if lanes := frame.summed(op, acc):
        result = sums.contract_steps(frame, lhs, rhs, [], acc, element, lanes)
        if mask is not None and any(
            axis + acc.rank <= mask.ndim and mask.shape[-axis - acc.rank] > 1 for axis in lanes
        ):
            attempts.refuse()
    elif op.acc is not None and op.kind.value == "add" and isinstance(element, ir.FloatType):
        result = sums.multiply_add(frame, lhs, rhs, acc, element)
    else:
        result = sums.combine("mul", lhs, rhs, element)
        if op.acc is not None:
            result = sums.combine(op.kind.value, result, acc, element)
    return select(mask, result, acc)


def _in_loop_order(array: Array, loops: Sequence[int]) -> Array:
    return array.permuted(sorted(range(len(loops)), key=loops.__getitem__))


def _shadow(mask: Data | None, loops: Sequence[int], rank: int) -> Data | None:
    """Which elements of an operand that has those loops the mask uses."""
    others = tuple(loop - rank for loop in range(rank) if loop not in loops)
    return None if mask is None else np.asarray(mask.any(others, keepdims=True))


def _is_box(mask: Data, rank: int) -> bool:
    """Whether each lane's mask keeps or drops whole slices, so that zeros in both factors have the same effect."""
    edges = [_shadow(mask, [loop], rank) for loop in range(rank)]
    return bool(np.array_equal(mask, reduce(np.logical_and, edges)))  # type: ignore[arg-type]


@maskable
@semantics(lanes="batched")
def contract(op: vector.ContractionOp, frame: Frame, mask: Data | None = None) -> Array:
    sizes: Ints = tuple(extent.size for extent in op.loop_extents())
    source, target = op.lhs.type.element, ir.element_type(op.result.type)
    *factor_loops, kept = op.operand_loops
    factors = []
    for value, loops in zip((op.lhs, op.rhs), factor_loops, strict=True):
        factor = _in_loop_order(frame[value], loops)
        factor = factor.reshaped(tuple(size if loop in loops else 1 for loop, size in enumerate(sizes)))
        factors.append(dtypes.converted(factor, source, target))
    acc, summed = _in_loop_order(frame[op.acc], kept), [loop for loop in range(len(sizes)) if loop not in kept]
    rank, lanes = len(sizes), frame.summed(op, acc)
    shadows = [_shadow(mask, loops, rank) for loops in op.operand_loops]
    if op.kind.value == "add" and (mask is None or _is_box(mask, rank)):
        zero = Array(np.zeros((), dtypes.dtype_of(target)))
        lhs, rhs = (select(shadow, factor, zero) for shadow, factor in zip(shadows, factors, strict=False))
        axes = [loop - rank for loop in summed]
        total = sums.contract_steps(frame, lhs, rhs, axes, acc, target, lanes)
        if (used := shadows[2]) is not None:
            steps = tuple(-rank - axis for axis in lanes if rank + axis <= used.ndim)
            used = np.asarray(used.any(steps, keepdims=True)).squeeze(tuple(axes))
        result = select(used, total, acc)
    else:
        if lanes:
            attempts.refuse()
        frame.reserve(sizes, target, broadcast(factors[0].batch, factors[1].batch))
        result = _reduce(op, sums.combine("mul", factors[0], factors[1], target), summed, acc, mask, frame)
    return result.permuted([sorted(kept).index(loop) for loop in kept])


@role
def product_role(op: vector.ContractionOp | vector.OuterProductOp) -> Adds | None:
    adds = op.kind.value == "add" and may_regroup(ir.element_type(op.result.type))
    return Adds(op.acc) if adds and op.acc is not None else None
