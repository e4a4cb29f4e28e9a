"""Reads and writes of memrefs and tensors. Each op works out an index for every element, and which are active."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from pyopt import ir
from pyopt.dialects import vector
from pyopt.dialects.vector.semantics.masks import mask_of, maskable, select
from pyopt.dialects.vector.shapes import extents
from pyopt.interp import Array, Data, Frame, MemRef, Unsupported, dtypes, either, semantics
from pyopt.interp.accumulators import Puts, Takes, box_of, role
from pyopt.interp.array import Ints, UndefinedUse, checked_indices, lifted
from pyopt.interp.in_place import Use, in_place
from pyopt.interp.memory import row_major
from pyopt.interp.places import elements, iota
from pyopt.ir import Value

Indices = list[Data]


class _Access(NamedTuple):
    """The indices of each element of a vector of that shape, and which are active, if not all."""

    indices: Indices
    shape: Ints
    active: Data | None = None

    def within(self, flags: Data | None) -> _Access:
        if flags is None or flags.all():
            return self
        return self._replace(active=flags if self.active is None else flags & self.active)

    def inside(self, limits: Ints, dims: Iterable[int]) -> Data:
        inside = np.ones((1,) * len(self.shape), bool)
        for dim in dims:
            if not (fits := (self.indices[dim] >= 0) & (self.indices[dim] < limits[dim])).all():
                inside = np.asarray(inside & fits)
        return inside

    def running(self, frame: Frame, inner: Ints = ()) -> _Access:
        """For the active lanes, and down to the elements of `inner`, where those of a tensor are vectors."""
        indices, shape, active = self.within(frame.active_for(len(self.shape)))
        indices = [*(lifted(index, len(inner)) for index in indices), *iota(inner)]
        return _Access(indices, shape + inner, None if active is None else lifted(active, len(inner)))


def _inner_shape(held: Array | MemRef, access: _Access) -> Ints:
    return held.shape[len(access.indices) :]


def _read(base: Value, access: _Access, frame: Frame) -> Array:
    """Inactive elements hold anything."""
    source = frame.values[base]
    indices, shape, active = access.running(frame, _inner_shape(source, access))
    indices = [index.reshape((1,) * (len(shape) - index.ndim) + index.shape) for index in indices]
    if isinstance(source, MemRef):
        found = source.load(indices, active, len(shape))
        shape += source.buffer.data.shape[1:]
    else:
        places = checked_indices(indices, source.shape, active)
        if not source.data.size:
            return Array.poison(shape, source.data.dtype)
        found = elements(source, places, len(shape))
        found = found.copy() if source.is_exclusive else found
    batch = found.data.shape[: max(found.data.ndim - len(shape), 0)]
    return (
        found
        if found.data.shape == batch + shape
        else found.move(lambda data: np.broadcast_to(data, batch + shape), len(shape))
    )


def _write(base: Value, access: _Access, value: Array, frame: Frame) -> object:
    """Gives the new tensor, if `base` is one."""
    indices, shape, active = access.running(frame, _inner_shape(frame.values[base], access))
    if isinstance(base.type, ir.MemRefType):
        frame.memref(base).store(indices, value, active)
        return None
    batches = [data.shape[: max(data.ndim - len(shape), 0)] for data in (*indices, active) if data is not None]
    return frame.update(base, [value.batch, *batches], lambda memory: memory.store(indices, value, active))


def _outer_shape(base: Value[ir.ShapedType], type: ir.VectorType) -> Ints:
    """The vector's shape, counted in elements of `base`, which may themselves be vectors."""
    inner = extents(base.type.element)
    shape = type.shape[: type.rank - len(inner)]
    if extents(type)[len(shape) :] != inner or type.element is not ir.element_type(base.type.element):
        raise Unsupported(f"reading the elements of '{base.type}' as '{type}' cannot be run")
    return shape


def _block(starts: Sequence[Value], dims: Sequence[int | None], shape: Ints, frame: Frame) -> _Access:
    """A block whose axis `i` runs along `dims[i]`."""
    indices = [lifted(frame.defined(start, "a size or an index"), len(shape)) for start in starts]
    for dim, steps in zip(dims, iota(shape), strict=True):
        if dim is not None:
            indices[dim] = indices[dim] + steps
    return _Access(indices, shape)


