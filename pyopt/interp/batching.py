"""Decides from its text whether a counted loop is worth an attempt as a batch, and how."""

from __future__ import annotations

from typing import NamedTuple

from pyopt import ir
from pyopt.analysis.flow import captured_values
from pyopt.decl import Effect, Op
from pyopt.interp import accumulators
from pyopt.interp.accumulators import Members
from pyopt.interp.in_place import versions
from pyopt.interp.routine import unwrapped
from pyopt.ir import Block, Operation, Value


class Plan(NamedTuple):
    held: list[int]
    """The positions of the carried tensors that the steps update in place."""
    summed: list[int]
    """Those of the carried values that they only add to."""
    members: Members
    """What lies on the way of those, and of the accumulators in memory."""
    scratch: list[Value]
    """Allocations from outside that nothing but the loop uses. Each step may get its own."""


def plan_of(body: Block) -> Plan | None:
    """None if a step hands the next anything else, or if the steps plainly write one place."""
    scratch = _scratch(body)
    fixed = _Fixed(body, scratch)
    plan = Plan([], [], accumulators.in_memory(body, fixed.is_written_by), scratch)
    for position, (argument, yielded) in enumerate(zip(body.arguments[1:], body.terminator.operands, strict=True)):
        if argument is yielded:
            continue
        is_tensor = isinstance(argument.type, ir.TensorType) and not isinstance(argument.type.element, ir.VectorType)
        chain = versions(body, argument) if is_tensor else None
        if chain is not None and chain[1] == position and not fixed.is_updated_by(chain[0]):
            plan.held.append(position)
        elif (members := accumulators.of_carried(body, position)) is not None:
            plan.summed.append(position)
            plan.members.extend(members)
        else:
            return None
    on_the_way = set(plan.members)
    return None if any(fixed.is_written_by(op) for op in fixed.ops if op not in on_the_way) else plan


def _scratch(body: Block) -> list[Value]:
    def is_only_used_here(value: Value) -> bool:
        return all(body.ancestor_of(user) or _effects(user) is Effect.FREE for user, _ in value.uses)

    captured = {value: None for op in body.ops for value in captured_values(op) if value.block is not body}
    memrefs = (value for value in captured if isinstance(value.type, ir.MemRefType) and value.producer)
    return [value for value in memrefs if _effects(value.producer) is Effect.ALLOCATE and is_only_used_here(value)]


def _effects(op: Operation | None) -> Effect:
    return op.own_effects() if isinstance(op, Op) else Effect.ANY


class _Fixed:
    """The places that plainly ignore a loop's counter. A wrong guess costs only time."""

    def __init__(self, body: Block, scratch: list[Value]) -> None:
        self.ops = [op for outer in body.ops for op in outer.walk()]
        self._varying: set[Value] = {body.arguments[0], *scratch}
        for op in self.ops:
            if varies := not self._varying.isdisjoint(op.operands):
                self._varying.update(
                    value for region in op.regions for block in region.blocks for value in block.arguments
                )
            if varies or op.regions or Effect.ALLOCATE in _effects(op):
                self._varying.update(op.results)

    def _has_fixed_indices(self, op: Operation) -> bool:
        return not any(value in self._varying for value in op.operands if ir.element_type(value.type) is ir.index)

    def is_written_by(self, op: Operation) -> bool:
        """Whether the op writes such a place of a memref."""
        if not isinstance(op := unwrapped(op), Op) or _effects(op) is Effect.ANY:
            return False
        memrefs = (at for at, value in enumerate(op.operands) if isinstance(value.type, ir.MemRefType))
        is_written = any(Effect.WRITE in op.effects_on(at) for at in memrefs if op.operands[at] not in self._varying)
        return is_written and self._has_fixed_indices(op)

    def is_updated_by(self, chain: list[Value]) -> bool:
        """Whether one of the later versions of a tensor, in this loop or one inside it, is new in such a place."""
        for version in chain[1:]:
            assert version.producer is not None
            if isinstance(loop := accumulators.role_of(op := unwrapped(version.producer)), accumulators.Carries):
                inner = versions(loop.body, loop.body.arguments[1 + version.position])
                if inner is not None and self.is_updated_by(inner[0]):
                    return True
            elif not op.regions and self._has_fixed_indices(op):
                return True
        return False
