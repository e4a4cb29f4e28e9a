"""Which descriptors must have one type, and so one layout and one cut into pieces."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.analysis.flow import flows_of
from pyopt.dialects import scf, xegpu
from pyopt.ir import Operation, Value

BlockAccess = xegpu.LoadNdOp | xegpu.StoreNdOp | xegpu.PrefetchNdOp
_MAKERS = xegpu.CreateNdDescOp | xegpu.UpdateNdOffsetOp | scf.ForOp | scf.IfOp


class Family:
    """Descriptors that flow into each other through offset updates, loops and branches."""

    def __init__(self, type: xegpu.TensorDescType) -> None:
        self.type = type
        self.members: list[Value] = []
        self.accesses: list[BlockAccess] = []
        self.is_pinned = False
        """Whether one of them comes from or goes to a place where its type cannot follow a change."""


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
                pending += neighbours[value]
    for op in ops:
        if isinstance(op, BlockAccess):
            families[op.descriptor].accesses.append(op)
    return families


def _follows_type(user: Operation) -> bool:
    return isinstance(user.parent_op if isinstance(user, scf.YieldOp) else user, BlockAccess | _MAKERS)
