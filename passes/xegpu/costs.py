"""What a choice of layouts costs, counted in shuffles for each lane."""

from __future__ import annotations

from math import prod

from pyopt.passes.xegpu.lanes import WHOLE, Axis, Spread

GATHER = 4
"""Gathering or scattering one element is taken to cost as much as this many shuffles. It has not been measured."""


def shuffles_between(source: Spread, target: Spread) -> int:
    """About how many it takes to convert a vector."""
    pairs = list(zip(source.axes, target.axes, strict=True))
    if all(before in (WHOLE, after) for before, after in pairs):
        return 0
    # A lane offers one element in each shuffle, so lanes that want different elements of it take turns.
    turns = prod(after.lanes if before == WHOLE else before.run for before, after in pairs if WHOLE != after != before)
    return prod(target.fragment_shape) * turns


def shuffles_to_reduce(source: Spread, dims: set[int]) -> int:
    kept = source.select(dim for dim in range(len(source.shape)) if dim not in dims)
    return prod(kept.fragment_shape) * sum(source.axes[dim].lanes.bit_length() - 1 for dim in dims)


def cost_of_block(spread: Spread, lanes: int, *, is_store: bool) -> int:
    """What a block op takes beyond its own instructions, if its tile is to lie like this."""
    *leading, last = spread.axes
    is_transposed = not is_store and spread.axes == (Axis(lanes), WHOLE)
    # Rows that are narrower than the subgroup are dealt out several at a time.
    is_in_rows = last.lanes == lanes or (last.lanes == spread.shape[-1] and last.stride == 1)
    if is_transposed or (is_in_rows and prod(axis.lanes for axis in (*leading, last)) == lanes):
        return 0
    gathers = GATHER * prod(spread.fragment_shape)
    if spread.shape[-1] % lanes:
        return gathers
    columns = Spread(spread.shape, (*(WHOLE for _ in leading), Axis(lanes)))
    return min(gathers, shuffles_between(spread, columns) if is_store else shuffles_between(columns, spread))


def repeated_gathers(spread: Spread, lanes: int) -> int:
    """The cost of the elements that a lane gathers beyond its equal share."""
    return GATHER * (prod(spread.fragment_shape) - -(-prod(spread.shape) // lanes))
