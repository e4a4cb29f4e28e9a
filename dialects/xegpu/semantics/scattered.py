"""Gathers, scatters, and matrices in shared memory."""

from __future__ import annotations

from math import prod
from operator import itemgetter

import numpy as np

from pyopt import ir
from pyopt.dialects import xegpu
from pyopt.dialects.xegpu.semantics.blocks import memory_at
from pyopt.interp import Array, Data, Frame, MemRef, Trap, Unsupported, dtypes, semantics, simt
from pyopt.interp.array import Ints, checked_indices, format_sizes, lifted
from pyopt.interp.memory import row_major
from pyopt.ir import Value


def _shape(value: Value) -> Ints:
    return value.type.shape if isinstance(value.type, ir.VectorType) else ()


def _memory(source: Value, data: Value, frame: Frame) -> tuple[MemRef, Data]:
    """A flat memref, and what to add to each offset."""
    if isinstance(source.type, ir.MemRefType):
        return frame.memref(source), np.asarray(0)
    memref, start = memory_at(source, ir.element_type(data.type), frame)
    return memref, lifted(start, 2)


def _chunks(op: xegpu.LoadGatherOp | xegpu.StoreScatterOp, data: Value, frame: Frame) -> tuple[Data, Data]:
    """The index of every element, with a row for each offset, and which of them are active."""
    assert op.offsets is not None
    chunk = max(op.chunk_size or 1, 1)
    offsets, mask = (frame[value].reshaped((-1, 1)) for value in (op.offsets, op.mask))
    count = offsets.shape[0]
    if mask.shape[0] not in (1, count) or count * chunk != prod(_shape(data)):
        raise Trap(f"{count} offsets with chunks of {chunk} do not fit '{data.type}' and '{op.mask.type}'")
    frame.defined(op.mask, "the mask")
    running = frame.active_for(2)
    active = mask.data if running is None else mask.data & running
    if (offsets.mask & active).any():
        raise Trap("an offset is undefined")
    indices, active = offsets.data + np.arange(chunk), active
    return indices, np.broadcast_to(active, active.shape[:-2] + indices.shape[-2:])


@semantics(lanes="batched")
def gather(op: xegpu.LoadGatherOp, frame: Frame) -> Array:
    memref, start = _memory(op.source, op.result, frame)
    indices, active = _chunks(op, op.result, frame)
    return memref.load([indices + start], active, 2).reshaped(_shape(op.result))


@semantics(lanes="batched")
def scatter(op: xegpu.StoreScatterOp, frame: Frame) -> None:
    """The last write counts, and all lanes write at their first offset before any does at its second."""
    memref, start = _memory(op.dest, op.value, frame)
    indices, active = _chunks(op, op.value, frame)
    data = frame[op.value].reshaped(indices.shape[-2:])
    if not simt.lane_id(frame).batch:
        memref.store([indices + start], data, active)
        return
    for row in range(data.shape[0]):
        part = itemgetter((..., slice(row, row + 1), slice(None)))
        memref.store([part(indices) + start], data.move(part), part(active))


@semantics(lanes="batched")
def view_as_matrix(op: xegpu.CreateMemDescOp, frame: Frame) -> MemRef:
    """A matrix is held as a flat memref; its type says where each element lies."""
    source, matrix = frame.memref(op.source), op.result.type
    if source.strides != row_major(source.shape):
        raise Trap("expected a contiguous buffer")
    buffer, count = source.buffer, prod(matrix.shape)
    if matrix.element is op.source.type.element:
        return MemRef(buffer, source.offset, (count,), (1,))
    dtype = dtypes.dtype_of(matrix.element)
    if op.source.type.element is not ir.i8 or count * dtype.itemsize != prod(source.shape):
        raise Unsupported(f"only a buffer of i8 or of its own elements can be run as '{matrix}'")
    return MemRef(buffer.reinterpreted(source.common_offset, count, dtype), 0, (count,), (1,))


def _addresses(matrix: xegpu.MemDescType, indices: list[Data], active: Data | None) -> Data:
    """With `block`, the matrix is stored block after block; `stride` then only orders the dimensions."""
    shape = matrix.shape
    strides, block = (matrix.layout.integers(name) if matrix.layout else () for name in ("stride", "block"))
    strides = strides or row_major(shape)
    if len(strides) != len(shape) or (block and (len(block) != len(shape) or min(block) < 1)):
        raise Trap(f"the layout of '{matrix}' does not fit its shape")
    checked = checked_indices(indices, shape, active)
    if not block:
        return np.asarray(sum(index * stride for index, stride in zip(checked, strides, strict=True)))
    within = among = np.asarray(0)
    for dim in sorted(range(len(shape)), key=lambda dim: -strides[dim]):
        within = within * block[dim] + checked[dim] % block[dim]
        among = among * -(-shape[dim] // block[dim]) + checked[dim] // block[dim]
    return np.asarray(among * prod(block) + within)


def _matrix_part(op: xegpu.LoadMatrixOp | xegpu.StoreMatrixOp, shape: Ints, frame: Frame) -> tuple[Data, Data | None]:
    """Data of the matrix's rank is a window of it. A 1-D vector is a run in memory, or a lane's share of one."""
    matrix, rank = op.mem_desc.type, len(shape)
    if len(op.offsets) != len(matrix.shape) or rank > len(matrix.shape):
        raise Trap(f"{len(op.offsets)} offsets and data of {format_sizes(shape)} do not fit '{matrix}'")
    active, steps = frame.active_for(rank), np.arange(prod(shape)).reshape(shape)
    starts = [np.asarray(at) if isinstance(at, int) else frame.defined(at) for at in op.offsets]
    starts = [start.reshape(start.shape + (1,) * rank) for start in starts]
    if op.subgroup_block_io and simt.subgroup_of(frame).code.is_lane_level:
        lanes = simt.converged(frame).lanes
        role = "an offset of the block"
        starts = [lifted(simt.agreed(frame, at, role), rank) for at in frame.offsets(op.offsets, role)]
        steps = np.add.outer(np.arange(lanes), steps * lanes)
    elif rank == len(matrix.shape):
        window = [start + step for start, step in zip(starts, np.indices(shape, sparse=True), strict=True)]
        return _addresses(matrix, window, active), active
    return np.asarray(_addresses(matrix, starts, active) + steps), active


@semantics(lanes="batched")
def load_matrix(op: xegpu.LoadMatrixOp, frame: Frame) -> Array:
    addresses, active = _matrix_part(op, _shape(op.result), frame)
    return frame.memref(op.mem_desc).load([addresses], active, len(_shape(op.result)))


@semantics(lanes="batched")
def store_matrix(op: xegpu.StoreMatrixOp, frame: Frame) -> None:
    addresses, active = _matrix_part(op, _shape(op.data), frame)
    frame.memref(op.mem_desc).store([addresses], frame[op.data], active)
