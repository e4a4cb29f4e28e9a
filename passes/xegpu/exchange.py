"""Gets elements to the lanes that are to hold them.

With at most 32 lanes, it works out for every lane where each wanted element lies, and emits the cheapest ops
that serve all lanes: a fixed extract, an extract at an index that depends on the lane, or shuffles.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from pyopt import ir
from pyopt.ir import Value
from pyopt.passes.xegpu.emit import LaneBuilder, Table, check_unrolled
from pyopt.passes.xegpu.lanes import Spread

Origin = Callable[[list[int]], Sequence[int]]
"""For the index of an element of a result, its index in the source."""


class Fragment(NamedTuple):
    """One lane's share of a vector."""

    value: Value
    spread: Spread


class _Place(NamedTuple):
    lane: int
    position: int
    """In the lane's fragment, row-major."""


def shifted(offsets: Sequence[int]) -> Origin:
    return lambda index: [at + offset for at, offset in zip(index, offsets, strict=True)]


def move(builder: LaneBuilder, source: Fragment, target: Spread, origin: Origin, rest: Value | None = None) -> Value:
    """The fragment, under `target`, of the vector whose element i is element `origin(i)` of `source`.

    Where the source has no such element, it is that of the fragment `rest`, or else arbitrary.
    """
    shape = target.fragment_shape
    check_unrolled(prod(shape))
    reader = _Reader(builder, source)
    others = builder.scalars(rest) if rest is not None else []
    scalars = []
    for flat, position in enumerate(product(*map(range, shape))):
        places = {}
        for lane in range(builder.lanes):
            index = origin([axis.element(lane, at) for axis, at in zip(target.axes, position, strict=True)])
            if (place := _locate(source.spread, index, lane)) is not None:
                places[lane] = place
        scalars.append(reader.read(places, others[flat] if others and len(places) < builder.lanes else None))
    return builder.from_scalars(scalars, shape)


def _locate(spread: Spread, index: Sequence[int], lane: int) -> _Place | None:
    """Where an element lies: in `lane` itself if it holds it, else in the lane most like it that does."""
    holder, position = lane, 0
    for axis, size, at in zip(spread.axes, spread.shape, index, strict=True):
        if not 0 <= at < size:
            return None
        holder += (axis.owner(at) - axis.coordinate(lane)) * axis.stride
        position = position * (size // axis.lanes) + axis.position(at)
    return _Place(holder, position)


class _Reader:
    def __init__(self, builder: LaneBuilder, source: Fragment) -> None:
        self.builder = builder
        self.flat = builder.flatten(source.value)
        self._extracted: dict[Table, Value] = {}
        self._received: dict[tuple[Value, Table], Value] = {}

    def read(self, places: dict[int, _Place], otherwise: Value | None) -> Value:
        """In each lane that has a place, the element at that place; in the others, `otherwise`."""
        result = otherwise
        for served in _rounds(places):
            offered = self._extract({place.lane: place.position for place in served.values()})
            if any(place.lane != lane for lane, place in served.items()):
                offered = self._receive(offered, {lane: place.lane for lane, place in places.items()})
            if result is not None:
                takes = tuple(int(lane in served) for lane in range(self.builder.lanes))
                offered = self.builder.select(self.builder.per_lane(takes, ir.i1), offered, result)
            result = offered
        return result or self._extract({0: 0})

    def _complete(self, partial: dict[int, int]) -> Table:
        filler = next(iter(partial.values()))
        return tuple(partial.get(lane, filler) for lane in range(self.builder.lanes))

    def _extract(self, positions: dict[int, int]) -> Value:
        table = self._complete(positions)
        if table not in self._extracted:
            self._extracted[table] = self.builder.extract(self.flat, [self.builder.size(table)])
        return self._extracted[table]

    def _receive(self, offered: Value, senders: dict[int, int]) -> Value:
        key = offered, self._complete(senders)
        if key not in self._received:
            self._received[key] = self.builder.shuffle("idx", offered, self.builder.per_lane(key[1], ir.i32))
        return self._received[key]


def _rounds(places: dict[int, _Place]) -> list[dict[int, _Place]]:
    """Groups of requests that one shuffle can serve: in a shuffle, each lane offers just one element."""
    if len(set(places.values())) == len({place.lane for place in places.values()}):
        return [places] if places else []
    by_position: dict[int, dict[int, _Place]] = {}
    for lane, place in places.items():
        by_position.setdefault(place.position, {})[lane] = place
    return list(by_position.values())
