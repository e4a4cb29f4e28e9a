"""Reads and writes of memrefs and tensors. Each op works out an index for every element, and which are active."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

import numpy as np

from pyopt import ir
from pyopt.dialects import vector
from pyopt.dialects.vector.semantics.masks import maskable, select
from pyopt.dialects.vector.shapes import extents
from pyopt.interp import Array, Data, Frame, MemRef, Trap, Unsupported, dtypes, either, semantics
from pyopt.interp.array import Ints, checked_indices
from pyopt.interp.memory import Buffer, row_major
from pyopt.ir import Value

Indices = list[Data]


def _read(base: Value, indices: Indices, active: Data, frame: Frame) -> Array:
    """`active` has the shape of what is read. Inactive elements hold anything."""
    source = frame.values[base]
    if isinstance(source, MemRef):
        return source.load(indices, active, active.ndim)
    tensor = frame[base]
    places = checked_indices(indices, tensor.shape[: len(indices)], active)
    shape = active.shape + tensor.shape[len(indices) :]
    if not tensor.data.size:
        return Array.poison(shape, tensor.data.dtype)
    return tensor.move(lambda data: np.broadcast_to(np.array(data[places]), shape), len(shape))


def _write(base: Value, indices: Indices, active: Data, value: Array, frame: Frame, *, may_reuse: bool) -> Array | None:
    """Gives the new tensor, if `base` is one."""
    target = frame.values[base]
    if isinstance(target, MemRef):
        target.store(indices, value, active)
        return None
    tensor = frame[base]
    if not (may_reuse and tensor.is_exclusive):
        frame.reserve(tensor.shape, ir.element_type(ir.element_type(base.type)))
        tensor = tensor.copy()
    places = checked_indices(indices, tensor.shape[: len(indices)], active)
    if active.any():
        written = value.move(lambda data: data[active] if places else data[active][-1, ...])
        tensor.put((*(place[active] for place in places), ...), written)
    tensor.is_exclusive = may_reuse
    return tensor


def _outer_shape(base: Value[ir.ShapedType], type: ir.VectorType) -> Ints:
    """The vector's shape, counted in elements of `base`, which may themselves be vectors."""
    inner = extents(base.type.element)
    shape = type.shape[: type.rank - len(inner)]
    if extents(type)[len(shape) :] != inner or type.element is not ir.element_type(base.type.element):
        raise Unsupported(f"reading the elements of '{base.type}' as '{type}' cannot be run")
    return shape


def _block(starts: Sequence[Value], dims: Sequence[int | None], shape: Ints, frame: Frame) -> Indices:
    """The indices of a block whose axis `i` runs along `dims[i]`."""
    indices = [np.asarray(start) for start in frame.ints(starts)]
    for dim, steps in zip(dims, np.indices(shape, sparse=True), strict=True):
        if dim is not None:
            indices[dim] = indices[dim] + steps
    return indices


def _contiguous(
    op: vector.LoadOp | vector.StoreOp | vector.MaskedLoadOp | vector.MaskedStoreOp, type: ir.VectorType, frame: Frame
) -> tuple[Indices, Data]:
    shape, rank = _outer_shape(op.base, type), op.base.type.rank
    if prod(shape[: max(len(shape) - rank, 0)]) != 1:
        raise Unsupported(f"'{type}' has more dimensions than '{op.base.type}'")
    dims = [dim if dim >= 0 else None for dim in range(rank - len(shape), rank)]
    mask = op.mask if isinstance(op, vector.MaskedLoadOp | vector.MaskedStoreOp) else None
    active = np.ones(shape, bool) if mask is None else frame.defined(mask, "the mask")
    return _block(op.indices, dims, shape, frame), active


def _inside(indices: Indices, shape: Ints, active: Data) -> Data:
    for index, size in zip(indices, shape, strict=True):
        active = active & (index >= 0) & (index < size)
    return np.asarray(active)


@semantics
def load(op: vector.LoadOp, frame: Frame) -> Array:
    """It may reach past the end, where it finds undefined elements."""
    indices, active = _contiguous(op, op.result.type, frame)
    inside = _inside(indices, frame.memref(op.base).shape, active)
    loaded = _read(op.base, indices, inside, frame)
    outside = ~inside.reshape(inside.shape + (1,) * (loaded.rank - inside.ndim))
    return Array(loaded.data, either(loaded.undefined, outside), loaded.rank).share()


