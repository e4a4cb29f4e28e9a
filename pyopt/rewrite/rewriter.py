"""Every edit that a pass makes to existing IR goes through a `Rewriter`. An op in no block may be edited directly."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from pyopt.decl import Op, is_dead
from pyopt.diagnostics import NOWHERE, Decline
from pyopt.ir import Attribute, Block, Builder, Operation, Region, Type, Value
from pyopt.ir.core import OpT
from pyopt.rewrite.report import Report

RewriteT = TypeVar("RewriteT", bound=Callable[[Any, "Rewriter"], object])


class Rewriter(Builder):
    """A builder that also changes and erases ops. `attempt` sets its insertion point."""

    def __init__(self, report: Report) -> None:
        super().__init__(Block())
        self.report = report
        self.edits = 0
        """Grows with every change, so that a driver can tell whether a pattern did anything."""
        self._built: dict[Operation, None] = {}
        self._existing_ir_changed = False

    def attempt(self, op: OpT, rewrite: Callable[[OpT, Rewriter], object]) -> bool:
        """Call `rewrite(op, self)`, inserting before `op` and with its location. Say whether the IR changed.

        If it raises `Decline`, the ops that it built are dropped and the reason is reported at `op`.
        """
        return self.attempt_each(op, (rewrite,)) is not None

    def attempt_each(self, op: OpT, rewrites: Iterable[RewriteT]) -> RewriteT | None:
        """Like `attempt`, for one after the other. Return the first that changes the IR."""
        block, before = op.parent or op.block, self.edits
        self.location, self._existing_ir_changed = op.location, False
        for rewrite in rewrites:
            self.block, self.anchor = block, op
            if self._built:
                self._built = {}
            try:
                rewrite(op, self)
            except Decline as reason:
                if self._existing_ir_changed:
                    raise AssertionError(f"declined after changing the IR: {reason}") from reason
                for built in reversed(self._built):
                    self._discard(built)
                self.edits = before
                self.report.declined(op, str(reason))
            if self.edits != before:
                return rewrite
        return None

    def touched(self, op: Operation) -> None:
        """A driver overrides this to learn of each op that is new, has changed, or may have become dead."""

    def _released(self, values: Iterable[Value]) -> None:
        """These have lost a use. With one use left, its user may now match a pattern."""
        for value in values:
            if len(value.uses) < 2:
                owner = value.producer or (None if value.uses else value.block.parent_op)
                if owner is not None:
                    self.touched(owner)
                for user, _ in value.uses:
                    self.touched(user)
            elif value.producer is not None and len(value.producer.results) > 1:
                self.touched(value.producer)

    def _changing(self, op: Operation) -> None:
        self.edits += 1
        if not self._existing_ir_changed and op not in self._built:
            self._existing_ir_changed = not self._built or self._built.keys().isdisjoint(op.ancestors())

    def insert(self, op: OpT) -> OpT:
        super().insert(op)
        self.edits += 1
        self._built[op] = None
        for inner in op.walk() if op.regions else (op,):
            if inner.location is NOWHERE:
                inner.location = op.location
            self.touched(inner)
        return op

    def erase(self, op: Operation) -> None:
        """Erase an op whose results have no uses."""
        for result in op.results:
            assert not result.uses, f"erasing {op.name}, which is still used"
        self._changing(op)
        if self.anchor is op:
            self.anchor = op.next
        operands = [operand for inner in op.walk() for operand in inner.operands] if op.regions else op.operands
        self._discard(op)
        if operands:
            self._released(operands)

    def _discard(self, op: Operation) -> None:
        for listener in self.report.listeners if op.parent else ():
            for inner in op.walk():
                listener.op_erased(inner)
        op.erase()

    def _tell_replaced(self, op: Operation, values: Sequence[Value | None], new: Operation | None) -> None:
        """None stands for a result that is dropped."""
        if new is None and len(producers := {value.producer for value in values if value}) == 1:
            new = producers.pop()
        for listener in self.report.listeners:
            if new is not None:
                listener.op_replaced(op, new)
            for result, value in zip(op.results, values, strict=True):
                if value is not None:
                    listener.value_replaced(result, value)

    def erase_dead(self, ops: Iterable[Operation | None]) -> None:
        """Erase those of `ops` that are dead, and then the producers that this leaves dead, and so on."""
        pending = list(ops)
        while pending:
            op = pending.pop()
            if op is not None and op.parent is not None and is_dead(op):
                pending += [operand.producer for inner in op.walk() for operand in inner.operands]
                self.erase(op)

    def replace(self, op: Operation, values: Sequence[Value]) -> None:
        """Send the users of the op's results to `values`, and erase it."""
        if isinstance(values, Value) or (values and isinstance(values[0], Operation)):
            raise TypeError("replace() takes a list of values; for an op, use replace_with()")
        self._replace(op, values, None)

    def _replace(self, op: Operation, values: Sequence[Value | None], new: Operation | None) -> None:
        if len(values) != len(op.results):
            raise ValueError(f"{op.name} has {len(op.results)} results, but got {len(values)} values to replace them")
        if self.report.listeners:
            self._tell_replaced(op, values, new)
        self._changing(op)
        for result in op.results:
            if not self._existing_ir_changed:
                for user, _ in result.uses:
                    self._changing(user)
            for user, _ in result.uses:
                self.touched(user)
            result.replace_all_uses_with(values[result.position] or result)
        self.erase(op)

    def replace_with(self, op: Operation, new: OpT, values: Sequence[Value | None] | None = None) -> OpT:
        """Insert `new`, unless it is in a block, and let it take over from `op`.

        If their results do not match one to one, `values` has a value for each old result, or None for an unused one.
        """
        if new.parent is None:
            self.insert(new)
        self._replace(op, new.results if values is None else values, new)
        return new

    def replace_uses(self, old: Value, new: Value, where: Callable[[Operation], bool] | None = None) -> None:
        """Send all users of `old` to `new`, or only those for which `where` holds."""
        for listener in self.report.listeners if where is None and old is not new else ():
            listener.value_replaced(old, new)
        for user, position in list(old.uses) if old is not new else ():
            if where is None or where(user):
                self._changing(user)
                user.set_operand(position, new)
                self.touched(user)
        self._released([old])

    def set_operand(self, op: Operation, position: int, value: Value) -> None:
        self._changing(op)
        old = op.operands[position]
        op.set_operand(position, value)
        self.touched(op)
        self._released([old])

    def update(self, op: Op, **fields: Any) -> None:
        """Give operand and property fields new values, in place."""
        self._changing(op)
        old = op.operands
        op.assign(**fields)
        self.touched(op)
        self._released(old)

    def set_attributes(self, op: Operation, changes: Mapping[str, Attribute | None]) -> None:
        """Set attributes that the op does not declare; None removes one."""
        self._changing(op)
        op.attributes = op.attributes.updated(changes)
        self.touched(op)

    def set_properties(self, op: Operation, changes: Mapping[str, Attribute | None]) -> None:
        """Like `update`, for properties as they are stored; None removes one."""
        self._changing(op)
        op.properties = op.properties.updated(changes)
        self.touched(op)

    def set_type(self, value: Value, type: Type) -> None:
        owner = value.producer or value.block.parent_op
        for op in [*filter(None, [owner]), *value.users]:
            self._changing(op)
            self.touched(op)
        value.type = type

    def move(self, op: Operation) -> None:
        """Move an op to the insertion point."""
        self._changing(op)
        if self.anchor is op:
            self.anchor = op.next
        op.detach()
        self.block.insert_before(self.anchor, op)
        self.touched(op)

    def inline(self, block: Block, arguments: Sequence[Value] = ()) -> list[Value]:
        """Move a block's ops to the insertion point, with `arguments` for its own. Return what it yields."""
        for argument, value in zip(block.arguments, arguments, strict=True):
            self.replace_uses(argument, value)
        *ops, terminator = block.ops
        for op in ops:
            self.move(op)
        yielded = list(terminator.operands)
        self.erase(terminator)
        return yielded

    def _changing_inside(self, region: Region | None) -> None:
        if region is not None and region.parent is not None:
            self._changing(region.parent)
            self.touched(region.parent)

    def add_argument(self, block: Block, type: Type) -> Value:
        self._changing_inside(block.parent)
        return block.add_argument(type, self.location)

    def erase_arguments(self, block: Block, positions: Iterable[int]) -> None:
        """They must have no uses."""
        self._changing_inside(block.parent)
        block.erase_arguments(positions)

    def erase_blocks(self, region: Region, blocks: Iterable[Block]) -> None:
        """Only they may use what they define, or branch to each other."""
        erased = dict.fromkeys(blocks)
        if erased:
            self._changing_inside(region)
            ops = [op for block in erased for op in block.ops]
            operands = [operand for op in ops for inner in op.walk() for operand in inner.operands]
            for op in ops:
                self._discard(op)
            region.blocks = [block for block in region.blocks if block not in erased]
            self._released(value for value in operands if value.producer is None or value.producer.parent)

    def take_region(self, region: Region) -> Region:
        """Move the blocks to a new region, for the op that is about to replace their owner."""
        self._changing_inside(region)
        return Region(region.take_blocks())

    def replace_region(self, region: Region, new: Region) -> None:
        """Erase the blocks of `region`, and move those of `new` there."""
        self.erase_blocks(region, region.blocks)
        self.insert_blocks(region, 0, new.take_blocks())

    def insert_blocks(self, region: Region, position: int, blocks: Sequence[Block]) -> None:
        """They must be in no region."""
        self._changing_inside(region)
        region.blocks[position:position] = blocks
        for block in blocks:
            block.parent = region
            for op in block.ops:
                for inner in op.walk():
                    self.touched(inner)
