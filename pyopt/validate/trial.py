"""One set of inputs, on which any version of a function can be run."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyopt.diagnostics import Error
from pyopt.interp import Array, Settings
from pyopt.interp.noise import Noise
from pyopt.validate.inputs import Inputs
from pyopt.validate.interface import Interface
from pyopt.validate.version import Run, Version


class Work:
    """About how long runs take, in microseconds. It is counted, not timed, so that a check is repeatable."""

    def __init__(self) -> None:
        self.total = 0

    def add(self, version: Version, times: int = 1) -> None:
        call, machine = 100 + 60 * len(version.function.signature.inputs), version.machine
        self.total += times * (call + 16 * machine.rules_run + 4 * machine.steps + machine.allocated // 300)


class Subject(NamedTuple):
    """What all trials of one function share."""

    original: Version
    interface: Interface
    work: Work


class Trial:
    def __init__(self, subject: Subject, inputs: Inputs | Sequence[Array], settings: Settings) -> None:
        self.subject, self.inputs, self.settings = subject, inputs, settings
        recipe = inputs if isinstance(inputs, Inputs) else None
        self.key: Hashable = (recipe, settings.grid, settings.block, settings.keeps_globals)

    @cached_property
    def arrays(self) -> Sequence[Array]:
        if not isinstance(self.inputs, Inputs):
            return self.inputs
        original = self.subject.original
        original.machine.settings = self.settings
        return self.inputs.make(original.function, original.machine)

    @property
    def has_special_values(self) -> bool:
        floats = (array.data for array in self.arrays if array.data.dtype.kind not in "biuO")
        return not all(np.isfinite(data).all() for data in floats)

    def arguments(self, version: Version) -> list[Array]:
        call = self.subject.interface.call_of(version)
        return call.arguments(self.arrays, lambda: self.run(self.subject.original).outputs)

    def run(self, version: Version, noise: Noise | None = None, max_steps: int | None = None) -> Run:
        """With the outputs under the names that the original has for them. Raises `Error`."""
        if noise is None and (known := version.runs.get(self.key)) is not None:
            return known
        settings = self.settings if max_steps is None else self.settings._replace(max_steps=max_steps)
        arguments = self.arguments(version)
        try:
            run = version.run(arguments, settings, noise)
        finally:
            self.subject.work.add(version, 1 if noise is None else 2)
        run = run._replace(outputs=self.subject.interface.call_of(version).outputs(run.outputs))
        if noise is None:
            version.runs[self.key] = run
        return run

    def noisy_run(self, version: Version, noise: Noise) -> Run | None:
        """None if it stops. With noise, a loop may need more steps to converge, or never do so."""
        try:
            return self.run(version, noise, min(self.settings.max_steps, 100 * self.run(version).steps + 10_000))
        except Error:
            return None
