"""Reductions: first within each lane, then across the lanes by a butterfly of shuffles."""

from __future__ import annotations

from math import prod

from pyopt import ir
from pyopt.diagnostics import Decline
from pyopt.dialects import vector
from pyopt.dialects.arith.build import combiner_named
from pyopt.ir import VectorType
from pyopt.passes.xegpu.emit import check_unrolled, signless
from pyopt.passes.xegpu.exchange import Fragment
from pyopt.passes.xegpu.lanes import Shape
from pyopt.passes.xegpu.lowering import Lowered, Lowering, rules


def reduced_and_kept(op: vector.MultiDimReductionOp | vector.ReductionOp) -> tuple[Shape, Shape]:
    dims = range(op.source.type.rank)
    reduced = set(op.reduction_dims if isinstance(op, vector.MultiDimReductionOp) else dims)
    return tuple(sorted(reduced)), tuple(dim for dim in dims if dim not in reduced)


@rules.rule
def _reduce(op: vector.MultiDimReductionOp | vector.ReductionOp, lowering: Lowering) -> Lowered:
    builder, (source, spread) = lowering.builder, lowering.fragment(op.source)
    reduced, kept = reduced_and_kept(op)
    result = spread.select(kept)
    acc = [] if op.acc is None else [lowering.under(op.acc, result)]
    distances = sorted(
        axis.stride << bit for axis in spread.select(reduced).axes for bit in range(axis.lanes.bit_length() - 1)
    )
    # XeVM has no lowering for `multi_reduction`.
    if not distances and not (lowering.unit.chip and isinstance(op, vector.MultiDimReductionOp)):
        local = lowering.like(op, [source, *acc], [acc[0].type if acc else op.result.type])
        return [Fragment(builder.insert(local).result, result)]

    element = op.source.type.element
    combiner = combiner_named(op.kind.value, signless(element))
    if combiner is None:
        raise Decline(f"unsupported op: no arith op combines elements of type {element} by '{op.kind.value}'")
    source, *acc = (builder.signless(value) for value in (source, *acc))
    count, length = prod(result.fragment_shape), prod(spread.select(reduced).fragment_shape)
    check_unrolled(count)
    # The lanes' partial results must not include the accumulator, and only `vector.reduction` can go without one.
    rows = builder.transpose(source, kept + reduced)
    if length == 1:
        partials = builder.scalars(rows)
    else:
        rows = builder.reshape(rows, (count, length) if count > 1 else (length,))
        each = [builder.extract(rows, [row]) for row in range(count)] if count > 1 else [rows]
        partials = [builder.make(vector.ReductionOp(kind=op.kind, source=row)) for row in each]
    totals = []
    for total in partials:
        for distance in distances:
            total = combiner.build(builder, total, builder.shuffle("xor", total, builder.constant(distance, ir.i32)))
        totals.append(total)
    total = builder.from_scalars(totals, result.fragment_shape) if isinstance(op.result.type, VectorType) else totals[0]
    return [Fragment(builder.bitcast(combiner.build(builder, total, *acc) if acc else total, element), result)]
