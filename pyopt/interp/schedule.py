"""Cuts the steps of a loop into batches, and into single steps where a batch fails."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import prod
from typing import NamedTuple

import numpy as np

from pyopt import ir
from pyopt.diagnostics import Error
from pyopt.interp.array import Data, Ints, Trap
from pyopt.interp.attempts import Attempt, Retry, current, within
from pyopt.interp.frame import Frame
from pyopt.interp.machine import OutOfSteps
from pyopt.ir import Operation

MOST_LANE_ELEMENTS = 1 << 19
"""Of the largest vector or scalar in a body, over all lanes. Larger batches only leave the processor's cache."""
LANES_IN_A_STEP = 256
"""How many lanes of one op count as a step, for `--max-steps`."""
_MOST_FAILURES = 48
_MOST_AXES = 16


class Box(NamedTuple):
    """Some of the points of a nest of loops."""

    starts: Ints
    sizes: Ints

    def along(self, loop: int, start: int, size: int) -> Box:
        """The same box, but for one loop."""
        starts, sizes = list(self.starts), list(self.sizes)
        starts[loop], sizes[loop] = start, size
        return Box(tuple(starts), tuple(sizes))

    def counters(self, behind: int = 0) -> list[Data]:
        """For each loop, the index of every lane along it, in front of `behind` other axes."""
        axes = np.indices(self.sizes + (1,) * behind, np.int64, sparse=True)
        return [axis + start for axis, start in zip(axes, self.starts, strict=False)]


class Limits:
    """What is known about batching one loop. It is kept between runs."""

    def __init__(self, ops: Iterable[Operation], rank: int) -> None:
        types = [result.type for op in ops for result in op.results]
        sizes = [
            type.element_count or 1 for type in types if isinstance(type, ir.VectorType) and type.element is not ir.i1
        ]
        # Straight-line code may keep many values alive.
        self.lanes = MOST_LANE_ELEMENTS // max(*sizes, (sum(sizes) + len(types)) // 64, 1)
        self.steps = [MOST_LANE_ELEMENTS] * rank
        """The most steps of each loop that are worth a try."""


class Schedule:
    """Gives boxes, each with whether to `attempt` it or to run its steps in order. Those that fail come again, cut."""

    def __init__(self, frame: Frame, counts: Ints, limits: Limits | None, *, sums: bool = False) -> None:
        """Steps that are `sums` add no lanes to the largest values."""
        self.frame, self.limits, self._sums = frame, limits, sums
        self._pending = [Box((0,) * len(counts), counts)] if all(counts) else []
        may_batch = frame.machine.settings.shortcuts and len(frame.batch) + len(counts) <= _MOST_AXES
        self._failures = 0 if may_batch else _MOST_FAILURES

    def __iter__(self) -> Iterator[tuple[Box, bool]]:
        while self._pending:
            box = self._pending.pop()
            fitted = self._fitted(box.sizes)
            if prod(fitted) == 1 or fitted == box.sizes:
                yield box, prod(fitted) > 1
            else:
                loop = next(loop for loop, size in enumerate(fitted) if size < box.sizes[loop])
                pieces = -(-box.sizes[loop] // fitted[loop])
                self._cut(box, loop, -(-box.sizes[loop] // pieces))

    def _fitted(self, sizes: Ints) -> Ints:
        machine = self.frame.machine
        # A loop that must pass the limit on steps should do so at the step where it would.
        if self.limits is None or self._failures >= _MOST_FAILURES or prod(sizes) > machine.settings.max_steps:
            return (1,) * len(sizes)
        lanes = prod(self.frame.batch_without(axis for axes in self.frame.sums.values() for axis in axes))
        room, fitted = sizes[0] if self._sums else self.limits.lanes // lanes, []
        for size, most in zip(sizes[::-1], self.limits.steps[::-1], strict=True):
            fitted.append(max(min(size, most, room), 1))
            room //= fitted[-1]
        return tuple(fitted[::-1])

    def _cut(self, box: Box, loop: int, length: int) -> None:
        start, size = box.starts[loop], box.sizes[loop]
        self._pending += [box.along(loop, start + length, size - length), box.along(loop, start, length)]

    @contextmanager
    def attempt(self, box: Box) -> Iterator[Frame]:
        """A frame with a lane for each step. If they fail, what they wrote is undone and nothing is raised."""
        attempt = Attempt(box.sizes, len(self.frame.batch))
        lanes = self.frame.inside(box.sizes)
        lanes.cost = 1 + prod(lanes.batch) // LANES_IN_A_STEP
        try:
            with within(attempt, current.watch, current.lanes):
                yield lanes
        except Retry as retry:
            attempt.undo()
            if retry.attempt is not attempt:
                raise
            self._learn(box, retry)
        except (Error, Trap, MemoryError) as fault:
            attempt.undo()
            if attempt.parent is not None or isinstance(fault.__cause__ or fault, OutOfSteps):
                raise
            # Only a step that runs alone, after all before it, shows whether the program stops, and where.
            self._failures += 1
            loop = next(loop for loop, size in enumerate(box.sizes) if size > 1)
            self._cut(box, loop, -(-box.sizes[loop] // 4))
        else:
            attempt.keep()

    def _learn(self, box: Box, retry: Retry) -> None:
        assert self.limits is not None
        if retry.loop is not None and not retry.is_lasting:
            self._failures += 1
            self._cut(box, retry.loop, retry.length)
            return
        for loop in range(len(box.sizes)) if retry.loop is None else [retry.loop]:
            self.limits.steps[loop] = retry.length
        self._pending.append(box)
