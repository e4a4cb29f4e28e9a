"""What the rule of a step works with."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from pyopt import ir
from pyopt.decl import Size, constant_int
from pyopt.decl.dispatch import RuleTable
from pyopt.diagnostics import Decline, Diagnostic
from pyopt.dialects import arith, transform, vector
from pyopt.dialects.arith.build import index_value
from pyopt.dialects.transform.base import Edit, Entry, Query, Step
from pyopt.ir import Operation, Value
from pyopt.loader import Catalog
from pyopt.passes.schedules.handles import Handles, Item
from pyopt.pipeline.base import Stages
from pyopt.rewrite import Report, Rewriter

T = TypeVar("T")
Made = Sequence[Iterable[Item | None] | Item | None]
"""For each result of a step: an item, several, or none."""


class StepDeclined(Exception):
    """A step cannot do its work on this payload. `failures(suppress)` skips it."""

    def __init__(self, step: Operation, reason: str, op: Operation | None = None) -> None:
        super().__init__(reason)
        notes = [] if op is None else [Diagnostic("note", f"this '{op.name}': {reason}", op.location)]
        self.diagnostic = Diagnostic("error", f"'{step.name}' declined: {reason}", step.location, notes)


class Context:
    """One step of a running schedule, with the items of its operands."""

    def __init__(self, step: Step, handles: Handles, report: Report, stages: Stages, catalog: Catalog) -> None:
        self.step, self.handles, self.report, self.stages, self.catalog = step, handles, report, stages, catalog
        self.rewriter = Rewriter(report)
        self._items = {operand: handles.items(operand, step) for operand in step.operands}

    def decline(self, reason: str, op: Operation | None = None) -> StepDeclined:
        return StepDeclined(self.step, reason, op)

    def items(self, handle: Value) -> list[Item]:
        return self._items[handle]

    def ops(self, handle: Value) -> list[Operation]:
        found = [item for item in self._items[handle] if isinstance(item, Operation)]
        if len(found) < len(self._items[handle]):
            raise self.decline(f"expected a handle to ops, but got a {handle.type}")
        return found

    def one_op(self, handle: Value) -> Operation:
        if len(found := self.ops(handle)) != 1:
            raise self.decline(f"expected a handle to one op, but it has {len(found)}")
        return found[0]

    @property
    def targets(self) -> list[Operation]:
        assert isinstance(self.step, Edit | Query)
        return self.ops(self.step.target)

    def rewrite_each(self, kind: Any, rewrite: Callable[[Any], Made | None]) -> Made:
        """Call `rewrite` on each target, which must be a `kind`, with the rewriter before it. Join what they make."""
        joined: list[list[Item]] = [[] for _ in self.step.results]
        for op in self.targets:
            if not isinstance(op, kind):
                raise self.decline(f"it does not apply to '{op.name}'", op)
            if op.parent is None:
                raise self.decline("its target is the top-level op, or is gone", op)
            made = self.attempt(op, lambda op: rewrite(op) or ())
            if len(made) != len(joined):
                raise self.decline(f"it has {len(joined)} results, but made {len(made)} handles", op)
            for items, each in zip(joined, made, strict=True):
                items += as_items(each)
        return joined

    def attempt(self, op: Operation, rewrite: Callable[[Any], T]) -> T:
        """If the rewrite declines, so does the step."""
        outcome: list[T | Decline] = []

        def run(op: Operation, rewriter: Rewriter) -> None:
            try:
                outcome.append(rewrite(op))
            except Decline as reason:
                outcome.append(reason)
                raise

        self.rewriter.attempt(op, run)
        if isinstance(made := outcome[0], Decline):
            raise self.decline(str(made), op)
        return made

    def sizes(self, entries: Sequence[Entry], op: Operation) -> list[Size]:
        """For the target `op`. A handle has one item for all targets, or one for each. Scalable sizes emit ops."""
        found = []
        for size, is_scalable in entries:
            if isinstance(size, Value):
                items = self._items[size]
                if len(items) not in (1, len(self.targets)):
                    raise Decline(f"expected a size for each of {len(self.targets)} targets, but got {len(items)}")
                size = self.size_of(items[self.targets.index(op) if len(items) > 1 else 0], op)
            if isinstance(size, int) and size < 0:
                raise Decline(f"expected sizes from 0 up, but got {size}")
            found.append(_times_vscale(self.rewriter, size) if is_scalable else size)
        return found

    def numbers(self, entries: Sequence[Entry], op: Operation) -> list[int]:
        found = [size for size in self.sizes(entries, op) if isinstance(size, int)]
        if len(found) < len(entries):
            raise Decline("unsupported: a size is scalable, or known only at run time")
        return found

    def size_of(self, item: Item, user: Operation) -> Size:
        """A parameter's number, or an index that the payload has computed before `user`."""
        if isinstance(item, ir.IntegerAttr):
            return item.value
        value = item.results[0] if isinstance(item, Operation) and len(item.results) == 1 else item
        if not isinstance(value, Value) or value.type is not ir.index:
            raise Decline("expected a size to be an integer, an index, or an op that gives one index")
        if (known := constant_int(value)) is not None:
            return known
        around = value.block.ancestor_of(user)
        if around is None or (value.producer and not value.producer.is_before(around)):
            raise Decline("a size is not computed before this op")
        return value


def _times_vscale(builder: Rewriter, size: Size) -> Value:
    scale = builder.insert(vector.VectorScaleOp()).result
    return builder.insert(arith.MulIOp(lhs=index_value(builder, size), rhs=scale)).result


def as_items(made: Iterable[Item | None] | Item | None) -> list[Item]:
    several = [made] if made is None or isinstance(made, Item) else made
    return [each for each in several if each is not None]


def check_type(step: Operation, handle: Value, items: Sequence[Item]) -> None:
    if isinstance(handle.type, transform.OperationType):
        for item in items:
            if isinstance(item, Operation) and item.name != handle.type.op_name:
                raise StepDeclined(step, f"a handle of type {handle.type} cannot stand for a '{item.name}'", item)


RULES = RuleTable[Context, Made | None]()
rule = RULES.rule
