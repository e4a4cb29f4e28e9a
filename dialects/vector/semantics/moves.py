"""Ops that build, take apart and rearrange vectors. Axes count from the end, so that lanes may come before them."""

from __future__ import annotations

from operator import itemgetter
from typing import Any

import numpy as np

from pyopt import ir
from pyopt.dialects import vector
from pyopt.interp import (
    Action,
    Array,
    Data,
    Frame,
    Unsupported,
    dtypes,
    either,
    prepared,
    semantics,
    sums,
)
from pyopt.interp.accumulators import Adds, Puts, Reshapes, Takes, box_of, may_regroup, role
from pyopt.interp.array import Ints, check_same_shape, checked_indices, compact, lifted
from pyopt.interp.bits import repacked
from pyopt.interp.places import elements
from pyopt.interp.pointwise import fused_rule
from pyopt.interp.runner import format_number

_PUNCTUATION = {"no_punctuation": "", "newline": "\n", "comma": ", ", "open": "( ", "close": " )"}


def _shape_of(type: ir.Type) -> Ints:
    return type.shape if isinstance(type, ir.VectorType) else ()


@semantics(lanes="batched")
def broadcast(op: vector.BroadcastOp, frame: Frame) -> Array:
    return frame[op.source].repeated(op.result.type.shape)


@semantics(lanes="batched")
def shape_cast(op: vector.ShapeCastOp, frame: Frame) -> Array:
    return frame[op.source].reshaped(op.result.type.shape)


@role
def shape_cast_role(op: vector.ShapeCastOp) -> Reshapes:
    return Reshapes(op.source)


@semantics(lanes="batched")
def transpose(op: vector.TransposeOp, frame: Frame) -> Array:
    return frame[op.source].permuted(op.permutation)


@semantics(lanes="batched")
def bitcast(op: vector.BitCastOp, frame: Frame) -> Array:
    return repacked(frame[op.source], op.source.type.element, op.result.type.element, op.result.type.shape, frame)


def _place(op: vector.ExtractOp | vector.InsertOp, shape: Ints, frame: Frame) -> tuple[Any, ...] | None:
    """The NumPy index of the op's position; None if it is poison."""
    position = frame.ints(op.position)
    defined = [np.asarray(0 if index == vector.POISON_INDEX else index) for index in position]
    checked_indices(defined, shape[: len(position)], None)
    if vector.POISON_INDEX in position:
        return None
    return (..., *position, *[slice(None)] * (len(shape) - len(position)))


def _differs_by_lane(op: vector.ExtractOp | vector.InsertOp, frame: Frame) -> bool:
    position = frame.offsets(op.position) if len(op.operands) > 1 + isinstance(op, vector.InsertOp) else []
    return any(map(np.ndim, position)) and not any(np.any(index == vector.POISON_INDEX) for index in position)


def _indices(op: vector.ExtractOp | vector.InsertOp, shape: Ints, frame: Frame) -> list[Data]:
    """Of each element at the op's position."""
    outer, inner = shape[: len(op.position)], shape[len(op.position) :]
    position = checked_indices(list(map(np.asarray, frame.offsets(op.position))), outer, frame.active)
    return [*(lifted(index, len(inner)) for index in position), *np.indices(inner, sparse=True)]


@semantics(lanes="batched")
def extract(op: vector.ExtractOp, frame: Frame) -> Array:
    source = frame[op.source]
    if _differs_by_lane(op, frame):
        shape = _shape_of(op.result.type)
        return elements(source, _indices(op, source.shape, frame), source.rank - len(op.position)).reshaped(shape)
    place = _place(op, source.shape, frame)
    if place is None:
        return dtypes.poison(op.result.type)
    return source.move(lambda data: data[place]).reshaped(_shape_of(op.result.type))


def _replaced(dest: Array, place: tuple[Any, ...], part: Array) -> Array:
    result = dest.spread(np.broadcast_shapes(dest.batch, part.batch)).copy()
    result.put(place, part)
    return result.share()


@semantics(lanes="batched")
def insert(op: vector.InsertOp, frame: Frame) -> object:
    value, dest = frame[op.value], frame[op.dest]
    check_same_shape(value.shape, dest.shape[len(op.position) :], "the value and its place")
    if _differs_by_lane(op, frame):
        indices, active = _indices(op, dest.shape, frame), frame.active_for(value.rank)
        return frame.update(op.dest, [frame.batch], lambda memory: memory.store(indices, value, active))
    place = _place(op, dest.shape, frame)
    return dtypes.poison(op.result.type) if place is None else _replaced(dest, place, value)


