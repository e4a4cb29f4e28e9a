"""Folds ops, and keeps one copy of each constant at the top of its function."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.decl import Commutative, ConstantLike, Op
from pyopt.dialects import arith
from pyopt.ir import Attribute, Block, DictionaryAttr, Operation, Type, Value
from pyopt.loader import dialect_of, dialect_part
from pyopt.rewrite import Pattern, Report, Rewriter, rewrite_greedily


def canonical_patterns(kind: type[Operation]) -> Sequence[Pattern]:
    """Those of the op's dialect. The driver picks the ones that select the op.

    A dialect may list `PARTS`: modules with more patterns, each imported only for the kinds of op that it names.
    """
    dialect = dialect_of(getattr(kind, "declared_as", ""))
    if (canonical := dialect_part(dialect, "canonical")) is None:
        return ()
    needed = [name for name, kinds in getattr(canonical, "PARTS", {}).items() if issubclass(kind, kinds)]
    modules = [canonical, *(dialect_part(dialect, f"canonical.{name}") for name in needed)]
    return [pattern for module in modules for pattern in getattr(module, "PATTERNS", ())]


def rewrite_and_fold(
    root: Operation, patterns: Sequence[Pattern], report: Report, canonicalized: tuple[type[Operation], ...] = ()
) -> bool:
    """Like `rewrite_greedily`, but it also folds, as MLIR's driver does, and canonicalizes some kinds of op."""
    folder = Folder(root)

    def patterns_for(kind: type[Operation]) -> list[Pattern]:
        canonical = canonical_patterns(kind) if issubclass(kind, canonicalized) else ()
        return [*folder.patterns_for(kind), *patterns, *canonical]

    return rewrite_greedily(root, patterns_for, report)


class Folder:
    """Its methods are patterns. Use one `Folder` for one run of the driver."""

    def __init__(self, root: Operation) -> None:
        self.root = root
        self._constants: dict[tuple[Block, Attribute, Type], Operation] = {}
        self._homes: dict[Block | None, Block] = {}

    def patterns_for(self, kind: type[Operation]) -> list[Pattern]:
        if issubclass(kind, ConstantLike):
            return [self.share_constant]
        can_fold = issubclass(kind, Commutative) or (issubclass(kind, Op) and kind.fold is not Op.fold)
        return [self.fold] if can_fold else []

    def fold(self, op: Op, rewriter: Rewriter) -> None:
        """It also puts the constant last among operands that commute."""
        constants = []
        for operand in op.operands:
            producer = operand.producer
            constants.append(producer.constant_value() if isinstance(producer, ConstantLike) else None)
        if len(constants) == 2 and constants[0] and not constants[1] and isinstance(op, Commutative):
            first, second = op.operands
            rewriter.set_operand(op, 0, second)
            rewriter.set_operand(op, 1, first)
            return
        folded = op.fold(constants)
        if folded is None:
            return
        if isinstance(folded, Value) and folded.producer is not op:
            rewriter.replace(op, (folded,))
            return
        outcomes = [folded] if isinstance(folded, (Value, Attribute)) else folded
        if any(isinstance(outcome, Value) and outcome.producer is op for outcome in outcomes):
            return  # a cycle, which a graph region or unreachable code can have
        values = [each if isinstance(each, Value) else self.constant(each, op, rewriter) for each in outcomes]
        rewriter.replace(op, values)

    def constant(self, value: Attribute, user: Operation, rewriter: Rewriter) -> Value:
        home = self._home(user)
        key = home, value, getattr(value, "type")  # noqa: B009
        known = self._constants.get(key)
        if known is None or known.parent is None:
            known = self._constants[key] = arith.ConstantOp.create((), key[2:], DictionaryAttr((("value", value),)))
            rewriter.set_at_start(home)
            rewriter.insert(known)
        return known.results[0]

    def share_constant(self, op: ConstantLike, rewriter: Rewriter) -> None:
        """The number of constants that are repeated, or not at the top, shrinks."""
        home = self._homes.get(op.parent) or self._home(op)
        key = home, op.constant_value(), op.results[0].type
        known = self._constants.get(key)
        if op.attributes.items or known is op:
            return
        if known is None or known.parent is None:
            self._constants[key] = op
            self._move_home(op, home, rewriter)
        else:
            rewriter.replace(op, known.results)

    def _move_home(self, op: Operation, home: Block, rewriter: Rewriter) -> None:
        """A constant among the leading constants of its home stays; any other goes in front of them."""
        previous = op.previous
        is_leading = previous is None or (
            isinstance(previous, ConstantLike)
            and self._constants.get((home, previous.constant_value(), previous.results[0].type)) is previous
        )
        if op.parent is not home or not is_leading:
            rewriter.set_at_start(home)
            rewriter.move(op)

    def _home(self, op: Operation) -> Block:
        """The entry block of the nearest region that constants must not leave."""
        block = op.block
        if block not in self._homes:
            owner = block.parent_op
            assert block.parent is not None and owner is not None
            is_boundary = owner is self.root or owner.is_isolated or not isinstance(owner, Op) or owner.keeps_constants
            self._homes[block] = block.parent.blocks[0] if is_boundary else self._home(owner)
        return self._homes[block]
