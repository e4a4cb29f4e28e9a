"""How each op relates the layouts of its operands and results.

A backward rule says what layout the op needs of each operand, given what is known. A forward rule offers
layouts to the results.
"""

from __future__ import annotations

from collections.abc import Iterator

from pyopt.analysis.flow import handovers
from pyopt.decl import Elementwise
from pyopt.decl.dispatch import RuleTable
from pyopt.dialects import gpu, scf, vector, xegpu
from pyopt.dialects.vector.shapes import bit_width
from pyopt.dialects.xegpu import DistributeLayout
from pyopt.ir import element_type
from pyopt.passes.xegpu import lanes
from pyopt.passes.xegpu.defaults import chunked_layout
from pyopt.passes.xegpu.lanes import axes_of
from pyopt.passes.xegpu.layouts import Layouts, Scattered, holder_of, is_chunked, moved_vector
from pyopt.passes.xegpu.units import Warp, shape_of
from pyopt.passes.xegpu.written import loaded_layout

Needs = Iterator[tuple[int, DistributeLayout | None]]
"""Pairs of an operand's position and the layout needed of it, if that is known yet."""

backward: RuleTable[Layouts, Needs] = RuleTable()
forward: RuleTable[Layouts, None] = RuleTable()


@backward.rule
def _same_as_result(op: Elementwise | vector.ExtractStridedSliceOp, layouts: Layouts) -> Needs:
    known = next(filter(None, map(layouts.get, op.results)), None)
    return ((position, known) for position, operand in enumerate(op.operands) if shape_of(operand))


@forward.rule
def _same_as_source(op: Elementwise | vector.ExtractStridedSliceOp, layouts: Layouts) -> None:
    known = next(filter(None, map(layouts.get, (*op.results, *op.operands))), None)
    for result in op.results:
        layouts.offer(result, known)


@backward.rule
def _carried_values(op: scf.ForOp | scf.YieldOp, layouts: Layouts) -> Needs:
    return ((handover.position, layouts.get(handover.result)) for handover in handovers(op))


@backward.rule
def _warp_results(op: gpu.YieldOp, layouts: Layouts) -> Needs:
    if isinstance(warp := op.parent_op, Warp):
        for position, (whole, share) in enumerate(zip(op.operands, warp.results, strict=True)):
            if shape_of(whole):
                yield position, layouts.across_boundary(whole, share)


def _before_dropping(op: vector.MultiDimReductionOp | vector.ExtractOp, layouts: Layouts) -> DistributeLayout | None:
    """What the op needs of its source. Any layout will do whose slice is equivalent to the result's."""
    result, source = layouts.get(op.result), layouts.get(op.source)
    if result is None:
        return None
    if source is not None and lanes.equivalent(lanes.sliced(source, dropped_by(op)), result, shape_of(op.result)):
        return source
    if isinstance(op, vector.ExtractOp):
        return lanes.with_ones(result, dropped_by(op))
    shape, wide = shape_of(op.source), lanes.widened(result, dropped_by(op))
    wide = wide if lanes.fits(wide, shape) else lanes.with_ones(result, dropped_by(op))
    return layouts.sharing_work(wide, dropped_by(op), shape)


def dropped_by(op: vector.MultiDimReductionOp | vector.ExtractOp) -> set[int]:
    return set(range(len(op.position)) if isinstance(op, vector.ExtractOp) else op.reduction_dims)


@backward.rule
def _reduction(op: vector.MultiDimReductionOp, layouts: Layouts) -> Needs:
    yield 0, _before_dropping(op, layouts)
    yield 1, layouts.get(op.result)


@backward.rule
def _extract(op: vector.ExtractOp, layouts: Layouts) -> Needs:
    if len(op.position) + len(shape_of(op.result)) == op.source.type.rank:
        yield 0, _before_dropping(op, layouts)


@forward.rule
def _after_dropping(op: vector.MultiDimReductionOp | vector.ExtractOp, layouts: Layouts) -> None:
    if source := layouts.get(op.source):
        layouts.offer(op.result, lanes.sliced(source, dropped_by(op)))


def _extra_units(longer: lanes.Shape, shorter: lanes.Shape) -> list[int] | None:
    """The unit dimensions without which one shape is the other, if there are such."""
    extra, matched = [], 0
    for dim, size in enumerate(longer):
        if shorter[matched : matched + 1] == (size,):
            matched += 1
        else:
            extra.append(dim)
    return extra if matched == len(shorter) and all(longer[dim] == 1 for dim in extra) else None


@backward.rule
def _shape_cast(op: vector.ShapeCastOp, layouts: Layouts) -> Needs:
    before, after, result = shape_of(op.source), shape_of(op.result), layouts.get(op.result)
    if result is None or (layouts.is_given(op.source) and layouts.is_given(op.result)):
        return
    if lanes.without_units(before) != lanes.without_units(after):
        yield 0, _regrouped(result, after, before)
    elif (added := _extra_units(after, before)) is not None:
        yield 0, lanes.sliced(result, added)
    elif (dropped := _extra_units(before, after)) is not None:
        yield 0, lanes.widened(result, dropped)
    else:
        yield 0, lanes.widened(lanes.sliced(result, lanes.unit_dims(after)), lanes.unit_dims(before))


@forward.rule
def _shape_cast_result(op: vector.ShapeCastOp, layouts: Layouts) -> None:
    before, after, source = shape_of(op.source), shape_of(op.result), layouts.get(op.source)
    if source is None:
        return
    if lanes.without_units(before) != lanes.without_units(after):
        layouts.offer(op.result, _regrouped(source, before, after))
    elif (dropped := _extra_units(before, after)) is not None:
        layouts.offer(op.result, lanes.sliced(source, dropped))


