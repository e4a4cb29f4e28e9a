"""What two versions of a function give on one set of inputs, side by side."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from pyopt import ir
from pyopt.interp import Array, dtypes
from pyopt.interp.array import Ints
from pyopt.interp.calling import Output, Outputs, scalar_of
from pyopt.interp.noise import Noise
from pyopt.validate import tolerance, values
from pyopt.validate.inputs import Inputs
from pyopt.validate.tolerance import Slack
from pyopt.validate.transcript import outline_mismatch
from pyopt.validate.trial import Trial
from pyopt.validate.verdicts import Mismatch
from pyopt.validate.version import Run, Version

_NOISY_RUNS = 24
_GROSS_SLACK = 0.01
_ROUND_SLACK = 1e-5
"""Noise leaves exact sums alone, but a factor that is moved into one makes it round."""
_CURVE_SLACK = 16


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

    def pairs(self) -> Iterator[tuple[str, Output, Output | None]]:
        for label in {**self.want.outputs, **self.got.outputs}:
            want, got = self.want.outputs.get(label), self.got.outputs.get(label)
            if label.startswith("global"):
                want, got = want or self.old.untouched_global(label), got or self.new.untouched_global(label)
                if want is None or got is None or _form(want) != _form(got):
                    continue
            if want is not None:
                yield label, want, got

    def _mismatches(self) -> Iterator[Mismatch]:
        for label, want, got in self.pairs():
            if got is None:
                yield Mismatch(label, "allocated", "freed")
                continue
            noisy, cause_at = self._noisy(label), partial(self._cause_of_undefined, label)
            element, usual = self.element(label, want), self.usual.outputs.get(label, want)
            slack = self.slack._replace(usual=usual.array)
            if found := tolerance.mismatch(label, want.array, got.array, element, noisy, slack, cause_at):
                yield found

    def _cause_of_undefined(self, label: str, at: Ints) -> ir.Operation | None:
        call = self.trial.subject.interface.call_of(self.new)

        def is_undefined(outputs: Outputs) -> bool:
            return bool(call.outputs(outputs)[label].array.mask[at])

        return self.new.cause_of_undefined(self.trial.arguments(self.new), self.trial.settings, is_undefined)

    def element(self, label: str, output: Output) -> ir.Type:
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
        pairs = ((want.array, got.array) for _, want, got in self.pairs() if got is not None)
        return max((tolerance.relative_error(want, got) for want, got in pairs if want.shape == got.shape), default=0)
