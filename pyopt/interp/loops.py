"""Runs the steps of loops: as batches where that gives the same, and else in order."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from math import prod
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pyopt import ir
from pyopt.interp import attempts, dtypes, scalars, scratch
from pyopt.interp.array import Array, Data, Ints, Trap, Varying, of_active
from pyopt.interp.attempts import current, within
from pyopt.interp.batching import Plan, plan_of
from pyopt.interp.control import grid, merge_all
from pyopt.interp.frame import Frame
from pyopt.interp.memory import MemRef
from pyopt.interp.races import OrderWatch, Watch
from pyopt.interp.routine import share
from pyopt.interp.schedule import Box, Limits, Schedule
from pyopt.ir import Block

T = TypeVar("T")

FEWEST_SCALAR_STEPS = 64
"""Fewer steps of scalar code are quicker on Python numbers than as a batch."""
FEWEST_SUMMED_STEPS = 1024
"""Fewer, over all lanes, keep the order of their sums, since little could be saved."""


def limits_of(frame: Frame, body: Block, rank: int) -> Limits:
    return frame.machine.planned(body, Limits, lambda: Limits((op for outer in body.ops for op in outer.walk()), rank))


def count(frame: Frame, body: Block, lower: Data, upper: Data, step: Data, carried: list[object]) -> list[object]:
    """Run a body that takes a counter and the carried values, and yields the next of those."""
    if frame.any(step <= 0):
        raise Trap(f"the step must be positive, but it is {step.min()}")
    loop = _CountedLoop(frame, body, lower, upper, step)
    plan = loop.plan(carried)
    schedule = Schedule(frame, (loop.most,), plan and limits_of(frame, body, 1), sums=bool(plan and plan.members))
    for box, is_batch in schedule:
        if plan is not None and is_batch:
            carried = loop.at_once(schedule, box, carried, plan)
        else:
            carried = loop.in_order(range(box.starts[0], box.starts[0] + box.sizes[0]), carried)
    return carried


class _CountedLoop:
    """One run of a loop. Its bounds may differ from lane to lane; its steps are numbered from 0."""

    def __init__(self, frame: Frame, body: Block, lower: Data, upper: Data, step: Data) -> None:
        self.frame, self.body, self.type = frame, body, body.arguments[0].type
        self.lower: Any
        self.step: Any
        self.trips: Data | None = None
        if not (lower.ndim or upper.ndim or step.ndim):
            self.lower, self.step = int(lower), int(step)
            self.fewest = self.most = max(-((self.lower - int(upper)) // self.step), 0)
            return
        is_small = all(int(data.min()) > -(2**62) and int(data.max()) < 2**62 for data in (lower, upper, step))
        self.lower, upper, step = (data.astype(np.int64 if is_small else object) for data in (lower, upper, step))
        self.step = np.where(step > 0, step, 1)
        self.trips = np.asarray(-((self.lower - upper) // self.step))
        counted = self.trips if frame.active is None else of_active(self.trips, frame.active)
        self.fewest, self.most = max(int(counted.min()), 0), max(int(counted.max()), 0)

    def plan(self, carried: Sequence[object]) -> Plan | None:
        """None if a batch is not worth a try."""
        frame = self.frame
        if self.most < 2 or any(isinstance(value, Varying) for value in carried):
            return None
        is_short = self.most < FEWEST_SCALAR_STEPS and current.watch is None
        if is_short and (code := scalars.code_for(frame, self.body)) and code.is_complete:
            return None
        plan = frame.machine.planned(self.body, Plan, partial(plan_of, self.body))
        return None if plan and plan.members and self.most * prod(frame.batch) < FEWEST_SUMMED_STEPS else plan

    def _counter(self, numbers: Any) -> Array:
        if not isinstance(numbers, int) and not (
            isinstance(self.lower, np.ndarray) or abs(self.lower) + self.step * self.most < 2**63
        ):
            numbers = numbers.astype(object)
        return Array(dtypes.cast(self.lower + numbers * self.step, self.type), None, 0)

    def _running(self, numbers: Any) -> Data:
        return np.asarray(numbers < self.trips, bool)

    def in_order(self, numbers: range, carried: list[object]) -> list[object]:
        frame = self.frame
        if numbers.stop - numbers.start > 2 and (code := scalars.code_for(frame, self.body)):
            counters = range(self.lower + numbers.start * self.step, self.lower + numbers.stop * self.step, self.step)
            return code.count(frame, counters, carried)
        routine = frame.machine.routine(self.body)
        is_plain = self.type is ir.index and self.trips is None
        for number in numbers:
            counter = Array.index(self.lower + number * self.step) if is_plain else self._counter(number)
            if number < self.fewest:
                carried = routine.run(frame, [counter, *carried])
            else:
                running = self._running(number)
                for value in carried:
                    share(value)
                carried = merge_all(running, routine.run(frame.where(running), [counter, *carried]), carried)
        return carried

    def at_once(self, schedule: Schedule, box: Box, carried: list[Any], plan: Plan) -> list[object]:
        frame, memories = self.frame, self._hold(carried, plan)
        (numbers,) = box.counters(len(frame.batch))
        given, totals = [memories.get(position, value) for position, value in enumerate(carried)], {}
        with schedule.attempt(box) as lanes:
            if box.starts[0] + box.sizes[0] > self.fewest:
                lanes = lanes.where(self._running(numbers))
            own = {member: (*frame.sums.get(member, ()), len(lanes.batch)) for member in plan.members}
            lanes.sums = {**frame.sums, **own}
            with scratch.private(frame.all(plan.scratch), lanes, frame.batch):
                assert current.attempt is not None
                watch = OrderWatch(current.attempt, numbers - box.starts[0] + 1)
                with within(current.attempt, watch, current.lanes):
                    yielded = lanes.run(self.body, [self._counter(numbers), *given])
                watch.finish()
            totals = {position: _for_all_steps(yielded[position], len(frame.batch)) for position in plan.summed}
        return [memories[at].released() if at in memories else totals.get(at, old) for at, old in enumerate(carried)]

    def _hold(self, carried: list[Any], plan: Plan) -> dict[int, MemRef]:
        """The memory of each tensor that the steps update. Nothing else may change, since the attempt may fail."""
        frame, memories = self.frame, {}
        for position, (value, argument) in enumerate(zip(carried, self.body.arguments[1:], strict=True)):
            if position not in plan.held:
                share(value)
            elif isinstance(value, Array):
                if not value.is_writable(batch := frame.batch_without(frame.sums.get(argument, ()))):
                    frame.reserve(value.shape, ir.element_type(argument.type), batch)
                memories[position] = MemRef.holding(value, batch)
        return memories


def _for_all_steps(total: Array | MemRef, behind: int) -> Array | MemRef:
    """Without the axis of the steps, which have all added to it."""
    if isinstance(total, MemRef) or len(total.batch) <= behind:
        return total
    if total.batch[0] > 1:
        attempts.refuse()
    return total.move(lambda data: data[0, ...], total.rank)


class Names(NamedTuple):
    """What a message about a race calls the steps and the loop, and which way round it lists a step's counters."""

    step: str
    loop: str
    direction: int = 1

    def describe(self, ranges: Sequence[range], numbers: list[int]) -> str:
        points = (np.unravel_index(number - 1, list(map(len, ranges))) for number in numbers)
        names = [
            ", ".join([str(each[at]) for each, at in zip(ranges, point, strict=True)][:: self.direction])
            for point in points
        ]
        listed = " and ".join(f"({name})" for name in names)
        return f"the {self.step}{'s' * (len(names) != 1)} {listed} of the {self.loop}".replace("  ", " ")


