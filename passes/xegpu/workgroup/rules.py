"""The ops whose form in one subgroup is not like their form in one lane."""

from __future__ import annotations

from itertools import product
from math import prod

from pyopt import ir
from pyopt.decl import Size
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, gpu, vector, xegpu
from pyopt.dialects.arith.build import combiner_named, constant
from pyopt.dialects.xegpu import LayoutAttr
from pyopt.ir import Value, VectorType
from pyopt.passes.xegpu.defaults import fitted_layout
from pyopt.passes.xegpu.descriptors import BlockAccess
from pyopt.passes.xegpu.emit import check_unrolled
from pyopt.passes.xegpu.exchange import Fragment
from pyopt.passes.xegpu.lanes import WHOLE, Shape, Spread
from pyopt.passes.xegpu.layouts import Scattered, moved_vector
from pyopt.passes.xegpu.lowering import Lowered, Lowering
from pyopt.passes.xegpu.rules.blocks import Access, as_loaded, spread_in_memory
from pyopt.passes.xegpu.rules.gathers import spreads_of
from pyopt.passes.xegpu.rules.matrices import MatrixAccess, check_window
from pyopt.passes.xegpu.rules.reductions import reduced_and_kept
from pyopt.passes.xegpu.units import shape_of
from pyopt.passes.xegpu.workgroup.lowering import SubgroupBuilder, WorkgroupLowering

rules, recipes = WorkgroupLowering.rules, WorkgroupLowering.recipes


