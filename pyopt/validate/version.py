"""One version of a function, and what it has been seen to do."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyopt import ir
from pyopt.decl import FunctionLike, symbol_name
from pyopt.diagnostics import Diagnostic, Error, Location
from pyopt.interp import Array, Data, Machine, MemRef, Settings, Trap, calling, causes
from pyopt.interp.calling import Output, Outputs
from pyopt.interp.machine import Linker
from pyopt.interp.noise import Noise
from pyopt.validate.survey import Survey
from pyopt.validate.transcript import Transcript
from pyopt.validate.verdicts import made_undefined
from pyopt.validate.widening import widened_function


class Run(NamedTuple):
    outputs: Outputs
    """With the mutable globals that it has used, and the numbers that it has printed."""
    printed: str
    """The outline of the text."""
    steps: int
    allocated: int
    lapse: str | None

    @property
    def shows_something(self) -> bool:
        computed = [one.array for one in self.outputs.values() if one.is_computed and one.array.data.size]
        if not computed:
            return bool(self.outputs or self.printed)
        return not all(np.all(array.mask | (array.data != array.data)) for array in computed)


class Version:
    """A function in a module that does not change while this is in use."""

    def __init__(self, function: FunctionLike, symbols: Linker | None = None, twin: Version | None = None) -> None:
        """`twin` is a version with the same IR, whose runs need not be repeated."""
        self.function = function
        self.machine = Machine(symbols=symbols)
        self.runs: dict[Hashable, Run | None] = {} if twin is None else twin.runs
        """By inputs; None where it has stopped."""
        self._unreached: dict[tuple[str, Location], None] | None = None if twin is None else twin._unreached
        self._has_run = False

    @cached_property
    def survey(self) -> Survey:
        return Survey(self.function, self.machine.symbols)

    @cached_property
    def widened(self) -> Version:
        """Raises `Trap` for a constant without data."""
        return Version(widened_function(self.function, self.survey.ops))

    def cause_of_undefined(
        self, arrays: Sequence[Array], settings: Settings, is_undefined: Callable[[Outputs], bool]
    ) -> ir.Operation | None:
        """The op that is to blame if `is_undefined` holds for the outputs. It takes several runs."""

        def rerun(machine: Machine) -> bool:
            probe = Version(self.function)
            probe.machine = machine
            return is_undefined(probe.run(arrays, settings).outputs)

        self.machine.settings = settings
        return causes.cause_of_undefined(self.machine, rerun)

    def undefined_warnings(
        self, arrays: Sequence[Array], settings: Settings, outputs: Outputs
    ) -> dict[str, Diagnostic]:
        """For each of these outputs of a run on `arrays` that has undefined elements."""

        def warning(label: str, mask: Data) -> Diagnostic:
            first = int(mask.argmax())
            cause = self.cause_of_undefined(arrays, settings, lambda again: again[label].array.mask.flat[first])
            message = f"{np.count_nonzero(mask)} of the {mask.size} elements of {label} are undefined"
            return Diagnostic("warning", message, self.function.location, [made_undefined(cause)] if cause else [])

        return {label: warning(label, one.array.mask) for label, one in outputs.items() if one.array.mask.any()}

    def run(self, arrays: Sequence[Array], settings: Settings, noise: Noise | None = None) -> Run:
        """If the settings keep the globals, this is the second of two calls. Raises `Error`."""
        if settings.keeps_globals:
            self.run(arrays, settings._replace(keeps_globals=False), noise)
        machine, transcript = self.machine, Transcript()
        machine.settings, machine.print, self._has_run = settings, transcript.record, True
        outputs = calling.run(machine, self.function, arrays, noise) | transcript.outputs()
        for definition in list(machine.globals):
            outputs |= self._global(definition)
        return Run(outputs, transcript.outline(), machine.steps, machine.allocated, machine.lapse)

    def untouched_global(self, label: str) -> Output | None:
        """The initial value of a global that a run did not use, if there is such a global."""
        definition = self.machine.symbols.lookup(self.function, label.removeprefix("global @"))
        self.machine.globals = {}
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

    def never_ran(self) -> list[tuple[str, Location]]:
        """The branches and regions that no run has reached."""
        if self._has_run:
            found = dict.fromkeys(map(_describe, self.machine.never_ran(self.function)))
            self._unreached = {one: None for one in found if self._unreached is None or one in self._unreached}
        return list(self._unreached or ())


def never_ran(*versions: Version) -> list[Diagnostic]:
    found = dict.fromkeys(one for version in versions for one in version.never_ran())
    return [Diagnostic("remark", f"{what} never ran", location) for what, location in found]


def _describe(block: ir.Block) -> tuple[str, Location]:
    region, owner = block.parent, block.parent_op
    assert region is not None and owner is not None
    if block is not region.blocks[0]:
        return "a block", block.ops[0].location
    which = f"region {owner.regions.index(region)}" if len(owner.regions) > 1 else "the body"
    return f"{which} of {owner.name}", owner.location