def ranges_of(lower: Ints, upper: Ints, steps: Ints) -> list[range]:
    if any(step <= 0 for step in steps):
        raise Trap(f"the steps must be positive, but one is {min(steps)}")
    return list(map(range, lower, upper, steps))


def parallel(
    frame: Frame, ranges: Sequence[range], limits: Limits | None, run: Callable[[Frame, list[Array]], T], names: Names
) -> Iterator[tuple[T, Ints]]:
    """Call `run` with the counters of steps that must not race.

    It gives what each call returns, and the sizes of the axes that the call had in front of the frame's batch.
    """
    counts = tuple(max(0, -((each.start - each.stop) // each.step)) for each in ranges)
    frame.machine.expect_steps(prod(counts))
    watch = Watch(partial(names.describe, ranges)) if prod(counts) > 1 else None
    strides = [prod(counts[loop + 1 :]) for loop in range(len(counts))]

    def call(lanes: Frame, point: Sequence[Any]) -> T:
        counters = [
            Array(np.asarray(each.start + at * each.step), None, 0) for each, at in zip(ranges, point, strict=True)
        ]
        if watch is not None:
            watch.enter(1 + sum(at * stride for at, stride in zip(point, strides, strict=True)))
        with within(current.attempt, watch or current.watch, current.lanes):
            return run(lanes, counters)

    schedule = Schedule(frame, counts, limits)
    for box, is_batch in schedule:
        if is_batch:
            outcomes = []
            with schedule.attempt(box) as lanes:
                outcomes.append((call(lanes, box.counters(len(frame.batch))), box.sizes))
            yield from outcomes
        else:
            ends = tuple(map(sum, zip(*box, strict=True)))
            for point in grid(frame, box.starts, ends, (1,) * len(ends)):
                yield call(frame, point), ()


def terms(frame: Frame, body: Block, ranges: Sequence[range], name: str) -> Iterator[list[Any]]:
    """Run a parallel loop whose body takes only the counters, and give what each step yields."""
    limits = limits_of(frame, body, len(ranges))
    for values, sizes in parallel(frame, ranges, limits, lambda lanes, at: lanes.run(body, at), Names("step", name)):
        if not (sizes and values):
            yield values
            continue
        behind = len(frame.batch)
        values = [value.spread(sizes + ((1,) * behind + value.batch)[len(value.batch) :]) for value in values]
        for point in product(*map(range, sizes)):
            yield [value.move(lambda data, at=(*point, ...): data[at], value.rank) for value in values]
