"""What a comparison of two versions of a function can come to: `Same`, `Differs` or `Unchecked`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from pyopt import ir
from pyopt.decl import FunctionLike
from pyopt.diagnostics import Diagnostic, Error
from pyopt.interp import Array, Settings
from pyopt.interp.array import format_sizes
from pyopt.interp.machine import is_programs_fault

_MOST_PLACES_LISTED = 3


class Same(NamedTuple):
    runs: int
    largest_error: float
    """As a share of the largest element of its result. Runs on large and special values do not count."""
    never_ran: Sequence[Diagnostic] = ()
    """A remark for each branch or region that no input reached."""
    given_up: int = 0
    """Sets of inputs that the earlier version ran on, but on which the later one took too long."""

    @property
    def kind(self) -> Literal["same"]:
        return "same"

    def summary(self) -> str:
        parts = [f"the same in {self.runs} run{'s' * (self.runs != 1)}, largest error {self.largest_error:.2g}"]
        if self.given_up:
            parts.append(f"{self.given_up} more took too long")
        parts += [f"{one.message} at {one.location.place() or 'an unknown place'}" for one in self.never_ran]
        if (more := len(self.never_ran) - _MOST_PLACES_LISTED) > 1:
            parts[-more:] = [f"{more} more never ran"]
        return "; ".join(parts)


class Mismatch(NamedTuple):
    """The words for what is not the same, for what each side has, and for how much differs."""

    subject: str
    first: str
    second: str
    extent: str = ""
    cause: ir.Operation | None = None
    """What made the second side undefined."""


class Differs(NamedTuple):
    arrays: Sequence[Array]
    """The arguments of the earlier version."""
    settings: Settings
    problem: Error | Mismatch
    """An `Error` has stopped the later version."""
    needs_special_values: bool = False

    @property
    def kind(self) -> Literal["differs"]:
        return "differs"

    def text(self, first_side: str, second_side: str) -> str:
        problem = self.problem
        if isinstance(problem, Error):
            text = f"it runs {first_side}, but stops {second_side}: {problem.diagnostics[0].message}"
        else:
            text = f"{problem.subject} is {problem.first} {first_side}, but {problem.second} {second_side}"
            text += problem.extent
        hint = "; this shows only on inputs with NaN or infinity, which --finite-inputs leaves out"
        return text + hint * self.needs_special_values

    def notes(self, function: FunctionLike) -> list[Diagnostic]:
        notes = []
        if isinstance(self.problem, Error):
            notes.append(_where_it_stops(self.problem))
        elif (cause := self.problem.cause) is not None:
            notes.append(made_undefined(cause))
        if not all(isinstance(type, ir.ShapedType) and type.is_static for type in function.signature.inputs):
            words = (format_sizes(array.shape) if array.shape else str(np.asarray(array.data)) for array in self.arrays)
            notes.append(Diagnostic("note", f"the inputs are {', '.join(words)}", function.location))
        return notes

    def blame(self, culprit: str, name: str, function: FunctionLike) -> Diagnostic:
        """The error that names the pass which made the difference."""
        message = f"pass '{culprit}' changes what @{name} computes: {self.text('before it', 'after')}"
        return Diagnostic("error", message, function.location, self.notes(function))


class Unchecked(Exception):
    """Running the function shows nothing, for the reason given."""

    kind: Literal["not checked"] = "not checked"

    def __init__(self, reason: str, *notes: Diagnostic, is_own_fault: bool = False) -> None:
        super().__init__(reason)
        self.notes = notes
        self.is_own_fault = is_own_fault
        """Whether the program stops or is undefined by its own meaning, and not for a limit of pyopt."""

    @staticmethod
    def after(fault: Error) -> Unchecked:
        return Unchecked(fault.diagnostics[0].message, _where_it_stops(fault), is_own_fault=is_programs_fault(fault))

    def said_of(self, name: str, op: ir.Operation, *, strict: bool) -> Diagnostic:
        return Diagnostic("error" if strict else "warning", f"@{name} not checked: {self}", op.location, self.notes)


Verdict = Same | Differs | Unchecked


def made_undefined(cause: ir.Operation) -> Diagnostic:
    return Diagnostic("note", f"this {cause.name} gives the undefined elements", cause.location)


def _where_it_stops(fault: Error) -> Diagnostic:
    cause = fault.diagnostics[0]
    return Diagnostic("note", "the run stops here", cause.location, cause.notes)
