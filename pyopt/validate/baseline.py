"""What a function computes on a few sets of inputs, to hold other versions of it against."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pyopt import ir
from pyopt.decl import FunctionLike, Symbols, symbol_name
from pyopt.diagnostics import Diagnostic, Error
from pyopt.interp import calling, simt
from pyopt.interp.array import Array, Trap
from pyopt.interp.calling import Output, Outputs, scalar_of
from pyopt.interp.machine import Linker, Machine, OutOfSteps, Settings
from pyopt.interp.memory import MemRef
from pyopt.interp.noise import Noise
from pyopt.validate.compare import Mismatch, mismatch
from pyopt.validate.inputs import Inputs, InputsLine, choose_arguments, describe, variations

_NOISY_RUNS = 24


class Unchecked(Exception):
    """Running the function shows nothing, for the reason given."""

    def __init__(self, reason: str, *notes: Diagnostic) -> None:
        super().__init__(reason)
        self.notes = notes

    @staticmethod
    def after(fault: Error) -> Unchecked:
        cause = fault.diagnostics[0]
        return Unchecked(cause.message, Diagnostic("note", "the run stops here", cause.location, cause.notes))


class Version:
    """A function in a module that does not change while this is in use."""

    def __init__(self, function: FunctionLike, symbols: Linker | None = None) -> None:
        self.function = function
        self.machine = Machine(symbols=symbols)

    def run(self, arrays: Sequence[Array], settings: Settings, noise: Noise | None = None) -> Outputs:
        """With the mutable globals that the run has used."""
        self.machine.settings = settings
        outputs = calling.run(self.machine, self.function, arrays, noise)
        for definition in list(self.machine.globals):
            outputs |= self._global(definition)
        return outputs

    def untouched_global(self, label: str) -> Output | None:
        """The initial value of a global that the last run did not use, if there is such a global."""
        symbols: Symbols = self.machine.symbols
        definition = symbols.lookup(self.function, label.removeprefix("global @"))
        try:
            return None if definition is None else self._global(definition).get(label)
        except (Error, Trap):
            return None

    def _global(self, definition: ir.Operation) -> Outputs:
        storage, type = self.machine.global_of(definition), definition.properties.get("type")
        if not (storage.is_mutable and isinstance(type, ir.Type) and isinstance(storage.value, Array | MemRef)):
            return {}
        if isinstance(storage.value, MemRef) and storage.value.buffer.allocation.is_freed:
            return {}
        return {f"global @{symbol_name(definition)}": calling.output_of(storage.value, type)}


class Trial(NamedTuple):
    inputs: Inputs | Sequence[Array]
    settings: Settings
    outputs: Outputs

    def arrays(self, version: Version) -> Sequence[Array]:
        version.machine.settings = self.settings
        return self.inputs.make(version.function, version.machine) if isinstance(self.inputs, Inputs) else self.inputs


class Difference(NamedTuple):
    """On these inputs the second version has stopped, or its output of that label is another."""

    arrays: Sequence[Array]
    settings: Settings
    problem: Error | tuple[str, Mismatch]

    def text(self, first_side: str, second_side: str) -> str:
        if isinstance(self.problem, Error):
            return f"it runs {first_side}, but stops {second_side}: {self.problem.diagnostics[0].message}"
        label, found = self.problem
        return found.text(label, first_side, second_side)

    def notes(self, function: FunctionLike) -> list[Diagnostic]:
        notes = list(Unchecked.after(self.problem).notes) if isinstance(self.problem, Error) else []
        if not all(isinstance(type, ir.ShapedType) and type.is_static for type in function.signature.inputs):
            notes.append(Diagnostic("note", f"the inputs are {describe(self.arrays)}", function.location))
        return notes


class Baseline:
    def __init__(self, trials: list[Trial]) -> None:
        """Raises `Unchecked` if no other version could be told from this one."""
        self.trials = trials
        outputs = [output for trial in trials for output in trial.outputs.values()]
        if not outputs:
            raise Unchecked("it has no result, memref argument or mutable global to compare")
        computed = [output.array for output in outputs if output.is_computed and output.array.data.size]
        if computed and all(np.all(array.mask | (array.data != array.data)) for array in computed):
            raise Unchecked("its results are all undefined or NaN")

    @staticmethod
    def on_given(version: Version, settings: Settings, arrays: Sequence[Array]) -> Baseline:
        try:
            return Baseline([_first_trial(version, _launches(version, settings), [arrays])])
        except Error as fault:
            raise Unchecked.after(fault) from None

    @staticmethod
    def on_generated(
        version: Version, settings: Settings, seed: int, dynamic_size: int | None, lines: Sequence[InputsLine]
    ) -> Baseline:
        """A set of values on which the function stops is dropped, but each INPUTS line must run on some."""
        trials: list[Trial] = []
        for line in [*lines] if lines else [None]:
            attempts = []
            for arguments in choose_arguments(version.function, version.machine, seed, dynamic_size, line):
                attempts.append(attempt := _attempt(version, settings, variations(version.function, arguments, seed)))
                if attempt.is_final:
                    break
            best = max(attempts, key=lambda attempt: len(attempt.trials))
            if not best.trials:
                raise Unchecked.after(best.faults[0])
            trials += best.trials
        return Baseline(trials)

    def advance(self, old: Version, new: Version) -> Difference | None:
        """Compare with a version of the same type. If it computes the same, its outputs become the baseline."""
        trials = []
        for trial in self.trials:
            arrays = trial.arrays(new)
            try:
                outputs = new.run(arrays, trial.settings)
            except Error as fault:
                return Difference(arrays, trial.settings, fault)
            if problem := _Comparison(old, new, trial, arrays).problem(outputs):
                return Difference(arrays, trial.settings, problem)
            trials.append(trial._replace(outputs=outputs))
        self.trials = trials
        return None


def _launches(version: Version, settings: Settings) -> list[Settings]:
    choices = simt.launch_choices(version.function)
    if choices == [simt.Launch()]:
        return [settings]
    fitted = (settings._replace(grid=settings.grid or grid, block=settings.block or block) for grid, block in choices)
    return list(dict.fromkeys(fitted))


class _Attempt(NamedTuple):
    trials: list[Trial]
    faults: list[Error]
    is_final: bool
    """Whether other sizes would not help."""


def _attempt(version: Version, settings: Settings, runs: Iterable[list[Inputs]]) -> _Attempt:
    launches, trials, faults, is_final = _launches(version, settings), [], [], True
    for recipes in runs:
        try:
            trials.append(_first_trial(version, launches, recipes))
            launches = [trials[-1].settings]
        except Error as fault:
            faults.append(fault)
            if isinstance(fault.__cause__, OutOfSteps):  # That takes too long to try again.
                return _Attempt(trials, faults, is_final=True)
            is_final &= recipes[0].flavour == "signed"
    return _Attempt(trials, faults, is_final)


def _first_trial(version: Version, launches: list[Settings], recipes: Sequence[Inputs | Sequence[Array]]) -> Trial:
    faults = []
    for trial in (Trial(inputs, settings, {}) for settings in launches for inputs in recipes):
        try:
            return trial._replace(outputs=version.run(trial.arrays(version), trial.settings))
        except Error as fault:
            if isinstance(fault.__cause__, OutOfSteps):
                raise
            faults.append(fault)
    raise faults[-1]


class _Comparison:
    def __init__(self, old: Version, new: Version, trial: Trial, arrays: Sequence[Array]) -> None:
        self.old, self.new, self.trial, self.arrays = old, new, trial, arrays
        self._noisy_runs: list[Outputs] = []
        self._has_roundings = True

    def problem(self, outputs: Outputs) -> tuple[str, Mismatch] | None:
        for label in {**self.trial.outputs, **outputs}:
            want, got = self.trial.outputs.get(label), outputs.get(label)
            if label.startswith("global"):
                want, got = want or self.old.untouched_global(label), got or self.new.untouched_global(label)
                if want is None or got is None or want.type is not got.type:
                    continue
            if want is None:
                continue
            if got is None:
                return label, Mismatch("", "allocated", "freed")
            if found := mismatch(want.array, got.array, scalar_of(want.type), self._noisy(label)):
                return label, found
        return None

    def _noisy(self, label: str) -> Iterator[Array]:
        for number in range(_NOISY_RUNS):
            if number == len(self._noisy_runs):
                if not self._has_roundings:
                    return
                noise = Noise(number)
                try:
                    self._noisy_runs.append(self.old.run(self.arrays, self.trial.settings, noise))
                except Error:
                    self._noisy_runs.append({})
                self._has_roundings = noise.is_used
            if label in self._noisy_runs[number]:
                yield self._noisy_runs[number][label].array
