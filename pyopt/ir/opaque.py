"""Ops in a custom syntax that we do not know. Each keeps its text, with a hole for whatever has a name."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Self

from pyopt.interned import Interned
from pyopt.ir.attributes import OpaqueAttr
from pyopt.ir.base import Attribute, Formatter, Type
from pyopt.ir.core import Region, UnregisteredOp, Value
from pyopt.ir.dense import Resource


class UnknownType(Type):
    """The type of a value that an opaque op defines, until an op that we know uses the value."""

    def format(self, show: Formatter) -> str:
        return "!pyopt.unknown"


UNKNOWN_TYPE = UnknownType()


class OperandHole(Interned):
    position: int


class SuccessorHole(Interned):
    position: int


class ArgumentHole(Interned):
    """A name that the op's header gives to an argument of one of its regions."""

    region: int
    position: int


class RegionHole(Interned):
    position: int
    named_with: int | None
    """The region whose header names this one's arguments: itself, an earlier one, or none."""


Piece = str | Attribute | Resource | OperandHole | SuccessorHole | ArgumentHole | RegionHole
"""An attribute stands where the text had an alias."""


class OpaqueOp(UnregisteredOp):
    """It may do anything. `pieces` start with its name as it was written."""

    pieces: tuple[Piece, ...]
    symbol: str | None
    """The first `@name` in its text, which it may be defining."""

    def like(self, operands: Iterable[Value], result_types: Sequence[Type], regions: Sequence[Region] = ()) -> Self:
        op = super().like(operands, result_types, regions)
        op.pieces, op.symbol = self.pieces, self.symbol
        return op


class OpaqueAttrWithResources(OpaqueAttr):
    """Its text names these with `dense_resource<...>`, so a printed file must keep them."""

    resources: tuple[Resource, ...] = ()
