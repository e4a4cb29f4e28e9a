"""Finds two steps of a parallel loop that write one element."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from pyopt.interp.array import Data, Ints, Trap


class Steps:
    """The progress of one run of a parallel loop."""

    def __init__(self, lower: Ints, upper: Ints, steps: Ints) -> None:
        self.bounds = lower, upper, steps
        self.current = 0
        """Counted from 1, the last counter fastest."""

    def name(self, number: int) -> str:
        ranges = list(map(range, *self.bounds))
        places = np.unravel_index(number - 1, list(map(len, ranges)))
        return f"({', '.join(str(counters[at]) for counters, at in zip(ranges, places, strict=True))})"


class Writers:
    """Which step wrote each element of an array."""

    def __init__(self, shape: Ints, steps: Steps, what: str = "") -> None:
        self.shape, self.steps, self.what = shape, steps, what

    @cached_property
    def _numbers(self) -> Data:
        return np.zeros(self.shape, np.uint32)

    def claim(self, where: Any) -> None:
        """The current step writes at this NumPy index."""
        current, earlier = self.steps.current, self._numbers[where]
        if earlier.any() and (taken := (earlier != 0) & (earlier != current)).any():
            first = tuple(np.argwhere(taken)[0])
            at = [int(np.broadcast_to(axis, self.shape)[where][first]) for axis in np.indices(self.shape, sparse=True)]
            both = f"{self.steps.name(earlier[first])} and {self.steps.name(current)}"
            raise Trap(f"a race: the steps {both} of the scf.forall both write the element {at}{self.what}")
        self._numbers[where] = current
