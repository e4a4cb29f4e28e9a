"""Dispatch on the kind of an op. A pattern or a rule says which ops it is for by annotating its first parameter."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from pyopt.annotated import annotation_of
from pyopt.decl.constraints import union_members
from pyopt.ir import Operation

Entry = TypeVar("Entry")
Context = TypeVar("Context")
Outcome = TypeVar("Outcome")


def selected_by(function: Callable[..., object]) -> tuple[type[Operation], ...]:
    """The op classes or interfaces that the first parameter of a function or a bound method is annotated with."""
    code = getattr(function, "__code__", None)
    parameters = code.co_varnames[hasattr(function, "__self__") : code.co_argcount] if code else ()
    kinds = union_members(annotation_of(getattr(function, "__func__", function), parameters[0]) if parameters else None)
    if not all(isinstance(kind, type) and issubclass(kind, Operation) for kind in kinds):
        name = getattr(function, "__name__", function)
        raise TypeError(f"the first parameter of '{name}' must be annotated with an op class")
    return kinds


class OpTable(Generic[Entry]):
    def __init__(self) -> None:
        self.entries: dict[type, Entry] = {}

    def add(self, function: Callable[..., object], entry: Entry) -> None:
        """For the ops that `function` selects."""
        self.entries.update(dict.fromkeys(selected_by(function), entry))

    def find(self, op: Operation) -> Entry | None:
        """The entry for the op's own class, or else for its nearest base."""
        return next((self.entries[base] for base in type(op).__mro__ if base in self.entries), None)


class RuleTable(OpTable[Callable[[Any, Context], Outcome]]):
    """What one algorithm does with each op: `@table.rule` above `def name(op: SomeOp, context) -> outcome`."""

    def rule(self, function: Callable[[Any, Context], Outcome]) -> Callable[[Any, Context], Outcome]:
        self.add(function, function)
        return function

    def extended(self) -> RuleTable[Any, Outcome]:
        """A table that starts with these rules, for an algorithm that differs in some."""
        table: RuleTable[Any, Outcome] = RuleTable()
        table.entries.update(self.entries)
        return table