def _regrouped(layout: DistributeLayout, shape: lanes.Shape, other: lanes.Shape) -> DistributeLayout | None:
    spread = lanes.Spread.of(shape, axes_of(layout)).regrouped(other) if lanes.fits(layout, shape) else None
    return spread and lanes.layout_with(spread.axes, lanes.lane_count(layout))


@backward.rule
def _shuffle(op: vector.ShuffleOp, layouts: Layouts) -> Needs:
    """Rows that lie whole in their lanes stay there. For others, no layout of the operands is best."""
    if (result := layouts.get(op.result)) and axes_of(result)[0].lanes == 1:
        yield from ((position, result) for position in range(2))


@backward.rule
def _broadcast(op: vector.BroadcastOp, layouts: Layouts) -> Needs:
    if result := layouts.get(op.result):
        yield 0, lanes.sliced(result, range(result.rank - len(shape_of(op.source))))


@backward.rule
def _transpose(op: vector.TransposeOp, layouts: Layouts) -> Needs:
    if result := layouts.get(op.result):
        yield 0, lanes.permuted(result, [op.permutation.index(dim) for dim in range(result.rank)])


@forward.rule
def _transpose_result(op: vector.TransposeOp, layouts: Layouts) -> None:
    if source := layouts.get(op.source):
        layouts.offer(op.result, lanes.permuted(source, op.permutation))


@backward.rule
def _bitcast(op: vector.BitCastOp, layouts: Layouts) -> Needs:
    if result := layouts.get(op.result):
        bits = axes_of(result)[-1].run * bit_width(op.result.type.element)
        yield 0, lanes.with_last_run(result, max(1, bits // max(1, bit_width(op.source.type.element))))


@backward.rule
def _insert(op: vector.InsertOp | vector.InsertStridedSliceOp, layouts: Layouts) -> Needs:
    if result := layouts.get(op.result):
        trailing = lanes.sliced(result, range(result.rank - len(shape_of(op.value))))
        yield 0, lanes.unsliced(trailing) or trailing
        yield 1, result


@forward.rule
def _insert_result(op: vector.InsertOp | vector.InsertStridedSliceOp, layouts: Layouts) -> None:
    layouts.offer(op.result, layouts.get(op.dest))


@backward.rule
def _convert(op: xegpu.ConvertLayoutOp, layouts: Layouts) -> Needs:
    yield 0, layouts.stated(op.input_layout, shape_of(op.source)) or layouts.get(op.result)


@forward.rule
def _convert_result(op: xegpu.ConvertLayoutOp, layouts: Layouts) -> None:
    layouts.offer(op.result, layouts.get(op.source))


@backward.rule
def _dpas(op: xegpu.DpasOp, layouts: Layouts) -> Needs:
    yield from enumerate(layouts.of_dpas(op)[:2])
    if op.acc is not None:
        yield 2, layouts.get(op.result)


@forward.rule
def _dpas_result(op: xegpu.DpasOp, layouts: Layouts) -> None:
    layouts.offer(op.result, layouts.of_dpas(op)[2])


@backward.rule
def _store_tile(op: xegpu.StoreNdOp | xegpu.StoreMatrixOp, layouts: Layouts) -> Needs:
    yield 0, layouts.get(op)


@forward.rule
def _stored_matrix(op: xegpu.StoreMatrixOp, layouts: Layouts) -> None:
    layouts.offer(op, layouts.get(op.data))


@forward.rule
def _block_of_sink(op: xegpu.StoreNdOp | xegpu.PrefetchNdOp, layouts: Layouts) -> None:
    layouts.offer_block(op, layouts.get(op) or layouts.get(moved_vector(op)))
    layouts.offer(op, layouts.of_block(op))


@forward.rule
def _loaded_block(op: xegpu.LoadNdOp, layouts: Layouts) -> None:
    layouts.offer_block(op, layouts.get(op.result))
    if block := layouts.of_block(op):
        layouts.offer(op.result, loaded_layout(op, block))


@backward.rule
def _addresses(op: Scattered, layouts: Layouts) -> Needs:
    moved = moved_vector(op)
    data = layouts.get(holder_of(op))
    if data is None or moved is None or op.offsets is None:
        return
    shape, address = shape_of(op.offsets), data
    if is_chunked(op):
        address = lanes.sliced(data, range(len(shape), data.rank))
        address = lanes.unsliced(address) or layouts.default(shape, element_type(op.offsets.type))
    for position, operand in enumerate(op.operands):
        if position == 0 and isinstance(op, xegpu.StoreScatterOp):
            yield position, data
        elif len(shape_of(operand)) == address.rank:
            yield position, address


@forward.rule
def _scattered_data(op: Scattered, layouts: Layouts) -> None:
    moved = moved_vector(op)
    if moved is None or not shape_of(moved):
        return
    addresses = [op.offsets] if isinstance(op, xegpu.PrefetchOp) else [op.offsets, op.mask]
    known = next(filter(None, map(layouts.get, addresses)), None)
    if known is not None and is_chunked(op):
        run = axes_of(chunked_layout(shape_of(moved), element_type(moved.type), layouts.unit.lanes))[-1].run
        known = lanes.with_last_run(lanes.with_ones(known, [known.rank]), run)
    if known is not None and known.rank != len(shape_of(moved)):
        known = None
    layouts.offer(holder_of(op), layouts.get(moved) or known)