@role
def position_role(op: vector.ExtractOp | vector.InsertOp) -> Takes | Puts | None:
    if not all(isinstance(index, int) and index >= 0 for index in op.position):
        return None
    box = box_of(op.position)
    return Takes(op.source, box) if isinstance(op, vector.ExtractOp) else Puts(op.value, op.dest, box)


def _window(offsets: Ints, sizes: Ints) -> tuple[Any, ...]:
    starts = offsets + (0,) * (len(sizes) - len(offsets))
    return (..., *(slice(start, start + size) for start, size in zip(starts, sizes, strict=True)))


@semantics(lanes="batched")
def extract_slice(op: vector.ExtractStridedSliceOp, frame: Frame) -> Array:
    return frame[op.source].move(lambda data: data[_window(op.offsets, op.result.type.shape)])


@semantics(lanes="batched")
def insert_slice(op: vector.InsertStridedSliceOp, frame: Frame) -> Array:
    value = frame[op.value].with_rank(op.dest.type.rank)
    return _replaced(frame[op.dest], _window(op.offsets, value.shape), value)


@semantics(lanes="batched")
def shuffle(op: vector.ShuffleOp, frame: Frame) -> Array:
    rank, mask = op.result.type.rank, np.array(op.mask)
    sides = Array.alike([frame[op.v1].with_rank(rank), frame[op.v2].with_rank(rank)])
    rows = Array.join(sides, lambda parts: np.concatenate(parts, -rank).take(mask, -rank), rank)
    lost = (mask == vector.POISON_INDEX).reshape(-1, *[1] * (rank - 1))
    return Array(rows.data, either(rows.undefined, lost if lost.any() else None), rank)


@semantics(lanes="batched")
def stack(op: vector.InterleaveOp | vector.FromElementsOp, frame: Frame) -> Array:
    arrays = Array.alike(frame.all(op.operands))
    stacked = Array.join(arrays, lambda parts: np.stack(parts, -1), arrays[0].rank + 1)
    return stacked.reshaped(op.result.type.shape)


@semantics(lanes="batched")
def deinterleave(op: vector.DeinterleaveOp, frame: Frame) -> list[Array]:
    source = frame[op.source]
    return [source.move(lambda data: data[..., ::2]), source.move(lambda data: data[..., 1::2])]


@semantics(lanes="batched")
def to_elements(op: vector.ToElementsOp, frame: Frame) -> list[Array]:
    flat = frame[op.source].reshaped((len(op.results),))
    return [flat.move(itemgetter((..., position))) for position in range(len(op.results))]


@semantics
def step(op: vector.StepOp, frame: Frame) -> Array:
    return Array(np.arange(op.result.type.shape[0]))


@semantics
def vscale(op: vector.VectorScaleOp, frame: Frame) -> Array:
    raise Unsupported("scalable vectors cannot be run")


@prepared(lanes="batched")
def multiply_add(op: vector.FMAOp) -> Action:
    fused, element = fused_rule(op), op.result.type.element

    def run(frame: Frame) -> object:
        if op not in frame.sums:
            return fused(frame)
        lhs, rhs = (frame[factor].move(compact) for factor in (op.lhs, op.rhs))
        return sums.contract_steps(frame, lhs, rhs, [], frame[op.acc], element, frame.summed(op, frame[op.acc]))

    return run


@role
def multiply_add_role(op: vector.FMAOp) -> Adds | None:
    return Adds(op.acc) if may_regroup(op.result.type.element) else None


def _text(data: Data, undefined: Data, *, unsigned: bool) -> str:
    if not data.ndim:
        return format_number(data, undefined, unsigned=unsigned)
    return f"( {', '.join(_text(data[at, ...], undefined[at, ...], unsigned=unsigned) for at in range(len(data)))} )"


@semantics
def print_value(op: vector.PrintOp, frame: Frame) -> None:
    if op.source is not None:
        value = frame[op.source].with_rank(max(frame[op.source].rank, isinstance(op.source.type, ir.VectorType)))
        element = ir.element_type(op.source.type)
        frame.machine.print(_text(value.data, value.mask, unsigned=element is ir.index), value, element)
    text = _PUNCTUATION[op.punctuation.value] if op.string_literal is None else op.string_literal
    frame.machine.print(text, None, None)