def _contiguous(
    op: vector.LoadOp | vector.StoreOp | vector.MaskedLoadOp | vector.MaskedStoreOp, type: ir.VectorType, frame: Frame
) -> _Access:
    shape, rank = _outer_shape(op.base, type), op.base.type.rank
    if prod(shape[: max(len(shape) - rank, 0)]) != 1:
        raise Unsupported(f"'{type}' has more dimensions than '{op.base.type}'")
    return _block(op.indices, [dim if dim >= 0 else None for dim in range(rank - len(shape), rank)], shape, frame)


@semantics(lanes="batched")
def load(op: vector.LoadOp, frame: Frame) -> Array:
    """It may reach past the end, where it finds undefined elements."""
    access, limits = _contiguous(op, op.result.type, frame), frame.memref(op.base).shape
    access = access.within(access.inside(limits, range(len(limits))))
    loaded = _read(op.base, access, frame)
    if access.active is None:
        return loaded
    outside = lifted(~access.active, loaded.rank - len(access.shape))
    return Array(loaded.data, either(loaded.undefined, outside), loaded.rank)


@semantics(lanes="batched")
def store(op: vector.StoreOp, frame: Frame) -> None:
    """It may reach past the end, and what lies there is then undefined."""
    access, target = _contiguous(op, op.value.type, frame), frame.memref(op.base)
    inside, rank = access.inside(target.shape, range(len(target.shape))), len(access.shape)
    if frame.any(~inside, rank):
        flat, addresses = target.flat_addresses(access.indices, rank)
        beyond = _Access([addresses], access.shape, ~inside)
        if frame.any(~inside & ~(exists := beyond.inside(flat.shape, [0])), rank):
            frame.machine.lapse = f"a {op.name} passes the end of its buffer"
        indices, _, active = beyond.within(exists).running(frame)
        flat.store(indices, dtypes.poison(op.value.type), active)
    _write(op.base, access.within(inside), frame[op.value], frame)


@semantics(lanes="batched")
def masked_load(op: vector.MaskedLoadOp, frame: Frame) -> Array:
    access = _contiguous(op, op.result.type, frame).within(mask_of(op.mask, frame))
    return select(access.active, _read(op.base, access, frame), frame[op.pass_thru])


@semantics(lanes="batched")
def masked_store(op: vector.MaskedStoreOp, frame: Frame) -> None:
    _write(op.base, _contiguous(op, op.value.type, frame).within(mask_of(op.mask, frame)), frame[op.value], frame)


def _scattered(op: vector.GatherOp | vector.ScatterOp, mask: Data | None, frame: Frame) -> _Access:
    """In contiguous memory an index may run on past the end of its row, into the next."""
    base, steps = frame.values[op.base], frame[op.indices]
    access = _block(op.offsets, [None] * steps.rank, steps.shape, frame).within(mask_of(op.mask, frame)).within(mask)
    indices, active = access.indices, access.running(frame).active
    if steps.undefined is not None and (steps.undefined & (True if active is None else active)).any():
        raise UndefinedUse("an index")
    if not indices:
        checked_indices([steps.data], [1], active)
        return access
    indices[-1] = indices[-1] + steps.data.astype(np.int64)
    if all(base.shape) and (not isinstance(base, MemRef) or base.strides == row_major(base.shape)):
        for dim in range(len(indices) - 1, 0, -1):
            carry, indices[dim] = np.divmod(indices[dim], base.shape[dim])
            indices[dim - 1] = indices[dim - 1] + carry
    return access


@maskable
@semantics(lanes="batched", tensors="read")
def gather(op: vector.GatherOp, frame: Frame, mask: Data | None = None) -> Array:
    access = _scattered(op, mask, frame)
    return select(access.active, _read(op.base, access, frame), frame[op.pass_thru])


@semantics(lanes="batched", tensors="moved")
def scatter(op: vector.ScatterOp, frame: Frame) -> object:
    return _write(op.base, _scattered(op, None, frame), frame[op.value], frame)


