"""The engine: it finds inputs on which a function runs, and judges other versions of it on those and their kin."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from pyopt.diagnostics import Diagnostic, Error
from pyopt.interp import Array, Settings, simt
from pyopt.interp.machine import OutOfMemory, OutOfSteps, is_programs_fault
from pyopt.validate import probes, values
from pyopt.validate.arguments import Chooser
from pyopt.validate.comparison import Comparison
from pyopt.validate.inputs import Inputs
from pyopt.validate.inputs_lines import InputsLine
from pyopt.validate.interface import Interface
from pyopt.validate.plan import InputSet, Plan
from pyopt.validate.trial import Subject, Trial, Work
from pyopt.validate.verdicts import Differs, Mismatch, Same, Unchecked, Verdict
from pyopt.validate.version import Run, Version, never_ran

_MOST_WORK, _MOST_WORK_BEFORE_THIRD_SET = 1_500_000, 10_000_000
"""The `Work` after which a comparison starts no further set. It always runs two."""
_MOST_WORK_ON_REPEATS = 30_000
_MOST_WORK_ON_REPEATS_OF_SCALARS = 120_000
"""A function without arrays sees only one value of each argument in a run."""
_SPARE_STEPS, _SPARE_STEPS_FOR_SIZES = 5_000, 100_000
_SPARE_MEMORY = 256 << 20
"""A later set may take a few times what the first took, and this much more."""


class Options(NamedTuple):
    seed: int = 0
    dynamic_size: int | None = None
    finite_inputs: bool = False
    settings: Settings = Settings()
    patience: int = 1
    """How many times the usual work a comparison may take, once it has run three sets."""


class _Start(NamedTuple):
    """Inputs on which the original runs, and the plan for further ones."""

    inputs: Inputs | Sequence[Array]
    settings: Settings
    plan: Plan | None = None


class Baseline:
    """Made from the first version of a function, whose signature and ops decide the shapes of all inputs."""

    def __init__(
        self,
        original: Version,
        options: Options,
        lines: Sequence[InputsLine] = (),
        given: Sequence[Array] | None = None,
    ) -> None:
        """Raises `Unchecked` if it cannot be run, or if no other version could be told from it."""
        self.options = options
        self.subject = Subject(original, Interface(original.function), Work())
        try:
            self._starts = [] if given is None else [self._launch([given])]
        except Error as fault:
            raise Unchecked.after(fault) from None
        self._starts = self._starts or list(map(self._start, lines)) or [self._start(None)]
        runs = [self._trial(start).run(original) for start in self._starts]
        if not any(run.outputs or run.printed for run in runs):
            raise Unchecked("it has no result, memref argument or mutable global to compare, and prints nothing")
        if not any(run.shows_something for run in runs):
            notes = [note for warning in self.undefined() for note in warning.notes][:1]
            raise Unchecked("its results are all undefined or NaN", *notes, is_own_fault=True)

    def undefined(self) -> list[Diagnostic]:
        """A warning for each output of the original's first run that has undefined elements, with their cause."""
        trial, original = self._trial(self._starts[0]), self.subject.original
        return list(original.undefined_warnings(trial.arrays, trial.settings, trial.run(original).outputs).values())

    def _trial(self, start: _Start) -> Trial:
        return Trial(self.subject, start.inputs, start.settings)

    def _launch(self, candidates: Sequence[Inputs | Sequence[Array]]) -> _Start:
        """The first inputs and launch with which the original runs. Raises `Error`."""
        settings, faults = self.options.settings, []
        choices = simt.launch_choices(self.subject.original.function)
        fitted = (
            settings._replace(grid=settings.grid or grid, block=settings.block or block) for grid, block in choices
        )
        for launch in [settings] if choices == [simt.Launch()] else dict.fromkeys(fitted):
            for inputs in candidates:
                try:
                    Trial(self.subject, inputs, launch).run(self.subject.original)
                    return _Start(inputs, launch)
                except Error as fault:
                    if isinstance(fault.__cause__, OutOfSteps):  # That takes too long to try again.
                        raise
                    faults.append(fault)
        raise faults[-1]

    def _start(self, line: InputsLine | None) -> _Start:
        original, options = self.subject.original, self.options
        chooser = Chooser(original.function, original.machine, options.seed, line)
        starts: list[_Start] = []
        faults: list[Error] = []
        for candidates in self._openings(chooser, starts, faults):
            try:
                start = self._launch(candidates)
            except Error as fault:
                faults.append(fault)
                if isinstance(fault.__cause__, OutOfSteps):
                    break
                continue
            assert isinstance(start.inputs, Inputs)
            varies_sizes = line is None and options.dynamic_size is None
            plan = Plan(start.inputs, chooser if varies_sizes else None, finite_inputs=options.finite_inputs)
            starts.append(start._replace(plan=plan))
            if self._trial(start).run(original).shows_something:
                return starts[-1]
        if not starts:
            raise Unchecked.after(faults[0])
        return starts[0]

    def _openings(self, chooser: Chooser, starts: list[_Start], faults: list[Error]) -> Iterator[list[Inputs]]:
        """Plain values, on other sizes as long as they stop. Then other values, if those stop or give only NaN."""
        tried = []
        for arguments in chooser.choices(self.options.dynamic_size):
            tried.append(Inputs(arguments, self.options.seed))
            yield tried[-1:]
            if starts:
                break
        inputs = tried[-1 if starts else 0]
        if (starts or any(map(is_programs_fault, faults))) and not all(one.is_given for one in inputs.arguments):
            for kind in (values.POSITIVE, values.INDICES, values.SIGNED, values.FEW, values.NEGATIVE, values.ZEROS):
                yield list(inputs._replace(kind=kind).by_caution()) or [inputs]

    def compare(self, old: Version, new: Version) -> Verdict:
        """Whether `new` computes what `old` does. Either may be the original."""
        try:
            for version in (old, new):
                self.subject.interface.call_of(version)
        except Unchecked as reason:
            return reason
        judge = _Judge(self.subject, old, new, self.options)
        for start in self._starts:
            judge.follow(start)
        return judge.verdict()


