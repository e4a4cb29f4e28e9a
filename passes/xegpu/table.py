"""Tables of rules, by op."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from pyopt.decl.attribute import resolve_annotation
from pyopt.decl.constraints import union_members
from pyopt.ir import Operation

Context = TypeVar("Context")
Outcome = TypeVar("Outcome")


class RuleTable(Generic[Context, Outcome]):
    def __init__(self) -> None:
        self._rules: dict[type, Callable[[Any, Context], Outcome]] = {}

    def rule(self, function: Callable[[Any, Context], Outcome]) -> Callable[[Any, Context], Outcome]:
        """A decorator. The annotation of the parameter `op` says which ops the rule is for."""
        kinds = resolve_annotation(function.__module__, function.__annotations__["op"])
        self._rules.update(dict.fromkeys(union_members(kinds), function))
        return function

    def find(self, op: Operation) -> Callable[[Any, Context], Outcome] | None:
        """The rule for the op's own class, or else for its nearest base."""
        return next((self._rules[kind] for kind in type(op).__mro__ if kind in self._rules), None)
