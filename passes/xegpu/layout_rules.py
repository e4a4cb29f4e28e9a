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
from pyopt.dialects.xegpu import DistributeLayout, LayoutAttr
from pyopt.ir import element_type
from pyopt.passes.xegpu import lanes
from pyopt.passes.xegpu.defaults import chunked_layout, default_layout, dpas_layouts
from pyopt.passes.xegpu.lanes import axes_of
from pyopt.passes.xegpu.layouts import Layouts, is_packed, moved_vector
from pyopt.passes.xegpu.units import Warp, shape_of
from pyopt.passes.xegpu.written import loaded_layout

Needs = Iterator[tuple[int, DistributeLayout | None]]
"""Pairs of an operand's position and the layout needed of it, if that is known yet."""
Scattered = xegpu.LoadGatherOp | xegpu.StoreScatterOp | xegpu.PrefetchOp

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
    if source is not None and lanes.equivalent(lanes.sliced(source, _dropped(op)), result, shape_of(op.result)):
        return source
    return (lanes.with_ones if isinstance(op, vector.ExtractOp) else lanes.widened)(result, _dropped(op))


def _dropped(op: vector.MultiDimReductionOp | vector.ExtractOp) -> set[int]:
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
        layouts.offer(op.result, lanes.sliced(source, _dropped(op)))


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
    if result is None or lanes.without_units(before) != lanes.without_units(after):
        return
    if layouts.is_given(op.source) and layouts.is_given(op.result):
        return
    if (added := _extra_units(after, before)) is not None:
        yield 0, lanes.sliced(result, added)
    elif (dropped := _extra_units(before, after)) is not None:
        yield 0, lanes.widened(result, dropped)
    else:
        yield 0, lanes.widened(lanes.sliced(result, lanes.unit_dims(after)), lanes.unit_dims(before))


@forward.rule
def _shape_cast_result(op: vector.ShapeCastOp, layouts: Layouts) -> None:
    dropped = _extra_units(shape_of(op.source), shape_of(op.result))
    if dropped is not None and (source := layouts.get(op.source)):
        layouts.offer(op.result, lanes.sliced(source, dropped))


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
    yield 0, op.input_layout


@backward.rule
def _dpas(op: xegpu.DpasOp, layouts: Layouts) -> Needs:
    lhs, rhs, _ = dpas_layouts(op.lhs.type.element)
    yield 0, op.layout_a or lhs
    if op.rhs.type.rank == 2:
        yield 1, op.layout_b or rhs
    if op.acc is not None:
        yield 2, layouts.get(op.result)


@backward.rule
def _store_block(op: xegpu.StoreNdOp, layouts: Layouts) -> Needs:
    yield 0, layouts.get(op)


@forward.rule
def _block_of_sink(op: xegpu.StoreNdOp | xegpu.PrefetchNdOp, layouts: Layouts) -> None:
    layouts.offer_block(op, layouts.get(op) or layouts.get(moved_vector(op)))
    layouts.offer(op, layouts.of_block(op))


@forward.rule
def _loaded_block(op: xegpu.LoadNdOp, layouts: Layouts) -> None:
    layouts.offer_block(op, layouts.get(op.result))
    if isinstance(block := layouts.of_block(op), LayoutAttr):
        layout = loaded_layout(op, block)
        layouts.offer(op.result, lanes.with_ones(layout, [2]) if is_packed(op) else layout)


def is_chunked(op: Scattered) -> bool:
    """Whether the data has one more dimension than the offsets."""
    moved = moved_vector(op)
    return bool(moved and op.offsets and 0 < len(shape_of(op.offsets)) < len(shape_of(moved)))


@backward.rule
def _addresses(op: Scattered, layouts: Layouts) -> Needs:
    moved = moved_vector(op)
    data = layouts.get(op.result if isinstance(op, xegpu.LoadGatherOp) else op)
    if data is None or moved is None or op.offsets is None:
        return
    shape, address = shape_of(op.offsets), data
    if is_chunked(op):
        fallback = default_layout(shape, element_type(op.offsets.type), layouts.unit.lanes)
        address = lanes.unsliced(lanes.sliced(data, range(len(shape), data.rank))) or fallback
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
    layouts.offer(moved if isinstance(op, xegpu.LoadGatherOp) else op, layouts.get(moved) or known)
