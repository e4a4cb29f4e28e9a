"""Finds the op that made an element undefined.

Runs carry only a flag for each element, which keeps them quick. The cause is found afterwards, by running again while
half of the suspects give defined elements. No run can take another path for that, since a branch on an undefined value
stops it.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any

from pyopt.decl import Effect, Elementwise, effects_of
from pyopt.diagnostics import Diagnostic, Error
from pyopt.interp.array import Array, UndefinedUse, either, has_any
from pyopt.interp.frame import Frame
from pyopt.interp.machine import Machine
from pyopt.interp.memory import MemRef
from pyopt.interp.rules import Action, Rule
from pyopt.ir import Operation


def cause_of_undefined(machine: Machine, rerun: Callable[[Machine], bool]) -> Operation | None:
    """`rerun` runs the program on a machine like this one, and says whether the element is undefined."""

    def is_undefined(tracer: _Tracer) -> bool:
        try:
            return rerun(tracer)
        except Error:
            return False

    if not is_undefined(first := _Tracer(machine, None)):
        return None
    if is_undefined(_Tracer(machine, ())):  # It comes from the inputs, or from an op that hides its steps.
        return None
    suspects = list(first.suspects)
    while len(suspects) > 1:
        early, late = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
        suspects = early if is_undefined(_Tracer(machine, set(early))) else late
    return next(iter(suspects), None)


def note_cause(machine: Machine, error: Error, rerun: Callable[[Machine], object]) -> None:
    """If a run has stopped at an undefined value, add a note that points at its cause."""
    if not isinstance(error.__cause__, UndefinedUse) or machine.noise is not None or isinstance(machine, _Tracer):
        return
    stop = error.diagnostics[0]

    def stops_there(tracer: Machine) -> bool:
        tracer.settings = machine.settings._replace(max_steps=2 * machine.steps)  # It need not run to the end.
        try:
            rerun(tracer)
        except Error as again:
            return (again.diagnostics[0].location, again.diagnostics[0].message) == (stop.location, stop.message)
        return False

    if (cause := cause_of_undefined(machine, stops_there)) is not None:
        stop.notes += (Diagnostic("note", f"this {cause.name} makes it undefined", cause.location),)


class _Tracer(Machine):
    """A machine on which only the `allowed` ops, by default all, make elements undefined."""

    def __init__(self, model: Machine, allowed: Collection[Operation] | None) -> None:
        super().__init__(model.settings, model.symbols)
        self.allowed = allowed
        self.suspects: dict[Operation, None] = {}
        self._running: list[Operation] = []

    def prepare(self, rule: Rule, op: Operation) -> Action:
        action = rule.prepare(op)
        # The ops of a body that an op's name implies are in no file.
        has_place = op.parent_op is not None
        is_leaf = not op.regions and (rule.lanes != "together" or effects_of(op) is Effect.NONE)

        def run(frame: Frame) -> object:
            operands = frame.all(op.operands)
            self._running.append(op if has_place or not self._running else self._running[-1])
            try:
                outcome: Any = action(frame)
                if not is_leaf:
                    return outcome
                if type(outcome) in (list, tuple):
                    return [self._screened(op, result, operands) for result in outcome]
                return self._screened(op, outcome, operands)
            finally:
                self._running.pop()

        return run

    def _may_undefine(self) -> bool:
        self.suspects[op := self._running[-1]] = None
        return self.allowed is None or op in self.allowed

    def _screened(self, op: Operation, result: object, operands: list[object]) -> object:
        if isinstance(result, MemRef) and result.buffer.gaps is not None and not _has_gaps(operands):
            is_new = not any(isinstance(operand, MemRef) for operand in operands) and not result.buffer.is_written
            if is_new and not self._may_undefine():
                result.buffer.gaps[...] = False
        if not isinstance(result, Array) or result.undefined is None or not has_any(result.undefined):
            return result
        inherited = None
        if isinstance(op, Elementwise):
            inherited = either(*[operand.undefined for operand in operands if isinstance(operand, Array)])
            if inherited is not None and not (result.undefined & ~inherited).any():
                return result
        elif _has_gaps(operands):
            return result
        return result if self._may_undefine() else Array(result.data, inherited, result.rank)


def _has_gaps(values: list[object]) -> bool:
    masks = (
        value.buffer.gaps if isinstance(value, MemRef) else value.undefined
        for value in values
        if isinstance(value, Array | MemRef)
    )
    return any(mask is not None and has_any(mask) for mask in masks)
