"""An attempt to run several steps of a loop as one batch, and the ways in which a rule can call it off.

Each loop puts its axes in front of the batch, so values from outside it broadcast as they are. An axis is therefore
named by its distance from the end: 1 is the last.
"""

from __future__ import annotations

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from pyopt.interp.array import Array, Data, Ints
    from pyopt.interp.buffers import Buffer
    from pyopt.interp.places import Place
    from pyopt.interp.races import LaneWatch, Watch

MOST_ELEMENTS = 1 << 22
"""No value grows beyond this because of a batch."""

clock = itertools.count(1)
"""Orders buffers, attempts and watches. A buffer that is born inside a loop belongs to one of its steps."""


class _Current(threading.local):
    """The innermost of each, around the op that is running. A subgroup has a thread, and so has its own."""

    attempt: Attempt | None = None
    watch: Watch | None = None
    lanes: LaneWatch | None = None
    summed: Ints = ()
    """The axes whose steps the running op takes as one, since it adds for all of them."""


current = _Current()


@contextmanager
def within(attempt: Attempt | None, watch: Watch | None, lanes: LaneWatch | None) -> Iterator[None]:
    before = current.attempt, current.watch, current.lanes
    current.attempt, current.watch, current.lanes = attempt, watch, lanes
    try:
        yield
    finally:
        current.attempt, current.watch, current.lanes = before


@contextmanager
def alone(*, is_pure: bool) -> Iterator[None]:
    """While one lane runs by itself, so that the axes of the batch mean nothing. A subgroup's lanes take turns."""
    lanes = current.lanes
    was_paused = lanes is None or lanes.is_paused
    with within(None, None if is_pure else current.watch, lanes):
        try:
            if lanes is not None:
                lanes.is_paused = True
            yield
        finally:
            if lanes is not None:
                lanes.is_paused = was_paused


@contextmanager
def summing(axes: Ints) -> Iterator[None]:
    before, current.summed = current.summed, axes
    try:
        yield
    finally:
        current.summed = before


class Retry(Exception):
    """Undo an attempt, and take only `length` steps of its loop number `loop`; with no loop, one step at a time."""

    def __init__(self, attempt: Attempt, loop: int | None = None, length: int = 1, *, is_lasting: bool = True) -> None:
        self.attempt, self.loop, self.length = attempt, loop, length
        self.is_lasting = is_lasting
        """Whether later batches would fail in the same way."""


class Attempt:
    """`sizes` steps of a nest of loops, in front of `behind` other axes. It keeps what their writes replace."""

    def __init__(self, sizes: Ints, behind: int) -> None:
        self.sizes, self.behind = sizes, behind
        self.parent = current.attempt
        self.born = next(clock)
        self._saved: dict[tuple[Buffer, object], tuple[Place, Array]] = {}
        self._room: dict[Buffer, int] = {}

    def save(self, buffer: Buffer, place: Place, old: Array | None = None) -> None:
        """Call before writing there. Once the parts are as large as the buffer, one copy of it ends the matter."""
        room = self._room.get(buffer, buffer.data.size)
        if buffer.born > self.born or room < 0 or (buffer, place.key) in self._saved:
            return
        if old is None and place.size > room:
            place = buffer.everywhere
        self._saved.setdefault((buffer, place.key), (place, old or buffer.get(place)))
        self._room[buffer] = -1 if place is buffer.everywhere else max(room - place.size, 0)

    def undo(self) -> None:
        for (buffer, _), (place, old) in reversed(self._saved.items()):
            buffer.put(place, old)

    def keep(self) -> None:
        """The attempt around this one may still be undone."""
        if (parent := self.parent) is None:
            return
        for (buffer, _), (place, old) in self._saved.items():
            parent.save(buffer, place, old)
        for buffer in self._room:
            if parent._room.get(buffer) == 0:
                parent.save(buffer, buffer.everywhere)


def refuse() -> None:
    """For what cannot be done for several steps at once, or cannot be undone."""
    if current.attempt is not None:
        raise Retry(current.attempt)


def _loops_along(batch: Ints) -> Iterator[tuple[Attempt, int, int]]:
    """The attempts, innermost first, with each of their loops along which a batch extends, and its axis."""
    attempt = current.attempt
    while attempt is not None:
        for loop, size in enumerate(attempt.sizes):
            axis = len(attempt.sizes) - loop + attempt.behind
            if axis <= len(batch) and batch[-axis] == size > 1:
                yield attempt, loop, axis
        attempt = attempt.parent


def cut_where_it_changes(data: Data) -> None:
    """For a number that must be the same in a whole batch, such as the size of a tile, which the last one lacks."""
    for attempt, loop, axis in _loops_along(data.shape):
        rows = np.moveaxis(data, -axis, 0).reshape(attempt.sizes[loop], -1)
        if (changes := (rows != rows[0]).any(1)).any():
            raise Retry(attempt, loop, int(changes.argmax()), is_lasting=False)


def check_size(batch: Ints, shape: Ints) -> None:
    """Call before making a value of that shape for each lane."""
    if (excess := -(-prod(batch + shape) // MOST_ELEMENTS)) > 1:
        for attempt, loop, _ in _loops_along(batch):
            raise Retry(attempt, loop, max(attempt.sizes[loop] // excess, 1))
