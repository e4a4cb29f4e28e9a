"""Ops that take or put a part of a vector at a position."""

from __future__ import annotations

from collections.abc import Sequence
from math import gcd, prod

from pyopt import ir
from pyopt.decl import Size
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, vector
from pyopt.ir import Value, VectorType
from pyopt.passes.xegpu.emit import LaneBuilder, check_unrolled
from pyopt.passes.xegpu.exchange import Fragment, Origin, shifted
from pyopt.passes.xegpu.lanes import WHOLE, Shape, Spread
from pyopt.passes.xegpu.lowering import Lowered, Lowering, rules
from pyopt.passes.xegpu.units import shape_of


@rules.rule
def _extract(op: vector.ExtractOp, lowering: Lowering) -> Lowered:
    builder, (source, spread) = lowering.builder, lowering.fragment(op.source)
    position, owner = _locate(builder, spread, lowering.sizes(op.position))
    rest = spread.select(range(len(position), len(spread.shape)))
    type = op.result.type
    if shape_of(op.result) != rest.shape:
        raise Decline(f"unsupported op: it gives a scalar as {type}")
    type = type.with_shape(rest.fragment_shape) if isinstance(type, VectorType) else type
    if places := _flat_places(lowering, spread, position):
        scalars = [builder.extract(builder.flatten(source), [place]) for place in places]
        part = builder.from_scalars(scalars, type.shape) if isinstance(type, VectorType) else scalars[0]
    else:
        part = builder.insert(vector.ExtractOp(source=source, position=position, result=type)).result
    if owner is not None:
        check_unrolled(prod(rest.fragment_shape))
        part = builder.read_lane(part, builder.make(arith.IndexCastOp(source=owner, result=ir.i32)))
    return [Fragment(part, rest)]


@rules.rule
def _insert(op: vector.InsertOp, lowering: Lowering) -> Lowered:
    builder, spread = lowering.builder, lowering.spread(op.result)
    dest, part = lowering.under(op.dest, spread), lowering.under(op.value, spread.trailing(shape_of(op.value)))
    position, owner = _locate(builder, spread, lowering.sizes(op.position))
    if places := _flat_places(lowering, spread, position):
        updated = builder.flatten(dest)
        for place, scalar in zip(places, builder.scalars(part) if shape_of(part) else [part], strict=True):
            updated = builder.make(vector.InsertOp(value=scalar, dest=updated, position=[place]))
        updated = builder.reshape(updated, spread.fragment_shape)
    else:
        updated = builder.insert(vector.InsertOp(value=part, dest=dest, position=position)).result
    return [
        updated if owner is None else builder.select(builder.compare("eq", builder.lane_id(), owner), updated, dest)
    ]


def _flat_places(lowering: Lowering, spread: Spread, position: Sequence[Size]) -> list[Size]:
    """XeVM takes a position that is not constant only in the last dimension. For such a one: its row-major places."""
    builder, shape = lowering.builder, spread.fragment_shape
    if not lowering.unit.chip or all(isinstance(at, int) for at in position[: len(shape) - 1]):
        return []
    first: Size = 0
    for dim, at in enumerate(position):
        first = builder.add(first, builder.multiply(at, prod(shape[dim + 1 :])))
    check_unrolled(count := prod(shape[len(position) :]))
    return [builder.add(first, at) for at in range(count)]


def _locate(
    builder: LaneBuilder, spread: Spread, index: Sequence[int | Value]
) -> tuple[list[int | Value], Value | None]:
    """The position of an index in a fragment, and the lane most like this one that holds it; None if all do."""
    position: list[int | Value] = []
    owners, terms = list(range(builder.lanes)), []
    for axis, at in zip(spread.axes, index, strict=False):
        if axis == WHOLE:
            position.append(at)
            continue
        if isinstance(at, int) and at < 0:
            raise Decline("unsupported op: its position is poison")
        known = axis.owner(at) if isinstance(at, int) else 0
        owners = [lane + (known - axis.coordinate(lane)) * axis.stride for lane in owners]
        if isinstance(at, int):
            position.append(axis.position(at))
            continue
        runs, within = _divide(builder, at, axis.run)
        rounds, coordinate = _divide(builder, runs, axis.lanes)
        position.append(builder.add(builder.multiply(rounds, axis.run), within) if axis.run > 1 else rounds)
        terms.append((coordinate, axis.stride))
    if all(axis == WHOLE for axis in spread.axes[: len(index)]):
        return position, None
    owner = builder.per_lane(tuple(owners))
    for coordinate, stride in terms:
        owner = builder.index(builder.add(builder.multiply(coordinate, stride), owner))
    return position, owner


def _divide(builder: LaneBuilder, value: Value, divisor: int) -> tuple[Value, Value]:
    if divisor == 1:
        return value, builder.constant(0)
    by = builder.constant(divisor)
    return builder.make(arith.DivUIOp(lhs=value, rhs=by)), builder.make(arith.RemUIOp(lhs=value, rhs=by))


@rules.rule
def _extract_slice(op: vector.ExtractStridedSliceOp, lowering: Lowering) -> Lowered:
    source, shape = lowering.fragment(op.source), shape_of(op.result)
    offsets = op.offsets + (0,) * (len(shape) - len(op.offsets))
    local = _local_offsets(source.spread, offsets, shape)
    if local is None:
        return [lowering.move(source, lowering.spread(op.result), shifted(offsets))]
    spread = source.spread.trailing(shape)
    return [Fragment(lowering.builder.window(source.value, local, spread.fragment_shape), spread)]


@rules.rule
def _insert_slice(op: vector.InsertStridedSliceOp, lowering: Lowering) -> Lowered:
    builder, spread, shape = lowering.builder, lowering.spread(op.result), shape_of(op.value)
    dest, full_rank = lowering.under(op.dest, spread), (1,) * (len(spread.shape) - len(shape)) + shape
    local = _local_offsets(spread, op.offsets, full_rank)
    if local is None:
        part = lowering.fragment(op.value)
        shift = shifted([-offset for offset in op.offsets])
        return [lowering.move(part._replace(spread=part.spread.reshaped(full_rank)), spread, shift, dest)]
    value = lowering.under(op.value, spread.trailing(shape))
    return builder.insert(
        vector.InsertStridedSliceOp(value=value, dest=dest, offsets=local, strides=op.strides)
    ).results


@rules.rule
def _shuffle(op: vector.ShuffleOp, lowering: Lowering) -> Lowered:
    spread = lowering.spread(op.result)
    if not shape_of(op.v1):
        return lowering.on_whole_vectors(op)
    if spread.axes[0] == WHOLE and (lowering.spread(op.v1).axes[0], lowering.spread(op.v2).axes[0]) == (WHOLE, WHOLE):
        return lowering.copy(op, [lowering.under(rows, spread.trailing(shape_of(rows))) for rows in op.operands])

    def rows_after(skipped: int) -> Origin:
        return lambda index: [op.mask[index[0]] - skipped, *index[1:]]

    first = lowering.move(lowering.fragment(op.v1), spread, rows_after(0))
    return [lowering.move(lowering.fragment(op.v2), spread, rows_after(shape_of(op.v1)[0]), first)]


def _local_offsets(spread: Spread, offsets: Shape, sizes: Shape) -> Shape | None:
    """Where a window starts in each fragment, if it is the same window of all of them."""
    is_aligned = all(
        gcd(*window) % (axis.lanes * axis.run) == 0 for axis, *window in zip(spread.axes, offsets, sizes, strict=True)
    )
    return spread.per_lane(offsets) if is_aligned else None
