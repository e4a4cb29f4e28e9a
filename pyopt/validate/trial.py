"""One set of inputs, and the comparison of two versions of a function on it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial
from math import sqrt
from typing import NamedTuple

import numpy as np

from pyopt import ir
from pyopt.diagnostics import Error
from pyopt.interp import Array, Settings, Trap, dtypes
from pyopt.interp.array import Ints
from pyopt.interp.calling import Output, Outputs, scalar_of
from pyopt.interp.noise import Noise
from pyopt.validate import tolerance, values
from pyopt.validate.inputs import Inputs
from pyopt.validate.interface import Interface
from pyopt.validate.tolerance import Slack
from pyopt.validate.transcript import outline_mismatch
from pyopt.validate.verdicts import Mismatch, Unchecked
from pyopt.validate.version import Run, Version
from pyopt.validate.widening import widened_array

_NOISY_RUNS = 24
_GROSS_SLACK = 0.01
_ROUND_SLACK = 1e-5
"""Noise leaves exact sums alone, but a factor that is moved into one makes it round."""
_CURVE_SLACK = 16
_MOST_SPREAD = 3
"""How many times further rounding may move a result in the later version than in the earlier."""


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


def _form(output: Output) -> tuple[ir.Type, Ints]:
    """What stays the same when a tensor becomes a buffer."""
    return scalar_of(output.type), output.array.shape


class Comparison:
    """Of two versions that have both run on the inputs of a trial."""

    def __init__(self, trial: Trial, old: Version, new: Version, usual: Run) -> None:
        """`usual` is what the earlier version computes on ordinary inputs."""
        self.trial, self.old, self.new, self.usual = trial, old, new, usual
        self.want, self.got = trial.run(old), trial.run(new)
        self.slack = self._slack()
        self._noisy_runs: list[Run | None] = []
        self._has_roundings = True

    def _slack(self) -> Slack:
        inputs = self.trial.inputs
        if not isinstance(inputs, Inputs):
            floats = [array.data.astype(np.float64) for array in inputs if array.data.dtype.kind not in "biucO"]
            is_round = bool(floats) and all((2 * data == np.rint(2 * data)).all() for data in floats)
            return Slack(_ROUND_SLACK * is_round)
        has_curves = self.old.survey.has_curves or self.new.survey.has_curves
        if inputs.kind.is_extreme:
            return Slack(_GROSS_SLACK, is_gross=True, forgives_nan=inputs.kind is not values.NANS)
        if inputs.kind is values.CONSTANTS and has_curves:
            # A curve turns the rounding of its argument, which grows with that, into an error of its own.
            unit = max(map(dtypes.epsilon, self.old.survey.float_types), default=0)
            share = _ROUND_SLACK + _CURVE_SLACK * unit * min(max(map(abs, inputs.constants)), 1 << 64)
            return Slack(min(share, _GROSS_SLACK), is_gross=True, forgives_nan=True)
        return Slack(_ROUND_SLACK * inputs.kind.is_round, is_gross=inputs.kind is values.CONSTANTS)

    def mismatch(self) -> Mismatch | None:
        if self.got.lapse and not self.want.lapse:
            return Mismatch("its use of memory", "sound", "unsound", f": {self.got.lapse}")
        found = outline_mismatch(self.want.printed, self.got.printed) or next(self._mismatches(), None)
        return None if self.hangs_on_overflow else found

    @property
    def hangs_on_overflow(self) -> bool:
        """Whether a value that may overflow has turned out to decide a branch, so that nothing can be compared."""
        return self.slack.is_gross and None in self._noisy_runs

    def _pairs(self) -> Iterator[tuple[str, Output, Output | None]]:
        for label in {**self.want.outputs, **self.got.outputs}:
            want, got = self.want.outputs.get(label), self.got.outputs.get(label)
            if label.startswith("global"):
                want, got = want or self.old.untouched_global(label), got or self.new.untouched_global(label)
                if want is None or got is None or _form(want) != _form(got):
                    continue
            if want is not None:
                yield label, want, got

    def _mismatches(self) -> Iterator[Mismatch]:
        for label, want, got in self._pairs():
            if got is None:
                yield Mismatch(label, "allocated", "freed")
                continue
            noisy, cause_at = self._noisy(label), partial(self._cause_of_undefined, label)
            element, usual = self._element(label, want), self.usual.outputs.get(label, want)
            slack = self.slack._replace(usual=usual.array)
            if found := tolerance.mismatch(label, want.array, got.array, element, noisy, slack, cause_at):
                yield found

    def _cause_of_undefined(self, label: str, at: Ints) -> ir.Operation | None:
        call = self.trial.subject.interface.call_of(self.new)

        def is_undefined(outputs: Outputs) -> bool:
            return bool(call.outputs(outputs)[label].array.mask[at])

        return self.new.cause_of_undefined(self.trial.arguments(self.new), self.trial.settings, is_undefined)

    def _element(self, label: str, output: Output) -> ir.Type:
        """A buffer view does not tell its elements, but the original does."""
        kind, _, position = label.partition(" ")
        return scalar_of(self.trial.subject.interface.results[int(position)] if kind == "result" else output.type)

    def _noisy(self, label: str) -> Iterator[Array]:
        for number in range(_NOISY_RUNS):
            if number == len(self._noisy_runs):
                if not self._has_roundings:
                    return
                # The mirror image of a run tells less than a new one, so it comes a little later.
                noise = Noise(number // 4 * 4 + (0, 2, 1, 3)[number % 4], drops_overflows=self.slack.is_gross)
                self._noisy_runs.append(self.trial.noisy_run(self.old, noise))
                self._has_roundings = noise.is_used
            if (run := self._noisy_runs[number]) is not None and label in run.outputs:
                yield run.outputs[label].array

    def largest_error(self) -> float:
        if self.slack.is_gross:
            return 0
        pairs = ((want.array, got.array) for _, want, got in self._pairs() if got is not None)
        return max((tolerance.relative_error(want, got) for want, got in pairs if want.shape == got.shape), default=0)

    def mismatch_when_called_again(self) -> Mismatch | None:
        """One that needs what a first call leaves in the globals."""
        if not any(label.startswith("global") for label in (*self.want.outputs, *self.got.outputs)):
            return None
        trial = Trial(self.trial.subject, self.trial.inputs, self.trial.settings._replace(keeps_globals=True))
        try:
            found = Comparison(trial, self.old, self.new, self.usual).mismatch()
        except Error:
            return None
        return found and found._replace(extent=f"{found.extent}; this shows when it is called a second time")

    def widened_mismatch(self) -> Mismatch | None:
        """One that rounding hides in the programs as they are."""
        if not self.new.survey.widens_like(self.old.survey):
            return None
        subject = self.trial.subject
        try:
            original, old, new = subject.original.widened, self.old.widened, self.new.widened
            subject = Subject(original, Interface(original.function), subject.work)
            trial = Trial(subject, list(map(widened_array, self.trial.arrays)), self.trial.settings)
            found = Comparison(trial, old, new, trial.run(old)).mismatch()
        except (Error, Trap, Unchecked):
            return None
        return found and found._replace(extent=f"{found.extent}; this shows when both are run with every float as f64")

    def lost_precision(self) -> Mismatch | None:
        """Sums are run in a wide type, so a narrower accumulator shows only in how far noise moves the results."""
        if not self.new.survey.may_be_narrower_than(self.old.survey):
            return None
        (old_noise, old_spread), (new_noise, new_spread) = self._spreads(self.old), self._spreads(self.new)
        narrow = max(new_noise.roundings - old_noise.roundings, key=dtypes.epsilon, default=None)
        wide = min(old_noise.roundings - new_noise.roundings, key=dtypes.epsilon, default=None)
        if narrow is None or wide is None or dtypes.epsilon(narrow) <= dtypes.epsilon(wide):
            return None
        for label, want, got in self._pairs():
            element = self._element(label, want)
            if got is not None and isinstance(element, ir.FloatType) and old_spread(label) > 0:
                first, second = old_spread(label), new_spread(label)
                if second > _MOST_SPREAD * first * (1 + 1 / sqrt(want.array.data.size)):
                    extent = f"; precision is lost, since what was computed in {wide} is now computed in {narrow}"
                    return Mismatch(label, f"good to about {first:.2g}", f"only to {second:.2g}", extent)
        return None

    def _spreads(self, version: Version) -> tuple[Noise, Callable[[str], float]]:
        noises = [Noise(2 * number, is_literal=True) for number in range(3)]
        runs = [run for noise in noises if (run := self.trial.noisy_run(version, noise)) is not None]
        plain = self.trial.run(version).outputs

        def spread(label: str) -> float:
            noisy = [run.outputs[label].array for run in runs if label in run.outputs]
            return tolerance.spread(plain[label].array, noisy) if label in plain else 0

        return noises[0], spread
