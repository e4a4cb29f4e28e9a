"""Reading a run of bits as elements of another width."""

from __future__ import annotations

from math import gcd, prod

import numpy as np

from pyopt import ir
from pyopt.interp import dtypes
from pyopt.interp.array import Array, Ints, Trap, Unsupported, format_sizes
from pyopt.interp.frame import Frame


def repacked(source: Array, old: ir.Type, new: ir.Type, shape: Ints, frame: Frame) -> Array:
    """The same bits, in row-major order, as an array of that shape. The first element holds the lowest bits."""
    if old is new and min(shape, default=0) >= 0 and prod(shape) == prod(source.shape):
        return source.move(lambda data: data.reshape(source.batch + shape), len(shape))
    if isinstance(old, ir.ComplexType):
        undefined = None if source.undefined is None else source.undefined[..., None]
        parts = Array(np.stack([source.data.real, source.data.imag], -1), undefined, source.rank + 1)
        return repacked(parts, old.element, new, shape, frame)
    if isinstance(new, ir.ComplexType):
        parts = repacked(source, old, new.element, (*shape, 2), frame)
        data = np.ascontiguousarray(parts.data).view(dtypes.dtype_of(new))[..., 0]
        return Array(data, None if parts.undefined is None else np.asarray(parts.undefined.any(-1)), len(shape))
    old_width, new_width = dtypes.width_of(old), dtypes.width_of(new)
    if not old_width or not new_width:
        raise Unsupported("elements of no bits cannot be run")
    if min(shape, default=0) < 0 or prod(source.shape) * old_width != prod(shape) * new_width:
        raise Trap(f"the sizes disagree: {format_sizes(source.shape)} of {old} is not {format_sizes(shape)} of {new}")
    unit = gcd(old_width, new_width)
    frame.reserve((*source.data.shape, old_width // unit), ir.i64)
    word = np.dtype(np.uint64 if max(old_width, new_width) <= 64 else object)
    split = (*source.batch, *shape, new_width // unit)
    bits = dtypes.to_bits(source.data, old).astype(word)[..., None]
    pieces = (bits >> np.arange(0, old_width, unit).astype(word)) & np.array((1 << unit) - 1, word)
    joined = (pieces.reshape(split) << np.arange(0, new_width, unit).astype(word)).sum(-1, word)
    undefined = None
    if source.undefined is not None:
        undefined = np.asarray(np.repeat(source.undefined[..., None], old_width // unit, -1).reshape(split).any(-1))
    return Array(dtypes.from_bits(np.asarray(joined, word), new), undefined, len(shape))
