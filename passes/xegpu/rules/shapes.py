"""Ops that give the same elements, or bits, another shape."""

from __future__ import annotations

from math import lcm

from pyopt.diagnostics import Decline
from pyopt.dialects import vector
from pyopt.dialects.vector.shapes import bit_width
from pyopt.passes.xegpu import lanes
from pyopt.passes.xegpu.exchange import Fragment
from pyopt.passes.xegpu.lanes import WHOLE, Spread, axes_of
from pyopt.passes.xegpu.lowering import Lowered, Lowering, rules
from pyopt.passes.xegpu.units import shape_of


@rules.rule
def _shape_cast(op: vector.ShapeCastOp, lowering: Lowering) -> Lowered:
    before, after, layouts = shape_of(op.source), shape_of(op.result), lowering.layouts
    if lanes.without_units(before) != lanes.without_units(after):
        raise Decline(f"only unit dimensions may be added or dropped, but {op.source.type} becomes {op.result.type}")
    source, result = layouts.get(op.source), layouts.get(op.result)
    if source and result and layouts.is_given(op.source) and layouts.is_given(op.result):
        lower, higher = (source, result) if len(before) < len(after) else (result, source)
        if Spread.of(before, axes_of(source)).reshaped(after) != Spread.of(after, axes_of(result)):
            raise Decline(f"{lower} is not a slice of {higher} over the unit dimensions")
    spread = lowering.spread(op.result)
    return [lowering.builder.reshape(lowering.under(op.source, spread.reshaped(before)), spread.fragment_shape)]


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
