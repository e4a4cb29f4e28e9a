"""Block loads, stores and prefetches: one op for each piece of the tile."""

from __future__ import annotations

from math import prod
from typing import TypeVar

from pyopt import ir
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, xegpu
from pyopt.ir import Value
from pyopt.passes.xegpu.descriptors import BlockAccess
from pyopt.passes.xegpu.exchange import Fragment
from pyopt.passes.xegpu.lanes import WHOLE, Shape, Spread, spread_of
from pyopt.passes.xegpu.layouts import is_packed
from pyopt.passes.xegpu.lowering import Lowered, Lowering, rules
from pyopt.passes.xegpu.written import swaps_dimensions

AccessT = TypeVar("AccessT", bound=BlockAccess)


@rules.rule
def _load(op: xegpu.LoadNdOp, lowering: Lowering) -> Lowered:
    builder, tile = lowering.builder, op.descriptor.type
    if is_packed(op):
        raise Decline(f"unsupported op: it loads the packed {op.result.type}; load the 2-D tile instead")
    if op.transpose is not None and sorted(op.transpose) != list(range(tile.rank)):
        raise Decline(f"unsupported op: its transpose {list(op.transpose)} is not a permutation")
    cut = lowering.required_cut(op.descriptor)
    at_once = max(1, cut.piece.array_length)
    leading = (tile.array_length,) if tile.array_length > 1 else ()
    share = (at_once,) * len(leading) + cut.share
    windows = {}
    for block in range(0, max(1, tile.array_length), at_once):
        for corner in cut.corners():
            load = _on_piece(
                op, lowering, _in_block(corner, block, tile), [], [op.result.type.with_shape([prod(share)])]
            )
            load.assign(packed=cut.packs, transpose=(1, 0) if cut.transposes else None)
            windows[(block,) * len(leading) + cut.spread.per_lane(corner)] = builder.reshape(load.result, share)
    spread = Spread(leading + cut.spread.shape, (WHOLE,) * len(leading) + cut.spread.axes)
    dims = list(range(len(spread.shape)))
    if swaps_dimensions(op):
        dims[-2:] = dims[-1], dims[-2]
    return [Fragment(builder.transpose(builder.join(windows, spread.fragment_shape), dims), spread.select(dims))]


@rules.rule
def _store(op: xegpu.StoreNdOp, lowering: Lowering) -> Lowered:
    builder, cut = lowering.builder, lowering.required_cut(op.descriptor)
    if layout := lowering.layouts.get(op):
        spread_of(layout, op.value.type.shape)
    fragment = lowering.under(op.value, cut.spread)
    for corner in cut.corners():
        share = builder.flatten(builder.window(fragment, cut.spread.per_lane(corner), cut.share))
        _on_piece(op, lowering, corner, [share], [])
    return []


@rules.rule
def _prefetch(op: xegpu.PrefetchNdOp, lowering: Lowering) -> Lowered:
    cut, tile = lowering.cut(op.descriptor), op.descriptor.type
    if cut is None:
        return lowering.copy(op)
    for block in range(0, max(1, tile.array_length), max(1, cut.piece.array_length)):
        for corner in cut.corners():
            _on_piece(op, lowering, _in_block(corner, block, tile), [], [])
    return []


def _in_block(corner: Shape, block: int, tile: xegpu.TensorDescType) -> Shape:
    """The blocks of an array lie side by side."""
    return (*corner[:-1], corner[-1] + block * tile.static_shape[-1])


def _on_piece(op: AccessT, lowering: Lowering, corner: Shape, data: list[Value], types: list[ir.Type]) -> AccessT:
    """Insert a copy of `op` for the piece at `corner` of its tile."""
    builder, descriptor = lowering.builder, lowering.value(op.descriptor)
    offsets: list[int | Value] = []
    for offset, more in zip(lowering.sizes(op.offsets), corner, strict=False):
        if isinstance(offset, int):
            offsets.append(ir.IntegerAttr(offset + more).value)
        else:
            offsets.append(builder.make(arith.AddIOp(lhs=offset, rhs=builder.constant(more))) if more else offset)
    if not offsets and any(corner):
        descriptor = builder.make(xegpu.UpdateNdOffsetOp(descriptor=descriptor, offsets=corner))
    new = lowering.like(op, [*data, descriptor], types)
    new.assign(offsets=offsets)
    return builder.insert(new)
