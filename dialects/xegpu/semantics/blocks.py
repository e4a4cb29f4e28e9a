"""Descriptors, block loads and stores, and `dpas`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest
from math import prod
from typing import Any

import numpy as np

from pyopt import ir
from pyopt.decl import Size
from pyopt.dialects import xegpu
from pyopt.dialects.xegpu.semantics.lanes import block_shares
from pyopt.interp import Array, Data, Frame, MemRef, Trap, Varying, dtypes, semantics, simt, sums
from pyopt.interp.array import (
    Diverged,
    Index,
    Ints,
    Laned,
    Unsupported,
    at_lane,
    broadcast,
    format_sizes,
    lifted,
    of_active,
    of_first_lane,
)
from pyopt.ir import Value

_DPAS_DEPTH_BITS = 256
_DPAS_MOST_ROWS = 8
_PRODUCTS_IN_A_STEP = 1024
"""For `--max-steps`, so that a kernel counts about alike at each level, whatever the size of its tiles."""


class Descriptor(Laned):
    """A memref, and where in it a block starts. The block's shape is in the type."""

    def __init__(self, memref: MemRef, offsets: Sequence[Index]) -> None:
        self.memref = memref
        self.offsets = offsets

    def moved(self, steps: Sequence[Index]) -> Descriptor:
        """`steps` count in the innermost dimensions."""
        if len(steps) > len(self.offsets):
            raise Trap(f"expected at most {len(self.offsets)} offsets, but found {len(steps)}")
        pairs = zip_longest(self.offsets[::-1], steps[::-1], fillvalue=0)
        return Descriptor(self.memref, [offset + step for offset, step in pairs][::-1])

    @property
    def batch(self) -> Ints:
        return broadcast(self.memref.batch, *map(np.shape, self.offsets))

    def of_lane(self, batch: Ints, lane: Ints) -> Descriptor:
        return Descriptor(self.memref.of_lane(batch, lane), [at_lane(offset, batch, lane) for offset in self.offsets])

    def first(self) -> Descriptor:
        return Descriptor(self.memref.first(), list(map(of_first_lane, self.offsets)))

    def merged(self, chosen: Data, other: object) -> Descriptor | None:
        if not isinstance(other, Descriptor) or (memref := self.memref.merged(chosen, other.memref)) is None:
            return None
        return Descriptor(memref, [np.where(chosen, *pair) for pair in zip(self.offsets, other.offsets, strict=True)])

    def identity(self) -> tuple[object, ...]:
        memref = self.memref
        return memref.buffer, memref.offset, memref.shape, memref.strides, tuple(self.offsets)


