"""What the mapped copies compute. The body runs once, for all positions as one batch."""

from __future__ import annotations

import numpy as np

from pyopt.dialects.iree_linalg_ext.ops import Gather, MappedCopy, Scatter
from pyopt.interp import Array, Frame, MemRef, Trap, semantics
from pyopt.interp.array import Data, Ints, UndefinedUse, checked_indices
from pyopt.ir import Value, index


def _contents(frame: Frame, value: Value) -> Array:
    held = frame.values[value]
    return held.read() if isinstance(held, MemRef) else frame[value]


def _run_body(op: MappedCopy, frame: Frame, shape: Ints) -> list[Array]:
    """What the body yields at each position of `shape`."""
    frame.reserve([len(op.body.terminator.operands), *shape], index)
    positions = [Array(axis, None, 0) for axis in np.indices(shape, np.int64, sparse=True)]
    return [yielded.spread(shape) for yielded in frame.with_batch(shape).run(op.body, positions)]


def _defined(array: Array, role: str, where: Data | bool = True) -> Data:
    if (array.mask & where).any():
        raise UndefinedUse(role)
    return array.data


def _deliver(op: MappedCopy, frame: Frame, contents: Array) -> Array | None:
    if op.result is not None:
        return contents
    frame.memref(op.output).write(contents)
    return None


@semantics
def gather(op: Gather, frame: Frame) -> Array | None:
    source, output = _contents(frame, op.source), _contents(frame, op.output)
    if not output.data.size:
        return _deliver(op, frame, output)
    *found, padding = _run_body(op, frame, output.shape)
    indices = [_defined(each, "an index") for each in found]
    inside = np.ones(output.shape, bool)
    for each, size in zip(indices, source.shape, strict=True):
        inside &= (each >= 0) & (each < size)
    result = Array(padding.data, padding.undefined).copy()
    if inside.any():
        where = tuple(each[inside] for each in indices)
        result.put(inside, source.move(lambda data: data[where], 1 if where else 0))
    return _deliver(op, frame, result.share())


@semantics
def scatter(op: Scatter, frame: Frame) -> Array | None:
    source, result = _contents(frame, op.source), _contents(frame, op.output).copy()
    if source.data.size:
        *found, mask = _run_body(op, frame, source.shape)
        kept = _defined(mask, "the mask").astype(bool)
        where = checked_indices([_defined(each, "an index", kept)[kept] for each in found], result.shape, None)
        written = np.zeros(result.shape, bool)
        if kept.any():
            written[where] = True
            if written.sum() < kept.sum():
                raise Trap("two elements are stored to the same position")
            result.put(where, source.move(lambda data: data[kept] if where else data[kept][0], 1 if where else 0))
    return _deliver(op, frame, result.share())
