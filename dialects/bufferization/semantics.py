"""What the ops between tensors and buffers do. A tensor has one buffer, but keeps its value when that is written."""

from __future__ import annotations

import numpy as np

from pyopt import ir
from pyopt.dialects import bufferization
from pyopt.interp import Array, Frame, MemRef, attempts, dtypes, semantics, shapes
from pyopt.interp.array import check_same_shape
from pyopt.validate.sizes import Ties, ties


@semantics(lanes="batched")
def alloc_tensor(op: bufferization.AllocTensorOp, frame: Frame) -> Array:
    if op.copy is not None:
        return frame[op.copy]
    return Array.poison(frame.sizes(op.result.type, op.dynamic_sizes), dtypes.dtype_of(op.result.type.element))


@ties
def alloc_ties(op: bufferization.AllocTensorOp, sizes: Ties) -> None:
    if op.copy is None:
        sizes.sized(op.result, op.dynamic_sizes)
    else:
        sizes.same([op.copy], op.results)


def _buffer(contents: Array, type: ir.Type, frame: Frame) -> MemRef:
    shapes.check_type(contents.shape, type)
    ranked = type if isinstance(type, ir.MemRefType) else ir.MemRefType(contents.shape, ir.element_type(type))
    buffer = frame.allocate(ranked, contents.shape[: ranked.rank])
    buffer.write(contents)
    return buffer


@semantics
def clone(op: bufferization.CloneOp, frame: Frame) -> MemRef:
    return _buffer(frame.memref(op.input).read(), op.output.type, frame)


@semantics
def to_buffer(op: bufferization.ToBufferOp, frame: Frame) -> MemRef:
    """A layout that the tensor's buffer lacks takes a copy."""
    attempts.refuse()  # The steps of a batch would share the buffer of a tensor that each of them makes.
    tensor, type, known = frame[op.tensor], op.buffer.type, frame.machine.buffers_of_tensors
    if (own := known.get(tensor)) is not None and own.has_layout(type):
        if own.buffer.is_of_tensor:
            own.buffer.is_constant &= op.read_only
        return own
    made = _buffer(tensor, type, frame)
    made.buffer.is_constant, made.buffer.is_of_tensor = op.read_only, True
    known.setdefault(tensor, made)
    return made


@semantics
def deallocate(op: bufferization.DeallocOp, frame: Frame) -> list[Array]:
    pairs = zip(op.memrefs, op.conditions, strict=True)
    views = [frame.memref(value) for value, condition in pairs if frame.defined(condition, "a condition")]
    owned = {view.buffer.allocation: view for view in views}
    retained = [frame.memref(value).buffer.allocation for value in op.retained]
    for allocation in owned.keys() - retained:
        frame.free(owned[allocation])
    return [Array(np.asarray(allocation in owned)) for allocation in retained]


@semantics
def to_tensor(op: bufferization.ToTensorOp, frame: Frame) -> Array:
    memref = frame.memref(op.buffer)
    tensor = memref.read()
    frame.machine.buffers_of_tensors[tensor] = memref
    return tensor


@ties
def copy_ties(op: bufferization.CloneOp | bufferization.ToBufferOp | bufferization.ToTensorOp, sizes: Ties) -> None:
    sizes.same(op.operands, op.results)


@semantics(lanes="batched")
def materialize(op: bufferization.MaterializeInDestinationOp, frame: Frame) -> Array | None:
    source = frame[op.source]
    if op.result is None:
        frame.memref(op.dest).write(source, frame.active)
        return None
    check_same_shape(source.shape, frame[op.dest].shape, "the source and the destination")
    return source


@ties
def materialize_ties(op: bufferization.MaterializeInDestinationOp, sizes: Ties) -> None:
    sizes.same([op.source], [op.dest])