def memory_at(address: Value, element: ir.Type, frame: Frame) -> tuple[MemRef, Index]:
    """The whole buffer that an integer points into, and the index there of the element that it points to."""
    (given,) = frame.offsets([address], "the address")
    counted = np.asarray(given) if frame.active is None else of_active(np.asarray(given), frame.active)
    (buffer, start), (last, _) = (frame.machine.addresses.find(int(each)) for each in (counted.min(), counted.max()))
    if last is not buffer:
        raise Diverged("the addresses lie in several buffers", np.asarray(given) >= start + buffer.data.nbytes)
    dtype = dtypes.dtype_of(element)
    if buffer.data.dtype != dtype or buffer.data.ndim > 1:
        if dtype.itemsize % buffer.data.itemsize:
            raise Unsupported(f"reading a buffer of {buffer.data.dtype} as '{element}' cannot be run")
        buffer = buffer.reinterpreted(0, buffer.length * buffer.element_bytes // dtype.itemsize, dtype)
    index, spare = divmod(given - start, dtype.itemsize)
    if frame.any(np.asarray(spare != 0)):
        raise Trap(f"the address is not aligned for '{element}'")
    return MemRef(buffer, 0, (buffer.length,), (1,)), index - buffer.starts


@semantics(lanes="batched")
def create_descriptor(op: xegpu.CreateNdDescOp, frame: Frame) -> Descriptor:
    if isinstance(op.source.type, ir.MemRefType):
        memref, offset = frame.memref(op.source), frame.memref(op.source).offset
    else:
        memref, offset = memory_at(op.source, op.result.type.element, frame)
    if op.shape:
        memref = MemRef(memref.buffer, offset, frame.ints(op.shape), frame.ints(op.strides) or memref.strides)
    return Descriptor(memref, (0,) * len(memref.shape)).moved(frame.offsets(op.offsets))


@semantics(lanes="batched")
def move_descriptor(op: xegpu.UpdateNdOffsetOp, frame: Frame) -> Descriptor:
    descriptor: Descriptor = frame.values[op.descriptor]
    return descriptor.moved(frame.offsets(op.offsets))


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
    if isinstance(held, Varying) and len({each.identity() for each in descriptors}) > 1:
        raise Trap("the memref or an offset of the block differs from lane to lane")
    start, role, rank = descriptors[0], "the memref or an offset of the block", len(shape)
    memref = start.memref
    memref = MemRef(memref.buffer, simt.agreed(frame, memref.offset, role), memref.shape, memref.strides)
    start = Descriptor(memref, [simt.agreed(frame, offset, role) for offset in start.offsets])
    role = "an offset of the block"
    start = start.moved([simt.agreed(frame, offset, role) for offset in frame.offsets(offsets, role)])
    frame.reserve(shape, ir.i64, start.batch)
    steps = [np.asarray(0)] * (len(start.offsets) - rank) + list(np.indices(shape, sparse=True))
    pairs = zip(start.offsets, steps, strict=True)
    indices = [np.asarray(lifted(Array.index(first).data, rank) + step) for first, step in pairs]
    active = simt.running(frame, rank)
    for index, size in zip(indices, memref.shape, strict=True) if value.type.boundary_check else ():
        if not (inside := np.asarray((index >= 0) & (index < size))).all():
            active = inside if active is None else inside & active
    return memref, indices, None if active is None else np.broadcast_to(active, broadcast(active.shape, shape))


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
    blocks = loaded.reshaped((*outer, count, width)).permuted((len(outer), *range(len(outer)), len(outer) + 1))
    if op.transpose is not None and type.rank == 2:
        if sorted(op.transpose) != [0, 1]:
            raise Trap(f"expected a permutation of 2 dimensions, but found {list(op.transpose)}")
        blocks = blocks.permuted((0, *(dim + 1 for dim in op.transpose)))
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
        blocks = blocks.reshaped((count, shape[0] // depth, depth, shape[1])).permuted((0, 1, 3, 2))
    return blocks.reshaped(op.result.type.shape)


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
            rhs = rhs.permuted((0, 2, 1)).reshaped((-1, result.shape[1]))
        return _multiply(op, lhs, rhs, acc, frame)
    (rows,), (depth,) = result.shape, op.rhs.type.shape
    if rows > _DPAS_MOST_ROWS:
        raise Trap(f"at lane level it gives at most {_DPAS_MOST_ROWS} rows, but its result has {rows}")
    if depth != (needed := _DPAS_DEPTH_BITS // xegpu.storage_bits(op.rhs.type.element)):
        raise Trap(f"at lane level each lane has {needed} elements of B, but the type is '{op.rhs.type}'")
    shares = block_shares((rows, depth), lanes)
    _check_share(shares, op.lhs.type, "A")
    rhs, acc = (_from_columns(columns, lanes) for columns in (rhs, acc))
    total = _multiply(op, simt.join(lhs, shares, (rows, depth)), rhs, acc, frame)
    return total.move(lambda data: data.reshape(*total.batch[:-1], rows, lanes).swapaxes(-1, -2), 1)


def _from_columns(columns: Array, lanes: int) -> Array:
    """The matrix of which each lane holds a column."""
    joined = simt.by_lane(columns, lanes).move(lambda data: data.swapaxes(-1, -2), 2)
    return joined.move(lambda data: data[..., None, :, :], 2) if joined.batch else joined


def _multiply(op: xegpu.DpasOp, lhs: Array, rhs: Array, acc: Array, frame: Frame) -> Array:
    tiles = prod(broadcast(lhs.batch, rhs.batch, acc.batch))
    frame.machine.steps += tiles * prod(lhs.shape) * rhs.shape[1] // _PRODUCTS_IN_A_STEP
    source, target = op.lhs.type.element, op.result.type.element
    lhs, rhs = (dtypes.converted(side, source, target) for side in (lhs, rhs))
    return sums.contract(frame, lhs.reshaped((*lhs.shape, 1)), rhs.with_rank(3), [-2], acc, target)
