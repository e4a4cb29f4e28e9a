"""Every edit that a pass makes goes through a `Rewriter`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from pyopt.decl import Op, is_dead
from pyopt.diagnostics import NOWHERE, Decline
from pyopt.ir import Attribute, Block, Builder, Operation, Type, Value
from pyopt.ir.core import OpT
from pyopt.rewrite.report import Report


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
        self.block, self.anchor, self.location = op.block, op, op.location
        self._built, self._existing_ir_changed, before = {}, False, self.edits
        try:
            rewrite(op, self)
        except Decline as reason:
            if self._existing_ir_changed:
                raise AssertionError(f"declined after changing the IR: {reason}") from reason
            for built in reversed(self._built):
                built.erase()
            self.edits = before
            self.report.declined(op, str(reason))
        return self.edits != before

    def touched(self, op: Operation) -> None:
        """A driver overrides this to learn of each op that is new, has changed, or may have become dead."""

    def _released(self, values: Iterable[Value]) -> None:
        """These have lost a use. With one use left, its user may now match a pattern."""
        for value in values:
            if value.producer is not None:
                self.touched(value.producer)
            elif not value.uses and (owner := value.block.parent_op) is not None:
                self.touched(owner)
            if len(value.uses) == 1:
                self.touched(next(iter(value.uses))[0])

    def _changing(self, op: Operation) -> None:
        self.edits += 1
        if not self._existing_ir_changed and op not in self._built:
            self._existing_ir_changed = self._built.keys().isdisjoint(op.ancestors())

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
        assert not any(result.uses for result in op.results), f"erasing {op.name}, which is still used"
        self._changing(op)
        if self.anchor is op:
            self.anchor = op.next
        operands = [operand for inner in op.walk() for operand in inner.operands] if op.regions else op.operands
        op.erase()
        self._released(operands)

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
        for result, value in zip(op.results, values, strict=True):
            self.replace_uses(result, value)
        self.erase(op)

    def replace_with(self, op: Operation, new: OpT) -> OpT:
        """Insert `new`, and let it take over from `op`."""
        self.replace(op, self.insert(new).results)
        return new

    def replace_uses(self, old: Value, new: Value, where: Callable[[Operation], bool] | None = None) -> None:
        """Send all users of `old` to `new`, or only those for which `where` holds."""
        if old is new:
            return
        for user, position in list(old.uses):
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
