"""Random relayouts against NumPy. Sizes and offsets are hidden behind symbols at random."""

import random

import numpy as np
import pytest

from pyopt.index.affine import Dim, Symbol
from pyopt.index.relayout import Relayout

PADDING = -1


class Example:
    """Applies the same random steps to a relayout and, with NumPy's own functions, to an array."""

    def __init__(self, seed, kinds):
        self.rng = rng = random.Random(seed)
        self.symbols = []
        shape = [rng.choice([1, 2, 3, 4, 6]) for _ in range(rng.randint(0, 3))]
        self.source = self.array = np.arange(np.prod(shape, dtype=int)).reshape(shape)
        self.relayout = Relayout.of(self.hide(shape))
        for _ in range(rng.randint(1, 5)):
            if self.array.size < 150:
                getattr(self, rng.choice(kinds))()

    def hide(self, numbers):
        hidden = list(numbers)
        for place, number in enumerate(hidden):
            if self.rng.random() < 0.3:
                hidden[place] = Symbol(len(self.symbols))
                self.symbols.append(number)
        return hidden

    def split(self):
        groups = []
        for size in self.array.shape:
            factor = self.rng.choice([each for each in range(1, 7) if size % each == 0])
            groups.append(self.rng.choice([[size], [size // factor, factor], [] if size == 1 else [size]]))
        shape = [size for group in groups for size in group]
        self.relayout = self.relayout.split(map(len, groups), self.hide(shape))
        self.array = self.array.reshape(shape)

    def merge(self):
        groups, rest = [], list(self.array.shape)
        while rest or not groups:
            count = self.rng.choice([0, 1, 1, 2, 2, 3])
            groups.append(rest[:count])
            rest = rest[count:]
        self.relayout = self.relayout.merge(map(len, groups))
        self.array = self.array.reshape([np.prod(group, dtype=int) for group in groups])

    def permute(self):
        order = self.rng.sample(range(self.array.ndim), self.array.ndim)
        self.relayout, self.array = self.relayout.permute(order), self.array.transpose(order)

    def slice(self, strides=(1,)):
        boxes = [
            slice(self.rng.randint(0, n // 2), self.rng.randint(n // 2, n), self.rng.choice(strides))
            for n in self.array.shape
        ]
        self.array = self.array[(*boxes, ...)]
        offsets = self.hide(box.start for box in boxes)
        self.relayout = self.relayout.slice(offsets, self.hide(self.array.shape), [box.step for box in boxes])

    def strided_slice(self):
        self.slice((1, 2, 3))

    def pad(self):
        if self.array.ndim:
            widths = [(self.rng.choice([0, 0, 2]), self.rng.choice([0, 1])) for _ in self.array.shape]
            self.array = np.pad(self.array, widths, constant_values=PADDING)
            self.relayout = self.relayout.pad(self.hide(low for low, _ in widths), self.hide(self.array.shape))

    def pack(self):
        rank = self.array.ndim
        outer = self.rng.sample(range(rank), rank)
        tiles = {dim: self.rng.randint(1, 4) for dim in self.rng.sample(range(rank), min(rank, 2))}
        self.relayout = self.relayout.pack(outer, list(zip(tiles, self.hide(tiles.values()), strict=True)))
        counts = [-(-self.array.shape[dim] // tiles.get(dim, 1)) for dim in outer]
        packed = np.full([*counts, *tiles.values()], PADDING)
        for index in np.ndindex(self.array.shape):
            numbers = [index[dim] // tiles.get(dim, 1) for dim in outer]
            packed[(*numbers, *(index[dim] % tile for dim, tile in tiles.items()))] = self.array[index]
        self.array = packed

    def positions(self, located, shape):
        for index in np.ndindex(shape):
            found = tuple(expr.evaluate(index, self.symbols) for expr in located.position)
            if min([(b - a).evaluate(index, self.symbols) for a, b in located.conditions], default=1) > 0:
                assert min(found, default=0) >= 0
                yield index, found

    def blank(self, relayout):
        return np.full([size.evaluate((), self.symbols) for size in relayout.shape], PADDING)

    def gather(self, relayout, source):
        result = self.blank(relayout)
        for index, found in self.positions(relayout.source_index(list(map(Dim, range(result.ndim)))), result.shape):
            result[index] = source[found]
        return result

    def scatter(self, relayout, source):
        result = self.blank(relayout)
        for index, found in self.positions(relayout.result_index(list(map(Dim, range(source.ndim)))), source.shape):
            assert result[found] == PADDING
            result[found] = source[index]
        return result


LOSSLESS = ["split", "merge", "permute", "pad", "pack"]
WINDOWS = ["slice", "strided_slice", "pad"]


@pytest.mark.parametrize("kinds", [LOSSLESS + WINDOWS, WINDOWS, ["split", "merge", "permute"]])
def test_index_maps_agree_with_numpy(kinds):
    for seed in range(250):
        example = Example(seed, kinds)
        for relayout in (example.relayout, example.relayout.simplified()):
            assert np.array_equal(example.gather(relayout, example.source), example.array), seed
            assert np.array_equal(example.scatter(relayout, example.source), example.array), seed
            assert relayout.may_pad or PADDING not in example.array, seed


def test_the_inverse_puts_back_what_was_kept():
    for seed in range(200):
        example = Example(seed, [*LOSSLESS, "slice"])
        expected = np.where(np.isin(example.source, example.array), example.source, PADDING)
        inverse = example.relayout.inverse()
        assert np.array_equal(example.gather(inverse, example.array), expected), seed
        round_trip = example.relayout.then(inverse).simplified()
        assert np.array_equal(example.gather(round_trip, example.source), expected), seed


def test_a_lossless_round_trip_simplifies_away():
    for seed in range(200):
        relayout = Example(seed, ["permute", "pack"]).relayout
        assert relayout.then(relayout.inverse()).is_identity, seed


@pytest.mark.parametrize(("size", "cancels"), [(8, True), (7, False), (Symbol(0), False)])
def test_unpack_then_pack_cancels_only_without_padding(size, cancels):
    pack = Relayout.of([size, 3]).pack([0, 1], [(0, 4)])
    assert pack.inverse().then(pack).is_identity == cancels


def test_strides_limit_what_can_be_inverted():
    with pytest.raises(ValueError, match="no inverse"):
        Relayout.of([8]).slice([0], [4], [2]).inverse()
    assert not Relayout.of([8]).slice([0], [4], [Symbol(0)]).can_scatter
