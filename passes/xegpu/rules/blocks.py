"""Block loads, stores and prefetches: one op for each piece of the tile, or gathers and scatters."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Generic, TypeVar

from pyopt import ir
from pyopt.decl import Size
from pyopt.diagnostics import Decline
from pyopt.dialects import xegpu
from pyopt.ir import Value, VectorType
from pyopt.passes.xegpu.costs import shuffles_between
from pyopt.passes.xegpu.descriptors import BlockAccess
from pyopt.passes.xegpu.emit import check_unrolled
from pyopt.passes.xegpu.exchange import Fragment
from pyopt.passes.xegpu.lanes import WHOLE, Shape, Spread, axes_of, spread_of
from pyopt.passes.xegpu.layouts import holder_of
from pyopt.passes.xegpu.lowering import Lowered, Lowering, rules
from pyopt.passes.xegpu.pieces import Cut
from pyopt.passes.xegpu.rules.gathers import one_by_one
from pyopt.passes.xegpu.units import shape_of
from pyopt.passes.xegpu.written import is_packed, swaps_dimensions

AccessT = TypeVar("AccessT", bound=BlockAccess)


@rules.rule
def _create(op: xegpu.CreateNdDescOp, lowering: Lowering) -> Lowered:
    if not lowering.takes_apart(op.result):
        return lowering.copy(op)
    return [lowering.surfaces.create(op, lowering.layouts.families[op.result])]


@rules.rule
def _update(op: xegpu.UpdateNdOffsetOp, lowering: Lowering) -> Lowered:
    return [lowering.surfaces.move(op)] if lowering.takes_apart(op.result) else lowering.copy(op)


@rules.rule
def _load(op: xegpu.LoadNdOp, lowering: Lowering) -> Lowered:
    builder, tile, access = lowering.builder, op.descriptor.type, Access(op, lowering)
    wanted = spread_in_memory(op, lowering.spread(op.result))
    cut = access.choose_cut(wanted)
    if cut is None:
        blocks = [access.element_by_element(wanted, None, block)[0] for block in range(tile.array_length)]
        return [as_loaded(op, lowering, wanted, {(block, *[0] * tile.rank): each for block, each in enumerate(blocks)})]
    at_once = max(1, cut.piece.array_length)
    share, windows = (at_once, *cut.share), {}
    for block in range(0, max(1, tile.array_length), at_once):
        for corner in cut.corners():
            type = VectorType((prod(share) // cut.per_word,), cut.piece.element)
            load = access.on_piece(cut.piece, corner, block, [], [type], cut.per_word)
            load.assign(packed=cut.packs, transpose=(1, 0) if cut.transposes else None)
            words: Value = load.result
            if cut.transposes and (rows := cut.share[0]) > 1:
                # A lane gets its rows interleaved, since the block is dealt out after it is transposed.
                words = builder.flatten(
                    builder.transpose(builder.reshape(words, (cut.piece.static_shape[1], rows)), (1, 0))
                )
            windows[block, *cut.spread.per_lane(corner)] = builder.reshape(builder.bitcast(words, tile.element), share)
    return [as_loaded(op, lowering, cut.spread, windows)]


def spread_in_memory(op: xegpu.LoadNdOp, result: Spread) -> Spread:
    """How each block must lie, before it is transposed or packed, for the result to lie like this."""
    tile = op.descriptor.type
    if op.transpose is not None and sorted(op.transpose) != list(range(tile.rank)):
        raise Decline(f"unsupported op: its transpose {list(op.transpose)} is not a permutation")
    axes = result.axes[tile.array_length > 1 :][: tile.rank]
    if is_packed(op):
        if prod(result.shape) != tile.element_count * tile.array_length:
            raise Decline(f"the rows of {tile} are not divisible into groups of {result.shape[-1]}")
        axes = axes[0]._replace(run=axes[0].run * result.shape[-1]), axes[1]
    return Spread.of(tile.static_shape, axes[::-1] if swaps_dimensions(op) else axes)


def as_loaded(op: xegpu.LoadNdOp, lowering: Lowering, block: Spread, windows: dict[Shape, Value]) -> Fragment:
    """The result, from the windows of a fragment that has the blocks of the array along its first dimension."""
    builder, count = lowering.builder, op.descriptor.type.array_length
    rank, skipped = len(block.shape), int(count <= 1)
    spread = Spread((count, *block.shape)[skipped:], (WHOLE, *block.axes)[skipped:])
    parts = {
        corner[skipped:]: builder.reshape(window, (1, *shape_of(window))[-len(spread.shape) :])
        for corner, window in windows.items()
    }
    value, leading = builder.join(parts, spread.fragment_shape), list(range(len(spread.shape) - rank))
    if swaps_dimensions(op):
        dims = [*leading, len(leading) + 1, len(leading)]
        value, spread = builder.transpose(value, dims), spread.select(dims)
    if is_packed(op):
        *outer, groups, width, depth = op.result.type.shape
        if spread.axes[-2] != WHOLE and spread.axes[-2].run % depth:
            whole_rows = Spread(spread.shape, (*spread.axes[:-2], WHOLE, spread.axes[-1]))
            value, spread = lowering.convert(Fragment(value, spread), whole_rows), whole_rows
        rows = spread.axes[-2]._replace(run=max(1, spread.axes[-2].run // depth))
        spread = Spread.of((*outer, groups, depth, width), (*spread.axes[:-2], rows, WHOLE, spread.axes[-1]))
        dims = [*leading, len(leading), len(leading) + 2, len(leading) + 1]
        value, spread = builder.transpose(builder.reshape(value, spread.fragment_shape), dims), spread.select(dims)
    return Fragment(value, spread)


@rules.rule
def _store(op: xegpu.StoreNdOp, lowering: Lowering) -> Lowered:
    builder, access = lowering.builder, Access(op, lowering)
    spread = lowering.spread(op.value)
    cut = access.choose_cut(spread)
    own = spread_of(layout, spread.shape) if (layout := lowering.layouts.get(op)) else spread
    if cut is None:
        # Lanes that hold the same elements share out the work.
        spread = spread if shuffles_between(spread, own) else own
        return access.element_by_element(spread, lowering.under(op.value, spread), 0)
    fragment = lowering.under(op.value, cut.spread)
    for corner in cut.corners():
        share = builder.flatten(builder.window(fragment, cut.spread.per_lane(corner), cut.share))
        access.on_piece(cut.piece, corner, 0, [share], [])
    return []


@rules.rule
def _prefetch(op: xegpu.PrefetchNdOp, lowering: Lowering) -> Lowered:
    access, cut = Access(op, lowering), lowering.cut(op.descriptor)
    if lowering.takes_apart(op.descriptor):
        cut = lowering.chooser.for_prefetch(op, access.family) if lowering.chooser else None
    elif cut is None:
        return lowering.copy(op)
    if cut is None:
        lowering.remark(op, f"the prefetch is dropped, since the hardware has no block for {op.descriptor.type}")
        return []
    access.check(cut)
    for block in range(0, max(1, op.descriptor.type.array_length), max(1, cut.piece.array_length)):
        for corner in cut.corners():
            access.on_piece(cut.piece, corner, block, [], [])
    return []


class Access(Generic[AccessT]):
    """Emits the parts of one load, store or prefetch."""

    def __init__(self, op: AccessT, lowering: Lowering) -> None:
        self.op, self.lowering, self.builder = op, lowering, lowering.builder
        self.family = lowering.layouts.families[op.descriptor]
        self.surface, self.offsets = None, lowering.sizes(op.offsets)
        if lowering.takes_apart(op.descriptor):
            self.surface, self.offsets = lowering.surfaces.open(op.descriptor, op.offsets, self.family)

    def choose_cut(self, wanted: Spread) -> Cut | None:
        """None if the tile is to be moved element by element."""
        op, lowering, tile, chooser = self.op, self.lowering, self.family.type, self.lowering.chooser
        if self.surface is None:
            shared = lowering.required_cut(op.descriptor)
            if lowering.unit.chip and not (chooser and chooser.allows(op, shared)):
                raise Decline(f"unsupported op: the hardware has no block like {tile}, and its type cannot change here")
            return shared
        lowering.layouts.check_block(op)
        packed = isinstance(op, xegpu.LoadNdOp) and is_packed(op)
        if not packed and tile.rank == 2 and (layout := lowering.layouts.get(holder_of(op))):
            packed = axes_of(layout)[-2].run > 1
        cut = chooser.choose(op, self.family, wanted, packed=packed) if chooser else None
        if cut is None:
            means = "scatters" if isinstance(op, xegpu.StoreNdOp) else "gathers"
            lowering.remark(op, f"no block of the hardware suits this {tile.rank}-D tile, so it becomes {means}")
        else:
            self.check(cut)
        return cut

    def check(self, cut: Cut) -> None:
        lowering, tile = self.lowering, self.family.type
        check_unrolled(tile.element_count * tile.array_length // prod(cut.covered))
        if cut.per_word > 1:
            lowering.remark(self.op, f"the hardware transposes only words, so {cut.per_word} elements are read as one")
        if lowering.chooser and tile.rank == 2:
            for culprit, limit in lowering.chooser.broken_limits(self.op, self.family):
                lowering.warn(culprit, f"on the hardware, a 2-D block needs {limit}")

    def _corner(self, corner: Sequence[Size], block: int) -> list[Size]:
        """The blocks of an array lie side by side."""
        return [*corner[:-1], self.builder.add(corner[-1], block * self.family.type.static_shape[-1])]

    def on_piece(
        self,
        piece: xegpu.TensorDescType,
        corner: Sequence[Size],
        block: int,
        data: list[Value],
        types: list[ir.Type],
        per_word: int = 1,
    ) -> AccessT:
        """Insert a copy of the op for the piece at `corner` of one block of its tile."""
        builder, corner = self.builder, self._corner(corner, block)
        offsets = list(map(builder.add, self.offsets, corner))
        if self.surface is not None:
            descriptor = self.surface.describe(piece, per_word)
            offsets[-1] = builder.divide(offsets[-1], per_word)
        else:
            descriptor = self.lowering.value(self.op.descriptor)
            if not offsets and any(corner):
                descriptor = builder.make(xegpu.UpdateNdOffsetOp(descriptor=descriptor, offsets=corner))
        new = self.lowering.like(self.op, [*data, descriptor], types)
        new.assign(offsets=offsets)
        return builder.insert(new)

    def element_by_element(self, spread: Spread, data: Value | None, block: int) -> list[Value]:
        """Scatter `data`, or gather a fragment. A mask stands in for the boundary check."""
        builder, surface, tile, op = self.builder, self.surface, self.family.type, self.op
        assert surface is not None
        if xegpu.storage_bits(tile.element) % 8:
            raise Decline(f"unsupported op: no block suits it, and elements of type {tile.element} have no address")
        corner = self._corner(self.offsets, block)
        offsets = builder.linear_indices(spread, corner, surface.strides)
        mask = builder.inside(spread, corner, surface.sizes if tile.boundary_check else ())
        hints = {"l1_hint": op.l1_hint, "l2_hint": op.l2_hint, "l3_hint": op.l3_hint}

        def emit(value: Value | None, offset: Value, active: Value) -> Sequence[Value]:
            if value is None:
                new = xegpu.LoadGatherOp(source=surface.flat, offsets=offset, mask=active, result=tile.element)
                new.assign(**hints)
                return builder.insert(new).results
            store = xegpu.StoreScatterOp(value=value, dest=surface.flat, offsets=offset, mask=active)
            store.assign(**hints)
            return builder.insert(store).results

        return one_by_one(builder, emit, data, offsets, mask)
