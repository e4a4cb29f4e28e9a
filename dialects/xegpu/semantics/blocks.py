"""Descriptors, block loads and stores, and `dpas`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from pyopt import ir
from pyopt.decl import Size
from pyopt.dialects import xegpu
from pyopt.dialects.xegpu.semantics.lanes import block_shares
from pyopt.interp import Array, Data, Frame, MemRef, Trap, Unsupported, Varying, dtypes, semantics, simt, sums
from pyopt.interp.array import Ints, format_sizes
from pyopt.ir import Value

_DPAS_DEPTH_BITS = 256
_DPAS_MOST_ROWS = 8


class Descriptor:
    """A memref, and where in it a block starts. The block's shape is in the type."""

    def __init__(self, memref: MemRef, offsets: Ints) -> None:
        self.memref = memref
        self.offsets = offsets

    def moved(self, steps: Ints) -> Descriptor:
        """`steps` count in the innermost dimensions."""
        if len(steps) > len(self.offsets):
            raise Trap(f"expected at most {len(self.offsets)} offsets, but found {len(steps)}")
        pairs = zip_longest(self.offsets[::-1], steps[::-1], fillvalue=0)
        return Descriptor(self.memref, tuple(map(sum, pairs))[::-1])

    def identity(self) -> tuple[object, ...]:
        memref = self.memref
        return memref.buffer, memref.offset, memref.shape, memref.strides, self.offsets


def memory_at(source: Value, frame: Frame) -> MemRef:
    if not isinstance(source.type, ir.MemRefType):
        raise Unsupported(f"only a memref can be run as its source, not '{source.type}'")
    return frame.memref(source)


@semantics
def create_descriptor(op: xegpu.CreateNdDescOp, frame: Frame) -> Descriptor:
    memref = memory_at(op.source, frame)
    if op.shape:
        memref = MemRef(memref.buffer, memref.offset, frame.ints(op.shape), frame.ints(op.strides) or memref.strides)
    return Descriptor(memref, (0,) * len(memref.shape)).moved(frame.ints(op.offsets))


@semantics
def move_descriptor(op: xegpu.UpdateNdOffsetOp, frame: Frame) -> Descriptor:
    descriptor: Descriptor = frame.values[op.descriptor]
    return descriptor.moved(frame.ints(op.offsets))


@semantics(lanes="together")
def do_nothing(op: xegpu.PrefetchNdOp | xegpu.PrefetchOp | xegpu.FenceOp, frame: Frame) -> None:
    pass


@semantics(lanes="batched")
def convert_layout(op: xegpu.ConvertLayoutOp, frame: Frame) -> Array:
    return frame[op.source]


def _lanes_for(op: xegpu.LoadNdOp | xegpu.StoreNdOp | xegpu.DpasOp, frame: Frame) -> int | None:
    """How many lanes share the op's tiles; None at subgroup level."""
    if op.is_lane_level:
        return simt.converged(frame).lanes
    if simt.subgroup_of(frame).code.is_lane_level:
        raise Trap("it works on a whole tile, but it is in lane-level code")
    return None


def _addressed(
    value: Value[xegpu.TensorDescType], offsets: Sequence[Size], shape: Ints, frame: Frame
) -> tuple[MemRef, list[Data], Data | None]:
    """The memref, the indices of a block of this shape, and which of them to use."""
    held = frame.values[value]
    descriptors: list[Any] = list(held.items.flat) if isinstance(held, Varying) else [held]
    if not all(isinstance(each, Descriptor) for each in descriptors):
        raise Trap("the descriptor is undefined")
    if len({each.identity() for each in descriptors}) > 1:
        raise Trap("the memref or an offset of the block differs from lane to lane")
    start = descriptors[0].moved(tuple(frame.int(offset, "an offset of the block") for offset in offsets))
    frame.reserve(shape, ir.i64)
    steps = [np.asarray(0)] * (len(start.offsets) - len(shape)) + list(np.indices(shape, sparse=True))
    indices = [np.asarray(Array.index(first).data + step) for first, step in zip(start.offsets, steps, strict=True)]
    inside = np.ones(shape, bool)
    for index, size in zip(indices, start.memref.shape, strict=True):
        inside &= (index >= 0) & (index < size)
    return start.memref, indices, inside if value.type.boundary_check else None


