"""What the linalg ops that are not structured compute."""

from __future__ import annotations

from typing import Any

import numpy as np

from pyopt import ir
from pyopt.dialects import linalg
from pyopt.interp import Array, Frame, MemRef, Trap, Unsupported, dtypes, semantics, sums
from pyopt.interp.array import Ints, check_same_shape, format_sizes
from pyopt.validate.sizes import Ties, ties


@semantics(lanes="batched")
def softmax(op: linalg.SoftmaxOp, frame: Frame) -> Array | None:
    given, target = frame.all([op.input, op.output])
    source: Array = given.read(frame.active) if isinstance(given, MemRef) else given
    check_same_shape(source.shape, target.shape)
    element, axis = op.output.type.element, op.dimension - source.rank
    if not (isinstance(element, ir.FloatType) and isinstance(op.input.type.element, ir.FloatType)):
        raise Unsupported("a softmax of integers cannot be run")
    frame.reserve(source.shape, element, source.batch)
    data = dtypes.signed(source.data, op.input.type.element)
    shifted = data - data.max(axis, keepdims=True, initial=-np.inf)
    noise = frame.machine.noise
    powers = np.exp(noise.rounded(shifted, element) if noise else shifted)
    terms = Array(
        dtypes.cast(noise.rounded(powers, element) if noise else powers, element), source.undefined, source.rank
    )
    total = sums.reduce(frame, "add", terms, [axis], None, element).move(lambda data: np.expand_dims(data, axis))
    quotients = dtypes.signed(terms.data, element) / dtypes.signed(total.data, element)
    result = Array(dtypes.cast(quotients, element), total.undefined, source.rank)
    if isinstance(target, MemRef):
        target.write(result, frame.active)
        return None
    return result


@ties
def softmax_ties(op: linalg.SoftmaxOp, sizes: Ties) -> None:
    sizes.same([op.input], [op.output])


class _Tiles:
    """A tensor of the shape `padded`, reshaped to `split` and transposed by `order`, is the packed one."""

    def __init__(self, op: linalg.PackingOp, frame: Frame) -> None:
        source, dest = frame[op.source].shape, frame[op.dest].shape
        plain, packed = (source, dest) if isinstance(op, linalg.PackOp) else (dest, source)
        tiles = dict(zip(op.inner_dims_pos, frame.ints(op.inner_tiles), strict=True))
        if min(tiles.values(), default=1) <= 0:
            raise Trap(f"the tile sizes must be positive, but they are {list(tiles.values())}")
        steps = [tiles.get(dim, 1) for dim in range(len(plain))]
        counts = [-(-size // step) for size, step in zip(plain, steps, strict=True)]
        outer = op.outer_dims_perm or range(len(plain))
        if isinstance(op, linalg.UnPackOp):  # It drops any padding, whole tiles too. A pack may not add those.
            for count, dim in zip(packed, outer, strict=False):
                counts[dim] = max(counts[dim], count) if dim in tiles else counts[dim]
        needed = (*[counts[dim] for dim in outer], *tiles.values())
        if packed != needed:
            shapes = f"{format_sizes(plain)} packs into {format_sizes(needed)}, not {format_sizes(packed)}"
            raise Trap(f"the sizes disagree: {shapes}")
        self.padded: Ints = tuple(count * step for count, step in zip(counts, steps, strict=True))
        # An untiled dimension has no axis of its own for the place within a tile.
        axes = [(dim, inner) for dim in range(len(plain)) for inner in (False, True) if dim in tiles or not inner]
        self.split = [steps[dim] if inner else counts[dim] for dim, inner in axes]
        self.order = [axes.index((dim, False)) for dim in outer] + [axes.index((dim, True)) for dim in tiles]
        self.used: tuple[Any, ...] = (..., *map(slice, plain))


@semantics(lanes="batched")
def pack(op: linalg.PackOp, frame: Frame) -> Array:
    source, tiles = frame[op.source], _Tiles(op, frame)
    frame.reserve(tiles.padded, op.source.type.element, source.batch)
    if tiles.padded != source.shape:
        if op.padding_value is None:
            raise Trap(f"the tiles do not divide {format_sizes(source.shape)}, and there is no padding_value")
        padded = Array.alike([frame[op.padding_value].repeated(tiles.padded), source])[0].copy()
        padded.put(tiles.used, source)
        source = padded
    return source.reshaped(tiles.split).permuted(tiles.order)


@semantics(lanes="batched")
def unpack(op: linalg.UnPackOp, frame: Frame) -> Array:
    tiles = _Tiles(op, frame)
    frame.reserve(tiles.padded, op.source.type.element, frame[op.source].batch)
    back = [tiles.order.index(axis) for axis in range(len(tiles.order))]
    return frame[op.source].permuted(back).reshaped(tiles.padded).move(lambda data: data[tiles.used])


@ties
def packing_ties(op: linalg.PackingOp, sizes: Ties) -> None:
    plain, packed = sizes.of(op.unpacked), sizes.of(op.packed)
    tiles = dict(zip(op.inner_dims_pos, sizes.numbers(op.inner_tiles), strict=True))
    sizes.equal(packed[len(plain) :], list(tiles.values()))
    for count, dim in zip(packed, op.outer_order, strict=False):
        if dim not in tiles:
            sizes.equal([count], [plain[dim]])
            continue
        sizes.define(count, lambda size, tile: -(-size // tile) if tile > 0 else None, [plain[dim], tiles[dim]])
        if isinstance(op, linalg.PackOp) and op.padding_value is None:
            sizes.require(lambda size, tile: tile > 0 and size % tile == 0, [plain[dim], tiles[dim]])
