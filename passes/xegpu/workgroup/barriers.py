"""Workgroup-level ops run one after another. Once subgroups run them, barriers must keep that order in memory."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from pyopt import ir
from pyopt.analysis.aliases import storages_of
from pyopt.analysis.flow import may_repeat
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Effect, Op
from pyopt.dialects import gpu, xegpu
from pyopt.ir import Operation, Value
from pyopt.ir.walks import blocks_of, known_ops
from pyopt.passes.xegpu.descriptors import folded, geometry_of, parts_of_address
from pyopt.passes.xegpu.lanes import WHOLE, idle_axes
from pyopt.passes.xegpu.rules.blocks import spread_in_memory
from pyopt.passes.xegpu.units import blaming, frees_shared_buffer, is_private
from pyopt.passes.xegpu.workgroup.layouts import WorkgroupLayouts

_ANYWHERE = "anywhere"
_FIRST_SUBGROUP = "the first subgroup"


class _Access(NamedTuple):
    storage: Hashable
    is_write: bool
    owners: Hashable | None
    """Equal for two accesses if each element that both touch is touched by one and the same subgroup."""


_Pending = dict[Hashable, set[_Access]]
"""By storage, the accesses that no barrier has followed yet."""


def needing_barriers(function: gpu.GPUFuncOp, layouts: WorkgroupLayouts, *, is_exact: bool) -> set[Operation]:
    """The ops that must wait for all subgroups. Arguments of the kernel are taken not to overlap."""
    finder = _Finder(layouts, is_exact=is_exact)
    finder.walk(function.region.blocks[0].ops, {})
    return finder.waiting


class _Finder:
    def __init__(self, layouts: WorkgroupLayouts, *, is_exact: bool) -> None:
        self.layouts, self.is_exact = layouts, is_exact
        self.waiting: set[Operation] = set()
        self._bounds = ValueBounds()
        self._accesses: dict[Operation, list[_Access]] = {}
        for op in layouts.ops:
            with blaming(op):
                self._accesses[op] = self._accesses_of(op)
        # Only what is written can be raced for.
        written = {access.storage for found in self._accesses.values() for access in found if access.is_write}
        for found in self._accesses.values() if _ANYWHERE not in written else ():
            found[:] = [access for access in found if access.storage in written or access.storage == _ANYWHERE]

    def walk(self, ops: Iterable[Operation], pending: _Pending) -> _Pending:
        for op in ops:
            accesses = self._accesses.get(op, ())
            if any(_clashes(access, pending) for access in accesses):
                self.waiting.add(op)
            if op in self.waiting or (isinstance(op, gpu.BarrierOp) and op.address_spaces is None):
                pending = {}
            _add(pending, accesses)
            if may_repeat(op):
                _add(pending, (access for inner in known_ops(op) for access in self._accesses.get(inner, ())))
            for block in blocks_of(op):
                inside = self.walk(block.ops, {storage: set(found) for storage, found in pending.items()})
                _add(pending, (access for found in inside.values() for access in found))
        return pending

    def _accesses_of(self, op: Operation) -> list[_Access]:
        if not isinstance(op, Op) or (effects := op.own_effects()) is Effect.NONE:
            return []
        is_write, owners = effects is not Effect.READ, None
        if isinstance(op, xegpu.PrefetchNdOp | xegpu.PrefetchOp) or frees_shared_buffer(op):
            return []
        if isinstance(op, xegpu.LoadNdOp | xegpu.StoreNdOp):
            memories = [maker.source for maker in self.layouts.families[op.descriptor].makers]
            owners = self._owners(op)
        elif isinstance(op, xegpu.LoadGatherOp | xegpu.StoreScatterOp):
            memories = [op.dest if isinstance(op, xegpu.StoreScatterOp) else op.source]
        elif isinstance(op, xegpu.LoadMatrixOp | xegpu.StoreMatrixOp):
            view = op.mem_desc.producer
            memories = [view.source if isinstance(view, xegpu.CreateMemDescOp) else op.mem_desc]
        else:
            memories = [each for each in op.operands if isinstance(each.type, ir.MemRefType) and not is_private(each)]
            owners = _FIRST_SUBGROUP if is_write else None
        return [_Access(storage, is_write, owners) for memory in memories for storage in _storages(memory)]

    def _owners(self, op: xegpu.LoadNdOp | xegpu.StoreNdOp) -> Hashable | None:
        maker, spread = op.descriptor.producer, self.layouts.of_access(op)
        if isinstance(op, xegpu.LoadNdOp):
            spread = spread_in_memory(op, spread)
            if not self.is_exact or idle_axes(spread.axes, self.layouts.unit.lanes):
                return None
        if not isinstance(maker, xegpu.CreateNdDescOp) or maker.offsets or op.descriptor.type.array_length > 1:
            return None
        shifts = [
            0 if axis == WHOLE or self._bounds.proves_multiple(offset, axis.lanes * axis.run) else folded(offset)
            for axis, offset in zip(spread.axes, op.offsets, strict=False)
        ]
        parts = (maker.source, *geometry_of(maker).strides, *shifts)
        # A value that a loop computes is not the same number in the next step.
        if any(isinstance(part, Value) and part.block.parent_op is not self.layouts.unit.root for part in parts):
            return None
        return parts, spread.axes


def _storages(memory: Value) -> Iterable[Hashable]:
    """Of a memref, or of the one that an address is computed from."""
    if not isinstance(memory.type, ir.MemRefType):
        buffers = [part for part in parts_of_address(memory) if isinstance(part.type, ir.MemRefType)]
        if len(buffers) != 1:
            return [_ANYWHERE]
        (memory,) = buffers
    return storages_of(memory) or [_ANYWHERE]


def _add(pending: _Pending, accesses: Iterable[_Access]) -> None:
    for access in accesses:
        known = pending.setdefault(access.storage, set())
        # Accesses with different owners cannot both agree with a later one, so one without owners stands for them.
        is_alike = all(each == access for each in known if each.is_write == access.is_write)
        known.add(access if is_alike else access._replace(owners=None))


def _clashes(access: _Access, pending: _Pending) -> bool:
    storages = pending if access.storage == _ANYWHERE else (access.storage, _ANYWHERE)
    return any(
        (earlier.is_write or access.is_write) and (access.owners is None or earlier.owners != access.owners)
        for storage in storages
        for earlier in pending.get(storage, ())
    )
