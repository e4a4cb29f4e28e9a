"""Branches for lanes that may go different ways, and the points of a nest of loops."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from pyopt.interp.array import Array, Data, Ints, Trap, merge
from pyopt.interp.frame import Frame
from pyopt.ir import Block


def merge_all(chosen: Data, first: Sequence[object], second: Sequence[object]) -> list[object]:
    return [merge(chosen, one, other) for one, other in zip(first, second, strict=True)]


def branch(frame: Frame, cases: Sequence[tuple[Data, Block]], default: Block | None) -> list[object]:
    """Each lane runs the block whose flag it has, which is at most one, or else the default."""
    unclaimed = np.asarray(True)
    for flags, _ in cases:
        unclaimed = unclaimed & ~flags
    results: list[object] | None = None
    for flags, block in [*cases, (unclaimed, default)]:
        if block is not None and frame.any(flags):
            own = (frame.where(flags) if flags.ndim else frame).run(block)
            results = own if results is None else merge_all(flags, own, results)
    return results or []


def grid(frame: Frame, lower: Ints, upper: Ints, steps: Ints) -> Iterator[Ints]:
    """The points of a nest of loops, the last loop fastest."""
    if any(step <= 0 for step in steps):
        raise Trap(f"the steps must be positive, but one is {min(steps)}")
    counts = [max(0, -((low - high) // step)) for low, high, step in zip(lower, upper, steps, strict=True)]
    if 0 in counts:
        return iter(())
    frame.machine.expect_steps(int(np.prod(counts, dtype=object)))
    return reduce(_nested, map(range, lower, upper, steps), iter([()]))


def _nested(outer: Iterator[Ints], inner: range) -> Iterator[Ints]:
    """Unlike `itertools.product`, this holds no range in memory."""
    return ((*point, at) for point in outer for at in inner)


def coordinates(starts: Sequence[int], sizes: Ints) -> list[Array]:
    """For each axis of a batch, the index of every lane along it."""
    ranges = [np.arange(start, start + size, dtype=np.int64) for start, size in zip(starts, sizes, strict=True)]
    return [Array(data, None, 0) for data in np.ix_(*ranges)]
