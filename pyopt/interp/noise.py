"""Deliberate rounding errors. Running a program with them shows how far each result may honestly move."""

from __future__ import annotations

from math import sqrt
from typing import Any

import numpy as np

from pyopt import ir
from pyopt.interp.array import Data
from pyopt.interp.dtypes import epsilon


class Noise:
    """Runs `2n` and `2n + 1` err in opposite directions, so a value at a threshold is seen on both sides of it."""

    def __init__(self, run: int) -> None:
        self._random = np.random.default_rng(run // 2)
        self._sign = -1.0 if run % 2 else 1.0

    def _unit(self, shape: tuple[int, ...]) -> Data:
        """Between 1/2 and 1 in size, with either sign."""
        draw = self._random.random(shape) - 0.5
        return np.asarray(self._sign * (draw + np.copysign(0.5, draw)))

    def rounded(self, numbers: Any, element: ir.FloatType) -> Data:
        """The result of one operation, off by about a unit in the last place."""
        data = np.asarray(numbers)
        if element.width < 16:  # Such a unit would hide real mistakes.
            return data
        return np.asarray(data.astype(np.float64) * (1 + epsilon(element) * self._unit(data.shape)))

    def summed(self, total: Data, magnitude: Data, count: int, element: ir.FloatType) -> Data:
        """A sum of `count` terms whose absolute values add up to `magnitude`, as another order might give it.

        Each addition errs in proportion to the partial sum, and the errors add up like a random walk. Partial sums
        reach the size of the total, or `magnitude / sqrt(count)` where terms cancel.
        """
        error = epsilon(element) / 2 * (magnitude + sqrt(count) * np.abs(total))
        return np.asarray(total + np.where(np.isfinite(error), error, 0) * self._unit(error.shape))