class _Judge:
    """Runs two versions on set after set, until they differ on finite values or the work is spent."""

    def __init__(self, subject: Subject, old: Version, new: Version, options: Options) -> None:
        self.subject, self.old, self.new, self.options = subject, old, new, options
        self.runs = self.given_up = 0
        self.largest_error = 0.0
        self.difference: Differs | None = None
        self.unchecked: Unchecked | None = None

    @property
    def _is_settled(self) -> bool:
        return self.difference is not None and not self.difference.needs_special_values

    def verdict(self) -> Verdict:
        found = self.difference or self.unchecked
        return found or Same(self.runs, self.largest_error, never_ran(self.old, self.new), self.given_up)

    def follow(self, start: _Start) -> None:
        work, first = self.subject.work, Trial(self.subject, start.inputs, start.settings)
        if self._is_settled:
            return
        work.total, runs_before = 0, self.runs
        try:
            usual = first.run(self.old)
        except Error as fault:
            self.unchecked = self.unchecked or Unchecked.after(fault)
            return
        usual_now = self._compare(first, usual, is_first=True)
        if start.plan is None or usual_now is None:
            return
        repeats_end = None
        for one in start.plan.sets(self.old.survey, self.new.survey):
            if one.is_repeat and repeats_end is None:
                has_arrays = any(array.shape for array in first.arrays)
                most = _MOST_WORK_ON_REPEATS * self.options.patience if has_arrays else _MOST_WORK_ON_REPEATS_OF_SCALARS
                repeats_end = work.total + most
            if self._is_settled or work.total > min(self._most_work(self.runs - runs_before), repeats_end or inf):
                return
            if trial := self._runnable(one, start.settings, usual):
                self._compare(trial, usual, max_steps=min(start.settings.max_steps, 4 * _step_limit(one, usual_now)))

    def _most_work(self, sets: int) -> float:
        return inf if sets < 2 else _MOST_WORK_BEFORE_THIRD_SET if sets == 2 else _MOST_WORK * self.options.patience

    def _runnable(self, one: InputSet, settings: Settings, usual: Run) -> Trial | None:
        settings = settings._replace(max_memory=min(settings.max_memory, 4 * usual.allocated + _SPARE_MEMORY))
        for inputs in one.candidates:
            trial = Trial(self.subject, inputs, settings)
            if self.old.runs.get(trial.key, True) is not None:
                try:
                    trial.run(self.old, max_steps=min(settings.max_steps, _step_limit(one, usual)))
                    trial.arguments(self.new)
                    return trial
                except Error:
                    self.old.runs.setdefault(trial.key, None)
        return None

    def _compare(self, trial: Trial, usual: Run, max_steps: int | None = None, *, is_first: bool = False) -> Run | None:
        """The run of the later version, unless that stops."""
        try:
            run = trial.run(self.new, max_steps=max_steps)
        except Error as fault:
            if is_programs_fault(fault) and (lapse := trial.run(self.old).lapse):
                reason = f"it stops, but was at fault before too, where {lapse}"
                self.unchecked = self.unchecked or Unchecked(reason, *Unchecked.after(fault).notes)
            elif is_programs_fault(fault):
                self._differs(trial, fault)
            elif not is_first and isinstance(fault.__cause__, OutOfSteps | OutOfMemory):
                self.given_up += 1
            else:
                self.unchecked = self.unchecked or Unchecked.after(fault)
            return None
        comparison = Comparison(trial, self.old, self.new, usual)
        found = comparison.mismatch()
        if is_first:
            found = found or probes.lost_precision(comparison)
        if is_first and self.subject.work.total <= _MOST_WORK:
            found = found or probes.when_widened(comparison) or probes.when_called_again(comparison)
        if found:
            self._differs(trial, found)
        self.runs += not comparison.hangs_on_overflow
        self.largest_error = max(self.largest_error, comparison.largest_error())
        return run

    def _differs(self, trial: Trial, problem: Error | Mismatch) -> None:
        is_special = isinstance(trial.inputs, Inputs) and trial.has_special_values
        if self.difference is None or not is_special:
            settings = trial.settings._replace(max_memory=self.options.settings.max_memory)
            self.difference = Differs(trial.arguments(self.old), settings, problem, is_special)


def _step_limit(one: InputSet, usual: Run) -> int:
    return 4 * usual.steps + (_SPARE_STEPS_FOR_SIZES if one.has_own_sizes else _SPARE_STEPS)
