"""Finds an element that one step of a loop, or one thread, writes while another reads or writes it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pyopt.interp.array import Array, Data, Ints, Trap
from pyopt.interp.attempts import Attempt, Retry, clock, current
from pyopt.interp.places import Place

if TYPE_CHECKING:
    from pyopt.interp.buffers import Buffer

MOST_WAITING_BYTES = 1 << 25
_SEVERAL = -2
"""The mark of an element that several steps have read. Otherwise it is 0, or twice a step, plus 1 if that wrote it."""


class _Access(NamedTuple):
    buffer: Buffer
    place: Place
    is_write: bool
    steps: Data
    summed: Ints


class _Log:
    """What has been done to one buffer. Accesses wait while it is plain that none clash, often to the end."""

    def __init__(self) -> None:
        self.waiting: list[_Access] = []
        self.marks: Data | None = None
        self.is_written = self.is_incomplete = False


class Watch:
    """Over one run of a parallel loop. `describe` names one or two steps, given their numbers, which count from 1."""

    def __init__(self, describe: Callable[[list[int]], str]) -> None:
        self.describe = describe
        self.parent = current.watch
        self.born = next(clock)
        self.steps: Data = np.asarray(1)
        self.forget()

    def forget(self) -> None:
        """All that has happened so far comes before all that follows, as at a barrier."""
        self._logs: dict[Buffer, _Log] = {}
        self._seen: dict[tuple[Buffer, object, Ints], bool] = {}
        self._weight = 0

    def enter(self, steps: Data | int) -> None:
        """The step that runs from now on, or that of each lane."""
        self.steps, self._seen = np.asarray(steps), {}

    def see(self, buffer: Buffer, place: Place, summed: Ints, *, is_write: bool) -> None:
        """Call before each access. It is one for all the steps along the axes in `summed`."""
        if buffer.born > self.born or not place.size:
            return
        if (seen := self._seen.get(key := (buffer, place.key, summed))) or seen == is_write:
            return
        access = _Access(buffer, place, is_write, self.steps, summed)
        self._note(access)
        self._pass_on(access)
        self._seen[key] = is_write
        self._weight += place.weight
        if self._weight > MOST_WAITING_BYTES:
            self._lighten()
            self._seen, self._weight = {}, 0

    def _pass_on(self, access: _Access) -> None:
        if self.parent is not None:
            self.parent.see(access.buffer, access.place, access.summed, is_write=access.is_write)

    def _lighten(self) -> None:
        for log in self._logs.values():
            self._settle(log)

    def _note(self, access: _Access) -> None:
        log = self._logs.get(access.buffer) or self._logs.setdefault(access.buffer, _Log())
        if not (access.is_write or log.is_written) or (log.marks is None and _is_own(access, log.waiting)):
            log.waiting.append(access)
        else:
            self._settle(log)
            self._mark(log, access)
        log.is_written |= access.is_write

    def _settle(self, log: _Log) -> None:
        for access in log.waiting:
            self._mark(log, access)
        log.waiting = []

    def _mark(self, log: _Log, access: _Access) -> None:
        buffer, place, is_write, steps, _ = access
        if place.active is None and not _covers(place, steps):
            if is_write:
                raise self._race(buffer, place.bounds()[0], [1, _SEVERAL + 1])
            own = np.asarray(_SEVERAL, np.int32)
        else:
            own = (2 * steps + is_write).astype(np.int32).reshape(steps.shape + (1,) * (place.rank + len(place.shape)))
        if log.marks is None:
            log.marks = np.zeros(len(buffer.data), np.int32)
        counts = True if place.active is None else place.active.reshape(place.active.shape + (1,) * len(place.shape))
        old, new = place.get(log.marks, copy=True), own
        if old.any():
            is_foreign = (old != 0) & (old | 1 != own | 1) & counts
            self._check(access, is_foreign if is_write else is_foreign & (old & 1 == 1), old, own)
            new = np.where(is_foreign, np.int32(_SEVERAL), old | own)
        place.put(log.marks, new)
        if own.ndim and not (place.has_no_repeats and _covers(place, steps)):
            found = place.get(log.marks, copy=True)
            if (is_shared := np.asarray((found != new) & counts)).any():
                if is_write:
                    place.put(log.marks, old)
                    self._check(access, is_shared, found, own)
                place.only(is_shared).put(log.marks, np.asarray(_SEVERAL, np.int32))

    def _check(self, access: _Access, clashes: Data, others: Data, own: Data) -> None:
        if clashes.any():
            addresses = access.place.only(clashes).starts
            address, *marks = (
                int(np.broadcast_to(data, clashes.shape)[clashes][0]) for data in (addresses, others, own)
            )
            raise self._race(access.buffer, address, marks)

    def _race(self, buffer: Buffer, address: int, marks: list[int]) -> Exception:
        element = buffer.name_element(address)
        known = sorted(mark for mark in marks if mark > 1)
        steps = self.describe([mark // 2 for mark in known])
        if len(known) < 2:
            does = "reads" if known and not known[0] & 1 else "writes"
            return Trap(f"a race: {steps} {does} {element}, which others {'write' if does == 'reads' else 'use'}")
        if all(mark & 1 for mark in known):
            return Trap(f"a race: {steps} both write {element}")
        return Trap(
            f"a race: of {steps}, the {'first' if known[0] & 1 else 'second'} writes {element}, and the other reads it"
        )


def _covers(place: Place, steps: Data) -> bool:
    """Whether the place may differ along every axis along which the steps do."""
    batch = place.batch
    return all(size == 1 or (axis <= len(batch) and batch[-axis] > 1) for axis, size in enumerate(steps.shape[::-1], 1))


def _is_own(access: _Access, earlier: list[_Access]) -> bool:
    """Whether each step keeps to one window, which is no other's."""
    place, steps = access.place, access.steps
    is_same = all(other.steps is steps and other.place.key == place.key for other in earlier)
    return is_same and (not steps.ndim or (place.has_no_repeats and _covers(place, steps)))


