"""Who has to free a buffer: at any time exactly one value owns each allocation, and a block frees what it owns."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt import ir
from pyopt.analysis.aliases import base_buffer
from pyopt.analysis.flow import owner_of
from pyopt.decl import Op
from pyopt.dialects import arith, memref
from pyopt.dialects.arith.build import constant
from pyopt.dialects.scf.build import if_else
from pyopt.ir import Builder, MemRefType, Value
from pyopt.passes.bufferize.lifetimes import Group, Groups

Ownership = bool | Value
"""Known, or an `i1` that says it at run time."""


def as_value(builder: Builder, ownership: Ownership) -> Value:
    return constant(builder, ownership, ir.i1) if isinstance(ownership, bool) else ownership


class Owners:
    """The values that may own an allocation at some point of a block, by group."""

    def __init__(self, groups: Groups, allocations: set[Value]) -> None:
        self._groups, self._allocations = groups, allocations
        self.by_group: dict[Group, dict[Value, Ownership]] = {}

    def copy(self) -> Owners:
        twin = Owners(self._groups, self._allocations)
        twin.by_group = {group: dict(owners) for group, owners in self.by_group.items()}
        return twin

    def add(self, value: Value, ownership: Ownership) -> None:
        if ownership is not False:
            self.by_group.setdefault(self._groups.of(value), {})[value] = ownership

    def hand_over(self, value: Value, builder: Builder) -> Ownership:
        """Take the ownership of the value's allocation from whoever has it. Only a doubt costs a comparison."""
        owners, base = self.by_group.get(self._groups.of(value), {}), base_buffer(value)
        taken = owners.pop(base, False)
        if taken is True or base.block.parent is not builder.block.parent or self._is_never_owned(base):
            return taken
        for owner, ownership in list(owners.items()):
            if {owner, base} <= self._allocations:
                continue
            first, second = (memref.ExtractAlignedPointerAsIndexOp(source=each) for each in (owner, value))
            addresses = builder.insert(first).aligned_pointer, builder.insert(second).aligned_pointer
            moves: Value = builder.insert(arith.CmpIOp(predicate="eq", lhs=addresses[0], rhs=addresses[1])).result
            if isinstance(ownership, Value):
                moves = builder.insert(arith.AndIOp(lhs=ownership, rhs=moves)).result
            owners[owner] = builder.insert(arith.XOrIOp(lhs=as_value(builder, ownership), rhs=moves)).result
            taken = builder.insert(arith.OrIOp(lhs=taken, rhs=moves)).result if isinstance(taken, Value) else moves
        return taken

    def _is_never_owned(self, base: Value) -> bool:
        origin = owner_of(base)
        return base not in self._allocations and isinstance(origin, Op) and origin.storage_of(base) is not None

    def free(self, group: Group, builder: Builder) -> None:
        for owner, ownership in self.by_group.pop(group).items():

            def deallocate(buffer: Value = owner) -> Sequence[Value]:
                builder.insert(memref.DeallocOp(memref=self._allocation_of(buffer, builder)))
                return ()

            if isinstance(ownership, Value):
                if_else(builder, ownership, (), deallocate)
            else:
                deallocate()

    def _allocation_of(self, buffer: Value, builder: Builder) -> Value:
        """A view itself may not be freed."""
        type = buffer.type
        if not isinstance(type, MemRefType) or type.strided is None:
            return buffer
        if buffer in self._allocations and (type.layout is None or isinstance(buffer.producer, memref.AllocOp)):
            return buffer
        indices = [ir.index] * type.rank
        parts = memref.ExtractStridedMetadataOp(
            source=buffer,
            base_buffer=type.replaced(shape=(), layout=None),
            offset=ir.index,
            sizes=indices,
            strides=indices,
        )
        return builder.insert(parts).base_buffer