@semantics
def store(op: vector.StoreOp, frame: Frame) -> None:
    """It may reach past the end, and what lies there is then undefined."""
    indices, active = _contiguous(op, op.value.type, frame)
    target = frame.memref(op.base)
    inside = _inside(indices, target.shape, active)
    if not inside.all():
        flat, addresses = target.flat_addresses(indices)
        hit = _inside([addresses], flat.shape, ~inside)
        flat.store([addresses], dtypes.poison(op.value.type), hit)
        if not (inside | hit).all():
            frame.machine.overrun = frame.machine.overrun or op
    target.store(indices, frame[op.value], inside)


@semantics
def masked_load(op: vector.MaskedLoadOp, frame: Frame) -> Array:
    indices, active = _contiguous(op, op.result.type, frame)
    return select(active, _read(op.base, indices, active, frame), frame[op.pass_thru])


@semantics
def masked_store(op: vector.MaskedStoreOp, frame: Frame) -> None:
    _write(op.base, *_contiguous(op, op.value.type, frame), frame[op.value], frame, may_reuse=False)


def _scattered(op: vector.GatherOp | vector.ScatterOp, mask: Data | None, frame: Frame) -> tuple[Indices, Data]:
    """In contiguous memory an index may run on past the end of its row, into the next."""
    base, steps = frame.values[op.base], frame[op.indices]
    active = frame.defined(op.mask, "the mask") & (True if mask is None else mask)
    if (steps.mask & active).any():
        raise Trap("an index is undefined")
    indices = [np.asarray(start) for start in frame.ints(op.offsets)]
    if not indices:
        checked_indices([steps.data], [1], active)
        return indices, active
    indices[-1] = indices[-1] + steps.data.astype(np.int64)
    if all(base.shape) and (not isinstance(base, MemRef) or base.strides == row_major(base.shape)):
        for dim in range(len(indices) - 1, 0, -1):
            carry, indices[dim] = np.divmod(indices[dim], base.shape[dim])
            indices[dim - 1] = indices[dim - 1] + carry
    return indices, active


@maskable
@semantics(tensors="read")
def gather(op: vector.GatherOp, frame: Frame, mask: Data | None = None) -> Array:
    indices, active = _scattered(op, mask, frame)
    return select(active, _read(op.base, indices, active, frame), frame[op.pass_thru])


@semantics(tensors="moved")
def scatter(op: vector.ScatterOp, frame: Frame) -> Array | None:
    return _write(op.base, *_scattered(op, None, frame), frame[op.value], frame, may_reuse=True)


def _transferred(op: vector.TransferOp, mask: Data | None, frame: Frame) -> tuple[Indices, Data]:
    shape, dims = _outer_shape(op.base, op.vector.type), op.permutation_map.dim_positions
    indices, limits = _block(op.indices, dims, shape, frame), frame.values[op.base].shape
    active = np.ones(shape, bool)
    for dim, is_in_bounds in zip(dims, op.in_bounds, strict=True):
        if dim is not None and not is_in_bounds:
            active &= (indices[dim] >= 0) & (indices[dim] < limits[dim])
    moved = [dim for dim in dims if dim is not None]
    for given in (mask, None if op.mask is None else frame.defined(op.mask, "the mask")):
        if given is not None:
            ordered = given.transpose([sorted(moved).index(dim) for dim in moved] or [0])
            active &= ordered.reshape([1 if dim is None else size for dim, size in zip(dims, shape, strict=True)])
    return indices, active


@maskable
@semantics(tensors="read")
def transfer_read(op: vector.TransferReadOp, frame: Frame, mask: Data | None = None) -> Array:
    indices, active = _transferred(op, mask, frame)
    padding = frame[op.padding]
    loaded = _read(op.base, indices, active, frame)
    return select(active.reshape(active.shape + (1,) * padding.rank), loaded, padding)


@maskable
@semantics(tensors="moved")
def transfer_write(op: vector.TransferWriteOp, frame: Frame, mask: Data | None = None) -> Array | None:
    # Under a `vector.mask`, nothing has checked that this is the tensor's last use.
    return _write(op.base, *_transferred(op, mask, frame), frame[op.value], frame, may_reuse=mask is None)


@semantics
def type_cast(op: vector.TypeCastOp, frame: Frame) -> MemRef:
    source, type = frame.memref(op.memref), op.result.type
    pieces = type.element.shape if isinstance(type.element, ir.VectorType) else ()
    span, whole = slice(source.offset, source.offset + prod(source.shape)), source.buffer
    data, flags = (flat[span].reshape(prod(type.static_shape), *pieces) for flat in (whole.data, whole.undefined))
    return MemRef(Buffer(data, flags, whole.allocation), 0, type.static_shape, row_major(type.static_shape))