class OrderWatch(Watch):
    """Over a batch of steps that must seem to run in order. What would be a race only calls off the attempt.

    Until that happens a step may use a stale value as an index, so the watches around it hear only at the end.
    """

    def __init__(self, attempt: Attempt, steps: Data) -> None:
        super().__init__(str)
        self.attempt, self.steps = attempt, steps
        self._held: list[_Access] = []
        self._all_steps = np.asarray(steps.size + 1)

    def finish(self) -> None:
        for access in self._held:
            super()._pass_on(access)
        self._held = []

    def _pass_on(self, access: _Access) -> None:
        if self.parent is not None:
            self._held.append(access)

    def _note(self, access: _Access) -> None:
        if access.is_write and (log := self._logs.get(access.buffer)) and log.is_incomplete:
            raise Retry(self.attempt)
        is_for_all = self.attempt.behind + 1 in access.summed
        super()._note(access._replace(steps=self._all_steps) if is_for_all else access)

    def _lighten(self) -> None:
        self.finish()
        for log in self._logs.values():
            if not log.is_written:
                log.waiting, log.is_incomplete = [], True

    def _race(self, buffer: Buffer, address: int, marks: list[int]) -> Exception:
        return Retry(self.attempt)


class LaneWatch(Watch):
    """Over the lanes of a subgroup, which are the last axis. Lanes that store one value to one place do not race."""

    is_paused = False

    def _note(self, access: _Access) -> None:
        if not (self.is_paused or (access.is_write and self._is_repeated(access.place))):
            super()._note(access)

    def _is_repeated(self, place: Place) -> bool:
        if place.has_no_repeats and _covers(place, self.steps):
            return False
        lanes = np.zeros(self.steps.shape + (1,) * place.rank, bool)
        starts, counts, _ = np.broadcast_arrays(place.starts, True if place.active is None else place.active, lanes)
        return len(np.unique(starts[counts])) < int(np.count_nonzero(counts))

    def check_agreement(self, buffer: Buffer, place: Place, written: Array) -> None:
        """Call after a write: every lane must find what it wrote."""
        if self.is_paused or buffer.born > self.born or not self._is_repeated(place):
            return
        found = place.get(buffer.data)
        lost = (found != written.data) & ((found == found) | (written.data == written.data)) & ~written.mask
        lost = lost.any(tuple(range(1 - buffer.data.ndim, 0)))
        if place.active is not None:
            lost = lost & place.active.reshape(place.active.shape + (1,) * len(place.shape))
        if lost.any():
            address = int(np.broadcast_to(place.only(lost).starts, lost.shape)[lost][0])
            raise Trap(f"a race: lanes of one subgroup write different values to {buffer.name_element(address)}")
