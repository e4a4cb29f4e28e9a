"""Which descriptors must have one type, and so one layout and one cut into pieces."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt import ir
from pyopt.analysis.flow import flows_of
from pyopt.decl import Size, constant_int
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, memref, scf, xegpu
from pyopt.ir import Operation, Value

BlockAccess = xegpu.LoadNdOp | xegpu.StoreNdOp | xegpu.PrefetchNdOp
_MAKERS = xegpu.CreateNdDescOp | xegpu.UpdateNdOffsetOp | scf.ForOp | scf.IfOp
_SUMS_AND_CASTS = (arith.AddIOp, arith.IndexCastOp, arith.IndexCastUIOp, memref.ExtractAlignedPointerAsIndexOp)
_MOST_TERMS = 32


class Family:
    """Descriptors that flow into each other through offset updates, loops and branches."""

    def __init__(self, type: xegpu.TensorDescType) -> None:
        self.type = type
        self.members: list[Value] = []
        self.accesses: list[BlockAccess] = []
        self.makers: list[xegpu.CreateNdDescOp] = []
        self.updates: list[xegpu.UpdateNdOffsetOp] = []
        self.is_pinned = False
        """Whether one of them comes from or goes to a place where its type cannot follow a change."""
        self.is_traceable = not type.is_scattered and type.element_count > 0 and type.array_length > 0
        """Whether we see how each is made, and know all that is done with it here."""


class Geometry(NamedTuple):
    """Of the memory under a descriptor, in elements. None stands for what only the memref knows."""

    sizes: Sequence[Size | None]
    strides: Sequence[Size | None]
    start: int | None


def geometry_of(op: xegpu.CreateNdDescOp) -> Geometry:
    sizes, strides, type = list(map(folded, op.shape)), list(map(folded, op.strides)), op.source.type
    if not isinstance(type, ir.MemRefType):
        return Geometry(sizes, strides, 0)
    if type.strided is None:
        raise Decline(f"unsupported op: {type} has no strides")
    return Geometry(sizes or type.shape, strides or type.strided.strides, type.strided.offset)


def parts_of_address(address: Value) -> list[Value]:
    """The terms of the sum that gives an address. A memref stands for its pointer."""
    terms, parts = [address], []
    for term in terms:
        if isinstance(term.producer, _SUMS_AND_CASTS) and len(terms) < _MOST_TERMS:
            terms += term.producer.operands
        else:
            parts.append(term)
    return parts


def folded(size: Size) -> Size:
    number = size if isinstance(size, int) else constant_int(size)
    return size if number is None else number


def find_families(ops: Sequence[Operation]) -> dict[Value, Family]:
    """The family of each descriptor that these ops make or use."""
    neighbours: dict[Value, list[Value]] = {}
    made_here: set[Value] = set()
    for op in ops:
        for value in (*op.operands, *op.results):
            if isinstance(value.type, xegpu.TensorDescType):
                neighbours.setdefault(value, [])
        if not isinstance(op, _MAKERS):
            continue
        groups = [[*reversed(flow.targets), *flow.values] for flow in flows_of(op)]
        made_here.update(op.results, *(flow.targets for flow in flows_of(op)))
        for first, *others in [[op.result, op.descriptor]] if isinstance(op, xegpu.UpdateNdOffsetOp) else groups:
            for other in others if first in neighbours else ():
                neighbours[first].append(other)
                neighbours.setdefault(other, []).append(first)

    families: dict[Value, Family] = {}
    inside = set(ops)
    for start in neighbours:
        if start in families:
            continue
        assert isinstance(start.type, xegpu.TensorDescType)
        family, pending = Family(start.type), [start]
        while pending:
            if (value := pending.pop()) not in families:
                families[value] = family
                family.members.append(value)
                family.is_pinned |= value not in made_here or not all(
                    user in inside and _follows_type(user) for user in value.users
                )
                if isinstance(value.producer, xegpu.CreateNdDescOp):
                    family.makers.append(value.producer)
                elif value not in made_here:
                    family.is_traceable = False
                pending += neighbours[value]
    for op in ops:
        if isinstance(op, BlockAccess):
            families[op.descriptor].accesses.append(op)
        elif isinstance(op, xegpu.UpdateNdOffsetOp):
            families[op.descriptor].updates.append(op)
        elif not _follows_type(op):
            for family in filter(None, map(families.get, op.operands)):
                family.is_traceable = False
    return families


def _follows_type(user: Operation) -> bool:
    return isinstance(user.parent_op if isinstance(user, scf.YieldOp) else user, BlockAccess | _MAKERS)
