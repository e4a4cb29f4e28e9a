"""Gives each step of a batch its own copy of a buffer that the steps would use one after another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import prod

import numpy as np

from pyopt.interp import attempts
from pyopt.interp.array import Array, Ints
from pyopt.interp.buffers import Buffer
from pyopt.interp.frame import Frame
from pyopt.interp.memory import MemRef
from pyopt.interp.places import Place, lane_numbers


@contextmanager
def private(memrefs: Sequence[object], lanes: Frame, behind: Ints) -> Iterator[None]:
    """For the steps along the first axis of the batch. The attempt fails if one reads what it has not written.

    Afterwards each buffer holds what the last step left there.
    """
    buffers = [
        memref.buffer for memref in memrefs if isinstance(memref, MemRef) and _fits(memref.buffer, lanes, behind)
    ]
    states = [dict(vars(buffer)) for buffer in buffers]
    try:
        for buffer in buffers:
            attempts.check_size(lanes.batch, (buffer.length,))
            buffer.data = np.zeros(prod(lanes.batch) * buffer.length, buffer.data.dtype)
            buffer.gaps, buffer.starts = np.ones(buffer.data.shape, bool), lane_numbers(lanes.batch) * buffer.length
            buffer.born, buffer.is_scratch = next(attempts.clock), True
            vars(buffer).pop("everywhere", None)
        yield
        left = [_last_step(buffer, lanes.batch) for buffer in buffers]
    finally:
        for buffer, state in zip(buffers, states, strict=True):
            vars(buffer).clear()
            vars(buffer).update(state)
    for buffer, last in zip(buffers, left, strict=True):
        place = Place([(buffer.starts, 1)], (buffer.length,), (1,))
        buffer.is_written = True
        buffer.write(place.only(~last.mask), Array(last.data, None, 1))


def _fits(buffer: Buffer, lanes: Frame, behind: Ints) -> bool:
    return buffer.is_plain and lanes.active is None and np.shape(buffer.starts) == behind


def _last_step(buffer: Buffer, batch: Ints) -> Array:
    shape = (*batch, buffer.length)
    gaps = None if buffer.gaps is None else buffer.gaps.reshape(shape)
    if gaps is not None and (gaps[-1] & ~gaps.all(0)).any():
        attempts.refuse()
    return Array(buffer.data.reshape(shape)[-1], None if gaps is None else gaps[-1], 1)