def _windows(builder: SubgroupBuilder, spread: Spread, piece: Shape) -> dict[Shape, list[Size]]:
    """For each piece of a fragment: where it starts in the fragment, and where in the whole tile."""
    check_unrolled(prod(spread.fragment_shape) // prod(piece))
    firsts = list(map(builder.first_element, spread.axes))
    return {
        corner: [
            builder.add(first, axis.element(0, at)) for first, axis, at in zip(firsts, spread.axes, corner, strict=True)
        ]
        for corner in product(*map(range, [0] * len(piece), spread.fragment_shape, piece))
    }


@rules.rule
def _block(op: BlockAccess, lowering: WorkgroupLowering) -> Lowered:
    if not lowering.takes_apart(op.descriptor):
        return lowering.copy(op)
    builder, tile, spread = lowering.builder, op.descriptor.type, lowering.layouts.of_access(op)
    spread = spread_in_memory(op, spread) if isinstance(op, xegpu.LoadNdOp) else spread
    data = lowering.under(op.value, spread) if isinstance(op, xegpu.StoreNdOp) else None
    access, shape = Access(op, lowering), lowering.piece_of(op, spread)
    in_type = lowering.rest_of(tile.layout, shape)
    piece = tile.piece(shape).replaced(layout=in_type if isinstance(in_type, LayoutAttr) else None)
    types: list[ir.Type] = [VectorType(shape, tile.element)] * len(op.results)
    loaded: dict[Shape, Value] = {}

    def emit() -> None:
        for block, (corner, start) in product(range(tile.array_length), _windows(builder, spread, shape).items()):
            new = access.on_piece(piece, start, block, [builder.window(data, corner, shape)] if data else [], types)
            if isinstance(new, xegpu.LoadNdOp):
                loaded[block, *corner] = new.result
                if new.packed or new.transpose:
                    new.assign(packed=False, transpose=None, layout=None)
            if prod(shape) % lowering.subgroup_size and not (new.layout and new.layout.root.lane_layout):
                # Without this, `--xegpu-distribute` would refuse a block that has no equal share for each lane.
                new.assign(layout=fitted_layout(shape, lowering.subgroup_size))

    if data:
        builder.once(spread, emit)
    else:
        emit()
    return [as_loaded(op, lowering, spread, loaded)] if isinstance(op, xegpu.LoadNdOp) else []


@rules.rule
def _matrix(op: MatrixAccess, lowering: WorkgroupLowering) -> Lowered:
    builder, matrix, offsets = lowering.builder, lowering.value(op.mem_desc), lowering.sizes(op.offsets)
    spread = lowering.layouts.of_access(op)
    if spread != Spread.replicated(spread.shape):
        check_window(op)
    data = lowering.under(op.data, spread) if isinstance(op, xegpu.StoreMatrixOp) else None
    loaded: dict[Shape, Value] = {}

    def emit() -> None:
        for corner, start in _windows(builder, spread, spread.runs).items():
            if data:
                new = lowering.like(op, [builder.window(data, corner, spread.runs), matrix], [])
            else:
                type = op.results[0].type
                new = lowering.like(
                    op, [matrix], [type.with_shape(spread.runs) if isinstance(type, VectorType) else type]
                )
                loaded[corner] = new.results[0]
            new.assign(offsets=list(map(builder.add, offsets, start)) if len(start) == len(offsets) else offsets)
            builder.insert(new)

    if data:
        builder.once(spread, emit)
        return []
    emit()
    return [Fragment(builder.join(loaded, spread.fragment_shape), spread)]


@rules.rule
def _scattered(op: Scattered, lowering: WorkgroupLowering) -> Lowered:
    moved = moved_vector(op)
    spread, each = spreads_of(op, lowering.layouts.of_access(op))
    operands = [
        lowering.under(operand, spread if shape_of(operand) == spread.shape else each.trailing(shape_of(operand)))
        for operand in op.operands
    ]
    if isinstance(op, xegpu.StoreScatterOp):
        lowering.builder.once(spread, lambda: lowering.copy(op, operands))
        return []
    if not (op.results and moved and isinstance(moved.type, VectorType)):
        return lowering.copy(op, operands)
    new = lowering.like(op, operands, [moved.type.with_shape(spread.fragment_shape)])
    return [Fragment(lowering.builder.insert(new).results[0], spread)]


@rules.rule
def _dpas(op: xegpu.DpasOp, lowering: WorkgroupLowering) -> Lowered:
    """Each lane needs a column, so subgroups whose share is narrower than that compute all columns."""
    result = lowering.spread(op.result)
    rows, columns = result.axes
    if result.fragment_shape[1] % lowering.subgroup_size and not result.shape[1] % lowering.subgroup_size:
        result = Spread(result.shape, (rows, columns := WHOLE))
    axes = (rows, WHOLE), (WHOLE, columns, WHOLE)[: op.rhs.type.rank], result.axes
    pairs = zip(op.operands, axes, strict=False)
    operands = [lowering.under(operand, Spread.of(shape_of(operand), each)) for operand, each in pairs]
    new = lowering.like(op, operands, [op.result.type.with_shape(result.fragment_shape)])
    return [Fragment(lowering.builder.insert(new).result, result)]


@rules.rule
def _reduce(op: vector.MultiDimReductionOp | vector.ReductionOp, lowering: WorkgroupLowering) -> Lowered:
    """Each subgroup reduces its fragment. Then each reads the partial results that it needs, and reduces those."""
    builder, (source, spread) = lowering.builder, lowering.fragment(op.source)
    reduced, kept = reduced_and_kept(op)
    result, element = spread.select(kept), op.source.type.element
    type = VectorType(result.fragment_shape, element) if isinstance(op.result.type, VectorType) else element
    acc = [] if op.acc is None else [lowering.under(op.acc, result)]
    across = [spread.axes[dim]._replace(run=1) for dim in reduced if spread.axes[dim] != WHOLE]
    if not across:
        return [Fragment(builder.insert(lowering.like(op, [source, *acc], [type])).result, result)]

    combiner = combiner_named(op.kind.value, element)
    neutral = combiner.neutral(element) if combiner and not getattr(element, "signedness", "") else None
    if neutral is None:
        raise Decline(f"unsupported op: '{op.kind.value}' has no neutral value of type {element}")
    start = constant(builder, neutral, type)
    partial = builder.insert(vector.MultiDimReductionOp(kind=op.kind, source=source, acc=start, reduction_dims=reduced))
    shape = (*result.shape, *(axis.lanes for axis in across))
    before, after = Spread(shape, (*result.axes, *across)), Spread(shape, (*result.axes, *[WHOLE] * len(across)))
    own = (builder.reshape if kept else builder.broadcast)(partial.result, before.fragment_shape)
    partials, dims = lowering.convert(Fragment(own, before), after), range(len(kept), len(shape))
    total = vector.MultiDimReductionOp(
        kind=op.kind, source=partials, acc=(acc or [start])[0], reduction_dims=tuple(dims)
    )
    return [Fragment(builder.insert(total).result, result)]


@rules.rule
def _position(op: vector.ExtractOp | vector.InsertOp, lowering: WorkgroupLowering) -> Lowered:
    indexed = lowering.spread(op.source if isinstance(op, vector.ExtractOp) else op.result)
    if any(axis != WHOLE for axis in indexed.axes[: len(op.position)]):
        return lowering.on_whole_vectors(op)
    in_lanes = Lowering.rules.find(op)
    assert in_lanes is not None
    return in_lanes(op, lowering)


@rules.rule
def _convert_layout(op: xegpu.ConvertLayoutOp, lowering: WorkgroupLowering) -> Lowered:
    value = lowering.under(op.source, lowering.spread(op.result))
    before, after = (lowering.rest_of(layout, shape_of(value)) for layout in (op.input_layout, op.target_layout))
    if before is None or after is None or before is after:
        return [value]
    return [lowering.builder.make(xegpu.ConvertLayoutOp(source=value, input_layout=before, target_layout=after))]


@rules.rule
def _thread_index(op: gpu.ThreadIdOp | gpu.GlobalIdOp, lowering: WorkgroupLowering) -> Lowered:
    """An unused one is dropped, so that it does not make the output look like lane-level code."""
    return [lowering.builder.make(lowering.like(op, [], [ir.index]))]


@recipes.rule
def _constant(op: arith.ConstantOp, request: tuple[WorkgroupLowering, Spread]) -> Value:
    """A table has a row for each different fragment."""
    lowering, spread = request
    builder, values = lowering.builder, op.value
    if not isinstance(values, ir.DenseElementsAttr) or values.is_splat or spread == Spread.replicated(spread.shape):
        in_lanes = Lowering.recipes.find(op)
        assert in_lanes is not None
        return in_lanes(op, request)
    elements, row = list(values.stored_values()), []
    which: Size = 0
    for dim, (axis, size) in enumerate(zip(spread.axes, spread.fragment_shape, strict=True)):
        step, holders = prod(spread.shape[dim + 1 :]), range(0, axis.lanes * axis.stride, axis.stride)
        row.append([[axis.element(holder, at) * step for at in range(size)] for holder in holders])
        which = builder.add(builder.multiply(which, axis.lanes), builder.coordinate(axis))
    table = [elements[sum(terms)] for fragment in product(*row) for terms in product(*fragment)]
    type = VectorType((len(table) // prod(spread.fragment_shape), *spread.fragment_shape), values.type.element)
    return builder.extract(builder.make(arith.ConstantOp(value=ir.DenseElementsAttr.of(type, table))), [which])