class _Transfer:
    """What a transfer does, as far as its text tells."""

    def __init__(self, op: vector.TransferOp) -> None:
        self.base, self.starts, self.mask = op.base, op.indices, op.mask
        self.shape = shape = _outer_shape(op.base, op.vector.type)
        self.dims = dims = op.permutation_map.dim_positions
        self.unsure = [dim for dim, is_sure in zip(dims, op.in_bounds, strict=True) if dim is not None and not is_sure]
        rank = op.base.type.rank
        is_in_order = shape == op.vector.type.shape and tuple(dims) == tuple(range(rank - len(shape), rank))
        self._as_tensor = (1,) * (rank - len(shape)) + shape if is_in_order else None

    @staticmethod
    def of(op: vector.TransferOp, frame: Frame) -> _Transfer:
        return frame.machine.planned(op, _Transfer, lambda: _Transfer(op))

    def is_whole(self, mask: Data | None, frame: Frame) -> bool:
        """Whether the vector and a tensor have the same elements in the same order, as is usual for a tile."""
        tensor = frame.values[self.base]
        if mask is not None or type(tensor) is not Array or tensor.shape != self._as_tensor:
            return False
        is_at_start = all(type(start) is int and not start for start in frame.offsets(self.starts))
        return is_at_start and mask_of(self.mask, frame) is None

    def access(self, mask: Data | None, frame: Frame) -> _Access:
        access = _block(self.starts, self.dims, self.shape, frame)
        if self.unsure:
            access = access.within(access.inside(frame.values[self.base].shape, self.unsure))
        for given in (mask, mask_of(self.mask, frame)):
            access = access if given is None else access.within(self._in_vector_order(given))
        return access

    def _in_vector_order(self, mask: Data) -> Data:
        """A mask has the dimensions of the source that the transfer moves along, or else one of size 1."""
        moved = [dim for dim in self.dims if dim is not None]
        ordered = Array(mask, None, len(moved)).permuted([sorted(moved).index(dim) for dim in moved]).data
        repeated = tuple(axis - len(self.dims) for axis, dim in enumerate(self.dims) if dim is None)
        return np.expand_dims(ordered if moved else mask[..., 0], repeated)


@maskable
@semantics(lanes="batched", tensors="read")
def transfer_read(op: vector.TransferReadOp, frame: Frame, mask: Data | None = None) -> Array:
    transfer = _Transfer.of(op, frame)
    if transfer.is_whole(mask, frame):
        tensor = frame[transfer.base]
        return (tensor.copy() if tensor.is_exclusive else tensor).reshaped(transfer.shape)
    access = transfer.access(mask, frame)
    loaded = _read(transfer.base, access, frame)
    if access.active is None:
        return loaded
    padding = frame[op.padding]
    return select(lifted(access.active, padding.rank), loaded, padding)


@maskable
@semantics(lanes="batched", tensors="moved")
def transfer_write(op: vector.TransferWriteOp, frame: Frame, mask: Data | None = None) -> object:
    transfer, value = _Transfer.of(op, frame), frame[op.value]
    if transfer.is_whole(mask, frame):
        return value.reshaped(frame[transfer.base].shape)
    return _write(transfer.base, transfer.access(mask, frame), value, frame)


@role
def access_role(op: vector.TransferOp | vector.LoadOp | vector.StoreOp) -> Takes | Puts:
    moved = op.value if isinstance(op, vector.TransferWriteOp | vector.StoreOp) else op.results[0]
    box = box_of(op.indices, moved.type, (op.permutation_map, op.mask) if isinstance(op, vector.TransferOp) else None)
    return Takes(op.base, box) if moved.producer is op else Puts(moved, op.base, box)


@in_place
def transfer_use(op: vector.TransferOp | vector.GatherOp | vector.ScatterOp, tensor: Value) -> Use:
    return Use(op.results[0]) if isinstance(op, vector.TransferWriteOp | vector.ScatterOp) else Use()


@semantics(lanes="batched")
def type_cast(op: vector.TypeCastOp, frame: Frame) -> MemRef:
    source, type = frame.memref(op.memref), op.result.type
    pieces, shape = type.element.shape if isinstance(type.element, ir.VectorType) else (), type.static_shape
    buffer = source.buffer.reinterpreted(source.common_offset, prod(shape), source.buffer.data.dtype, pieces)
    return MemRef(buffer, 0, shape, row_major(shape))
