"""The layout algebra, judged by listing what every lane holds."""

from itertools import product
from math import prod

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyopt.diagnostics import Decline
from pyopt.dialects.xegpu import LayoutAttr, SliceAttr
from pyopt.passes.xegpu import lanes


@st.composite
def layouts(draw, count=None, rank=None):
    count = count or draw(st.sampled_from([8, 16, 32]))
    rank = rank or draw(st.integers(1, 3))
    total = rank + draw(st.integers(0, 2))
    counts = [1] * total
    while prod(counts) < count:
        counts[draw(st.integers(0, total - 1))] *= 2
    runs = tuple(draw(st.sampled_from([1, 1, 2, 3])) for _ in counts)
    order = draw(st.none() | st.permutations(range(total)).map(tuple))
    layout = LayoutAttr(lane_layout=tuple(counts), lane_data=runs, order=order)
    while layout.rank > rank:
        layout = SliceAttr(layout, (draw(st.integers(0, layout.rank - 1)),))
    return layout


@st.composite
def tiles(draw):
    layout = draw(layouts())
    return layout, tuple(axis.lanes * axis.run * draw(st.integers(0, 2)) or 1 for axis in lanes.axes_of(layout))


def holdings(layout, shape):
    return [lanes.held_indices(layout, shape, lane) for lane in range(lanes.lane_count(layout))]


@given(tiles())
def test_fragments_cover_the_tile_and_only_replication_repeats(tile):
    layout, shape = tile
    spread = lanes.spread_of(layout, shape)
    copies = lanes.lane_count(layout) // prod(axis.lanes for axis in spread.axes)
    owners = lanes.owners(layout, shape)
    assert list(owners) == list(product(*map(range, shape)))
    assert all(len(held_by) == len(set(held_by)) == copies for held_by in owners.values())
    assert all(tuple(map(len, held)) == spread.fragment_shape for held in holdings(layout, shape))
    assert copies == 1 or isinstance(layout, SliceAttr) or 1 in shape


@given(tiles())
def test_an_element_is_where_its_axis_says(tile):
    layout, shape = tile
    for lane, held in enumerate(holdings(layout, shape)):
        for axis, indices in zip(lanes.spread_of(layout, shape).axes, held, strict=True):
            assert list(map(axis.position, indices)) == list(range(len(indices)))
            assert set(map(axis.owner, indices)) == {axis.coordinate(lane)}


@given(st.integers(1, 2).flatmap(lambda rank: st.tuples(layouts(8, rank), layouts(8, rank))), st.data())
def test_equivalent_means_the_same_holdings(pair, data):
    shape = tuple(data.draw(st.sampled_from([1, 48])) for _ in range(pair[0].rank))
    assert lanes.equivalent(*pair, shape) == (holdings(pair[0], shape) == holdings(pair[1], shape))


@given(tiles(), st.data())
def test_derived_layouts_leave_elements_in_their_lanes(tile, data):
    layout, shape = tile
    held, dims = holdings(layout, shape), range(len(shape))

    order = data.draw(st.permutations(dims))
    assert holdings(lanes.permuted(layout, order), [shape[d] for d in order]) == [[h[d] for d in order] for h in held]

    gone = data.draw(st.sampled_from(dims))
    part, rest = lanes.sliced(layout, [gone]), shape[:gone] + shape[gone + 1 :]
    assert holdings(part, rest) == [h[:gone] + h[gone + 1 :] for h in held]
    assert lanes.widened(part, [gone]) is layout

    new = data.draw(st.integers(0, len(shape)))
    wider = lanes.with_ones(layout, [new])
    assert holdings(wider, (*shape[:new], 2, *shape[new:])) == [[*h[:new], [0, 1], *h[new:]] for h in held]

    if plain := lanes.unsliced(layout):
        assert holdings(plain, shape) == held


def test_known_owners():
    grid = LayoutAttr(lane_layout=(2, 8))
    assert lanes.owners(grid, (2, 8))[1, 3] == [11]
    assert lanes.owners(grid.replaced(order=(0, 1)), (2, 8))[1, 5] == [11]
    assert lanes.held_indices(LayoutAttr(lane_layout=(16,)), [32], 3) == [[3, 19]]
    assert lanes.held_indices(LayoutAttr(lane_layout=(16,), lane_data=(2,)), [32], 3) == [[6, 7]]
    columns = LayoutAttr(lane_layout=(1, 16))
    assert lanes.spread_of(columns, (2, 8, 16)).fragment_shape == (2, 8, 1)
    assert lanes.owners(SliceAttr(columns, (1,)), [16])[5,] == list(range(16))
    with pytest.raises(Decline, match="not divisible"):
        lanes.owners(columns, (8, 8))
