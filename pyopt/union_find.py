"""Things that are joined into classes, each of which has one leader."""

from __future__ import annotations

from typing import Self


class Member:
    """A subclass keeps what holds for a whole class on its leader."""

    __slots__ = ("_toward_leader",)
    _toward_leader: Self

    def __init__(self: Self) -> None:
        self._toward_leader = self

    @property
    def leader(self) -> Self:
        member = self
        while member._toward_leader is not member:
            member._toward_leader = member._toward_leader._toward_leader
            member = member._toward_leader
        return member

    def join(self, other: Self) -> None:
        """The leader of this one's class leads both."""
        other.leader._toward_leader = self.leader
