"""Cuts a tile into blocks that the hardware deals out to the lanes in the wanted way.

A lane-level block op has no layout: the shape of its block fixes which lane gets which element.
"""

from __future__ import annotations

from itertools import product
from math import gcd
from typing import NamedTuple

from pyopt.diagnostics import Decline
from pyopt.dialects import xegpu
from pyopt.dialects.xegpu import DistributeLayout, TensorDescType
from pyopt.passes.xegpu.descriptors import Family
from pyopt.passes.xegpu.emit import check_unrolled
from pyopt.passes.xegpu.lanes import WHOLE, Axis, Shape, Spread, axes_of, spread_of


class Cut(NamedTuple):
    piece: TensorDescType
    spread: Spread
    """How one block of the tile lies across the lanes, once all of its pieces are loaded."""
    transposes: bool = False
    packs: bool = False
    per_word: int = 1
    """How many elements of the tile each element of `piece` stands for."""

    @property
    def covered(self) -> Shape:
        """The shape of the part of the tile that one piece takes."""
        *leading, width = self.piece.static_shape
        return (*leading, width * self.per_word)

    @property
    def share(self) -> Shape:
        """The shape of a lane's part of one piece."""
        return self.spread.per_lane(self.covered)

    def corners(self) -> list[Shape]:
        """Where each piece starts in the block."""
        return list(product(*map(range, [0] * self.piece.rank, self.spread.shape, self.covered)))


def choose_cut(family: Family, layout: DistributeLayout | None, lanes: int) -> Cut | None:
    """The cut that gives `layout` if there is one, and else any. None if nothing is loaded or stored.

    Raises `Decline` if the tile cannot be cut.
    """
    moves = [op for op in family.accesses if not isinstance(op, xegpu.PrefetchNdOp)]
    if not moves or layout is None:
        return None
    shape = family.type.static_shape
    wanted = spread_of(layout, shape)
    cuts = []
    if len(shape) == 1:
        cuts.append(_cut(family.type, shape, [Axis(lanes)]))
    else:
        height, width = shape
        if all(isinstance(op, xegpu.LoadNdOp) for op in moves):
            cuts.append(_cut(family.type, (lanes, width), [Axis(lanes), WHOLE], transposes=True))
        columns = wanted.axes[1]
        for part in (columns.lanes * columns.run, gcd(width, lanes), width):
            across = gcd(part, lanes)
            if across in (part, lanes):
                axes = [Axis(lanes // across, 1, across), Axis(across, part // across)]
                cuts.append(_cut(family.type, (height, part), axes))
    possible = [cut for cut in cuts if cut and not (family.is_pinned and cut.piece.shape != shape)]
    if not possible:
        raise Decline(f"a block of shape {list(shape)} is not divisible among {lanes} lanes")
    # Without a cut that fits, avoid the transposing load and the narrowest pieces: elements have to move anyway.
    fallback = min(possible, key=lambda cut: (cut.transposes, cut.piece.shape[-1] != gcd(shape[-1], lanes)))
    cut = next((cut for cut in possible if cut.spread == wanted), fallback)
    check_unrolled(
        family.type.element_count * family.type.array_length // (cut.piece.element_count * cut.piece.array_length)
    )
    is_one_column = cut.spread == wanted and cut.spread.axes == (WHOLE, Axis(lanes))
    shares_words = xegpu.storage_bits(family.type.element) < xegpu.PACKED_BITS and axes_of(layout)[0].run > 1
    return cut._replace(packs=is_one_column and shares_words)


def _cut(tile: TensorDescType, shape: Shape, axes: list[Axis], *, transposes: bool = False) -> Cut | None:
    sizes = zip(tile.static_shape, shape, axes, strict=True)
    if any(size % part or part % (axis.lanes * axis.run) for size, part, axis in sizes):
        return None
    # The blocks of an array lie a whole block apart, so one op cannot take a piece of each.
    piece = tile.piece(shape, tile.array_length if shape == tile.shape else 1)
    return Cut(piece, Spread.of(tile.static_shape, axes), transposes)
