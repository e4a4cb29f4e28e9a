"""Further runs on the inputs of a comparison, for differences that its results cannot show."""

from __future__ import annotations

from collections.abc import Callable
from math import sqrt

from pyopt import ir
from pyopt.diagnostics import Error
from pyopt.interp import Trap, dtypes
from pyopt.interp.noise import Noise
from pyopt.validate import tolerance
from pyopt.validate.comparison import Comparison
from pyopt.validate.interface import Interface
from pyopt.validate.trial import Subject, Trial
from pyopt.validate.verdicts import Mismatch, Unchecked
from pyopt.validate.version import Version
from pyopt.validate.widening import widened_array

_MOST_SPREAD = 3
"""How many times further rounding may move a result in the later version than in the earlier."""


def when_called_again(first: Comparison) -> Mismatch | None:
    """A difference that needs what a first call leaves in the globals."""
    if not any(label.startswith("global") for label in (*first.want.outputs, *first.got.outputs)):
        return None
    trial = Trial(first.trial.subject, first.trial.inputs, first.trial.settings._replace(keeps_globals=True))
    try:
        return _shown(Comparison(trial, first.old, first.new, first.usual), "it is called a second time")
    except Error:
        return None


def when_widened(narrow: Comparison) -> Mismatch | None:
    """A difference that rounding hides in the programs as they are."""
    if not narrow.new.survey.widens_like(narrow.old.survey):
        return None
    try:
        original, old, new = narrow.trial.subject.original.widened, narrow.old.widened, narrow.new.widened
        subject = Subject(original, Interface(original.function), narrow.trial.subject.work)
        trial = Trial(subject, list(map(widened_array, narrow.trial.arrays)), narrow.trial.settings)
        return _shown(Comparison(trial, old, new, trial.run(old)), "both are run with every float as f64")
    except (Error, Trap, Unchecked):
        return None


def _shown(comparison: Comparison, condition: str) -> Mismatch | None:
    found = comparison.mismatch()
    return found and found._replace(extent=f"{found.extent}; this shows when {condition}")


def lost_precision(comparison: Comparison) -> Mismatch | None:
    """Sums are run in a wide type, so a narrower accumulator shows only in how far noise moves the results."""
    trial, old, new = comparison.trial, comparison.old, comparison.new
    if not new.survey.may_be_narrower_than(old.survey):
        return None
    (old_noise, old_spread), (new_noise, new_spread) = _spreads(trial, old), _spreads(trial, new)
    narrow = max(new_noise.roundings - old_noise.roundings, key=dtypes.epsilon, default=None)
    wide = min(old_noise.roundings - new_noise.roundings, key=dtypes.epsilon, default=None)
    if narrow is None or wide is None or dtypes.epsilon(narrow) <= dtypes.epsilon(wide):
        return None
    for label, want, got in comparison.pairs():
        if got is not None and isinstance(comparison.element(label, want), ir.FloatType):
            first, second = old_spread(label), new_spread(label)
            if first > 0 and second > _MOST_SPREAD * first * (1 + 1 / sqrt(want.array.data.size)):
                extent = f"; precision is lost, since what was computed in {wide} is now computed in {narrow}"
                return Mismatch(label, f"good to about {first:.2g}", f"only to {second:.2g}", extent)
    return None


def _spreads(trial: Trial, version: Version) -> tuple[Noise, Callable[[str], float]]:
    noises = [Noise(2 * number, is_literal=True) for number in range(3)]
    runs = [run for noise in noises if (run := trial.noisy_run(version, noise)) is not None]
    plain = trial.run(version).outputs

    def spread(label: str) -> float:
        noisy = [run.outputs[label].array for run in runs if label in run.outputs]
        return tolerance.spread(plain[label].array, noisy) if label in plain else 0

    return noises[0], spread
