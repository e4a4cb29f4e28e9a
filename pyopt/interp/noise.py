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
        self.is_used = False

    def _errors(self, shape: tuple[int, ...], element: ir.FloatType) -> Data:
        """Relative errors of either sign, of half to one unit in the last place; four times that where bits abound."""
        self.is_used = True
        unit = epsilon(element) * (4 if element.width >= 32 else 1)
        draw = self._random.random(shape) - 0.5
        return np.asarray(self._sign * unit * (draw + np.copysign(0.5, draw)))

    def rounded(self, numbers: Any, element: ir.FloatType) -> Data:
        """The result of one operation, off by about a unit in the last place."""
        data = np.asarray(numbers)
        if element.width < 16:  # Such a unit would hide real mistakes.
            return data
        return np.asarray(data.astype(np.float64) * (1 + self._errors(data.shape, element)))

    def summed(self, total: Data, magnitude: Data, count: int, element: ir.FloatType) -> Data:
        """A sum of `count` terms whose absolute values add up to `magnitude`, as another order might give it.

        Each addition errs in proportion to the partial sum, and the errors add up like a random walk. Partial sums
        reach the size of the total, or `magnitude / sqrt(count)` where terms cancel. Where they do not, a long sum in a
        narrow type can stall, once its terms are too small to move it.
        """
        error = (magnitude.astype(np.float64) + sqrt(count) * np.abs(total)) / 2
        if (unit := epsilon(element)) * count > 2:
            stalled = np.abs(total) / magnitude * np.abs(total) * (1 - 2 / (unit * count))
            error = error + np.nan_to_num(stalled) / (2 * unit)
        return np.asarray(total + np.where(np.isfinite(error), error, 0) * self._errors(error.shape, element))
