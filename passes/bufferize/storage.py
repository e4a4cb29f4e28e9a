"""The buffers that tensors will live in, as far as the plan can tell them apart."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.ir import Operation, Value
from pyopt.passes.bufferize.places import Place
from pyopt.union_find import Member


def describe(op: Operation) -> str:
    """For remarks."""
    place = op.location.place()
    return f"'{op.name}' at {place.line}:{place.column}" if place else f"'{op.name}'"


class Storage(Member):
    """One buffer, or several that a value may choose among. Only their leader is up to date."""

    __slots__ = ("_residents", "born", "has_escaped", "is_written", "read_only")

    def __init__(self, born: int, read_only: str = "") -> None:
        super().__init__()
        self.born = born
        """When the earliest of the buffers is allocated; 0 if it comes from outside."""
        self.read_only = read_only
        """Why it may not be written, if so."""
        self.is_written = self.has_escaped = False
        self._residents: list[Value] = []

    @property
    def residents(self) -> list[Value]:
        """The tensors in it that may still be read."""
        return self.leader._residents

    def let_escape(self, reason: str) -> None:
        """From now on something may look at it that the plan does not follow."""
        found = self.leader
        found.read_only, found.has_escaped = found.read_only or reason, True

    def merge(self, other: Storage) -> None:
        small, large = sorted((self.leader, other.leader), key=lambda storage: len(storage._residents))
        if small is not large:
            large.join(small)
            large._residents += small._residents
            large.born, large.read_only = min(large.born, small.born), large.read_only or small.read_only
            large.is_written |= small.is_written
            large.has_escaped |= small.has_escaped


class Home(NamedTuple):
    """Where one tensor lives."""

    place: Place
    storage: Storage
    since: int
    """When the chain of in-place updates and views that leads to it began. A parallel step begins its own."""
    is_undefined: bool = False
    """Whether none of its elements is defined, so that nothing has to keep or copy them."""

    @staticmethod
    def anywhere_in(homes: Sequence[Home], value: Value) -> Home:
        for home in homes[1:]:
            homes[0].storage.merge(home.storage)
        since = min(home.since for home in homes)
        return Home(Place(value), homes[0].storage, since, all(home.is_undefined for home in homes))

    def or_else(self, other: Home, value: Value) -> Home:
        """For a value that is one of the two."""
        either = Home.anywhere_in([self, other], value)
        return either._replace(place=self.place) if self.place is other.place else either