def _check_share(shares: Data, vector: ir.VectorType, what: str) -> None:
    if vector.shape != shares.shape[1:]:
        raise Trap(f"each of {len(shares)} lanes has {shares.shape[1]} elements of {what}, but the type is '{vector}'")


@semantics(lanes="together")
def load_block(op: xegpu.LoadNdOp, frame: Frame) -> Array:
    lanes, type = _lanes_for(op, frame), op.descriptor.type
    *outer, width = type.static_shape
    count = type.array_length
    memref, indices, inside = _addressed(op.descriptor, op.offsets, (*outer, count * width), frame)
    loaded = memref.load(indices, inside, type.rank)
    blocks = loaded.move(lambda data: np.moveaxis(data.reshape(*outer, count, width), -2, 0))
    if op.transpose is not None and type.rank == 2:
        if sorted(op.transpose) != [0, 1]:
            raise Trap(f"expected a permutation of 2 dimensions, but found {list(op.transpose)}")
        axes = (0, *(dim + 1 for dim in op.transpose))
        blocks = blocks.move(lambda data: data.transpose(axes))
    shape, is_packed = blocks.shape[1:], op.packed and type.rank == 2
    if lanes is not None:
        if is_packed and shape[1] > lanes:
            raise Trap(f"a packed block may be at most {lanes} wide, but it is {format_sizes(shape)}")
        one = block_shares(shape, lanes)
        shares = np.concatenate([one + number * one.size for number in range(count)], axis=1)
        _check_share(shares, op.result.type, "the block")
        return simt.split(blocks, shares)
    if is_packed:
        depth = op.result.type.shape[-1]
        if shape[0] % depth:
            raise Trap(f"{shape[0]} rows cannot be packed in groups of {depth}")
        blocks = blocks.move(lambda data: data.reshape(count, -1, depth, shape[1]).swapaxes(2, 3))
    return blocks.move(lambda data: data.reshape(op.result.type.shape))


@semantics(lanes="together")
def store_block(op: xegpu.StoreNdOp, frame: Frame) -> None:
    lanes, shape, tile = _lanes_for(op, frame), op.descriptor.type.static_shape, frame[op.value]
    memref, indices, inside = _addressed(op.descriptor, op.offsets, shape, frame)
    if lanes is not None:
        shares = block_shares(shape, lanes)
        _check_share(shares, op.value.type, "the block")
        tile = simt.join(tile, shares, shape)
    memref.store(indices, tile, inside)


@semantics(lanes="together")
def dpas(op: xegpu.DpasOp, frame: Frame) -> Array:
    lanes, result = _lanes_for(op, frame), op.result.type
    lhs, rhs = frame[op.lhs], frame[op.rhs]
    acc = Array(dtypes.cast(np.zeros(result.shape, int), result.element)) if op.acc is None else frame[op.acc]
    if lanes is None:
        if rhs.rank == 3:
            rhs = rhs.move(lambda data: data.swapaxes(1, 2).reshape(-1, result.shape[1]))
        return _multiply(op, lhs, rhs, acc, frame)
    (rows,), (depth,) = result.shape, op.rhs.type.shape
    if rows > _DPAS_MOST_ROWS:
        raise Trap(f"at lane level it gives at most {_DPAS_MOST_ROWS} rows, but its result has {rows}")
    if depth != (needed := _DPAS_DEPTH_BITS // xegpu.storage_bits(op.rhs.type.element)):
        raise Trap(f"at lane level each lane has {needed} elements of B, but the type is '{op.rhs.type}'")
    shares = block_shares((rows, depth), lanes)
    _check_share(shares, op.lhs.type, "A")
    rhs, acc = (columns.spread((lanes,)).move(np.transpose, 2) for columns in (rhs, acc))
    return _multiply(op, simt.join(lhs, shares, (rows, depth)), rhs, acc, frame).move(np.transpose, 1)


def _multiply(op: xegpu.DpasOp, lhs: Array, rhs: Array, acc: Array, frame: Frame) -> Array:
    source, target = op.lhs.type.element, op.result.type.element
    lhs, rhs = (dtypes.converted(side, source, target) for side in (lhs, rhs))
    return sums.contract(frame, lhs.move(lambda data: data[:, :, None]), rhs.with_rank(3), [1], acc, target)
