"""Ops that give the same elements, or bits, another shape."""

from __future__ import annotations

from math import lcm, prod

from pyopt.diagnostics import Decline
from pyopt.dialects import vector
from pyopt.dialects.vector.shapes import bit_width
from pyopt.passes.xegpu import lanes
from pyopt.passes.xegpu.exchange import Fragment
from pyopt.passes.xegpu.lanes import WHOLE, Spread, axes_of
from pyopt.passes.xegpu.layouts import splits_and_merges
from pyopt.passes.xegpu.lowering import Lowered, Lowering, rules
from pyopt.passes.xegpu.units import shape_of


@rules.rule
def _shape_cast(op: vector.ShapeCastOp, lowering: Lowering) -> Lowered:
    before, after, layouts = shape_of(op.source), shape_of(op.result), lowering.layouts
    source, result = layouts.get(op.source), layouts.get(op.result)
    are_given = layouts.binds(op.source) and layouts.binds(op.result)
    if lanes.without_units(before) != lanes.without_units(after):
        if are_given and splits_and_merges(op):
            raise Decline(
                f"only unit dimensions may be added or dropped, and others split or merged, between given layouts;"
                f" but {op.source.type} becomes {op.result.type}"
            )
        return [_regroup(op, lowering)]
    if source and result and are_given:
        lower, higher = (source, result) if len(before) < len(after) else (result, source)
        if Spread.of(before, axes_of(source)).reshaped(after) != Spread.of(after, axes_of(result)):
            raise Decline(f"{lower} is not a slice of {higher} over the unit dimensions")
    spread = lowering.spread(op.result)
    return [lowering.builder.reshape(lowering.under(op.source, spread.reshaped(before)), spread.fragment_shape)]


def _regroup(op: vector.ShapeCastOp, lowering: Lowering) -> Fragment:
    source, wanted = lowering.fragment(op.source), lowering.spread(op.result)
    before, after = source.spread.shape, wanted.shape
    if spread := source.spread.regrouped(after):
        return Fragment(lowering.builder.reshape(source.value, spread.fragment_shape), spread)
    if spread := wanted.regrouped(before):
        return Fragment(lowering.builder.reshape(lowering.under(op.source, spread), wanted.fragment_shape), wanted)

    def origin(index: list[int]) -> list[int]:
        place = sum(at * prod(after[dim + 1 :]) for dim, at in enumerate(index))
        return [place // prod(before[dim + 1 :]) % size for dim, size in enumerate(before)]

    return Fragment(lowering.move(source, wanted, origin), wanted)


@rules.rule
def _broadcast(op: vector.BroadcastOp, lowering: Lowering) -> Lowered:
    return lowering.copy(op, [lowering.under(op.source, lowering.spread(op.result).trailing(shape_of(op.source)))])


@rules.rule
def _transpose(op: vector.TransposeOp, lowering: Lowering) -> Lowered:
    inverse = map(op.permutation.index, range(len(op.permutation)))
    return [
        lowering.builder.transpose(
            lowering.under(op.source, lowering.spread(op.result).select(inverse)), op.permutation
        )
    ]


@rules.rule
def _bitcast(op: vector.BitCastOp, lowering: Lowering) -> Lowered:
    wanted = lowering.spread(op.result)
    *leading, last = wanted.axes
    source_bits, result_bits = bit_width(op.source.type.element), bit_width(op.result.type.element)
    if not (source_bits and result_bits):
        raise Decline("unsupported op: its elements have no bits")
    # The shortest run that is whole elements of both types. If the lanes cannot each have one, all take all.
    run_bits = lcm(last.run * result_bits, source_bits)
    if wanted.shape[-1] * result_bits % (run_bits * last.lanes):
        last = WHOLE
    before = Spread.of(shape_of(op.source), [*leading, last._replace(run=run_bits // source_bits)])
    after = Spread.of(wanted.shape, [*leading, last._replace(run=run_bits // result_bits)])
    cast = lowering.like(op, [lowering.under(op.source, before)], [op.result.type.with_shape(after.fragment_shape)])
    return [Fragment(lowering.builder.insert(cast).result, after)]
