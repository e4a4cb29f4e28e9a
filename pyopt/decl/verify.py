"""The verifier: fields, each op's own rules, block structure, dominance and symbols."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from pyopt import ir, memories
from pyopt.decl.field_checks import check_fields, check_structure
from pyopt.decl.interfaces import (
    Analyzed,
    Branch,
    Symbols,
    SymbolTable,
    SymbolUser,
    check_same_types,
    symbol_name,
)
from pyopt.decl.op import Op
from pyopt.diagnostics import Diagnostic, Error, Invalid
from pyopt.ir import Block, Operation, Region, Value, types_of
from pyopt.ir.dominance import dominator_tree
from pyopt.limits import MAX_NESTING


class InvalidOp(Error):
    """The verifier's error. `ops` has the op of each diagnostic, so that the reporter can show it."""

    def __init__(self, op: Operation, message: str, *notes: Diagnostic) -> None:
        super().__init__(Diagnostic("error", f"'{op.name}' op {message}", op.location, notes))
        self.ops = [op]


def verify(root: Operation, symbols: Symbols | None = None) -> None:
    """Raise `InvalidOp` if `root` or an op inside it is wrong. Its operands are taken as given.

    As in MLIR, the error has the first fault of each isolated op, such as a function, or else of each symbol table.
    """
    verifier = _Verifier(root)
    verifier.isolated(root, len(list(root.ancestors())))
    symbols = symbols or Symbols()
    faults: dict[Operation | None, InvalidOp] = {}
    for op in verifier.symbol_users:
        try:
            if not symbols.may_mean_unknown_op(op):
                op.verify_symbols(symbols)
        except Invalid as fault:
            faults.setdefault(op.enclosing(SymbolTable), InvalidOp(op, str(fault)))
    _raise_as_one(*faults.values())


def _raise_as_one(*faults: InvalidOp) -> None:
    for later in faults[1:]:
        faults[0].diagnostics += later.diagnostics
        faults[0].ops += later.ops
    if faults:
        raise faults[0]


class _Verifier:
    def __init__(self, root: Operation) -> None:
        self.visible: set[Value] = set()
        self.symbol_users: list[SymbolUser] = []
        self.analyzed: list[Analyzed] = []
        self.memo: dict[type, Any] = {}
        self.current = root
        self.waiting: list[Operation] = []
        """Isolated ops, which are checked after their siblings, each whatever is wrong with the others."""

    def isolated(self, op: Operation, depth: int) -> None:
        outer = self.current, self.visible, self.analyzed
        self.current, self.visible, self.analyzed = op, set(op.operands), []
        try:
            self.ops(op, op.next, depth)
            for inner in self.analyzed:
                try:
                    inner.verify_with(self.memo)
                except Invalid as fault:
                    raise InvalidOp(inner, str(fault)) from None
        finally:
            self.current, self.visible, self.analyzed = outer

    def ops(self, op: Operation | None, end: Operation | None, depth: int) -> list[Value]:
        """Check from `op` up to `end`, and return the results. What a signature decides is checked once for each."""
        visible = self.visible
        defined: list[Value] = []
        while op is not None and op is not end:
            parts: list[object] = [type(op), len(op.operands)]
            for operand in op.operands:
                if operand not in visible:
                    raise _not_visible(op, operand)
                parts.append(operand.type)
            for result in op.results:
                parts.append(result.type)
            try:
                if op.regions and op.is_isolated and op is not self.current:
                    self.waiting.append(op)
                else:
                    if op.regions or op.successors:
                        parts += _outline(op)
                    remaining = op.properties.memo.get(signature := tuple(parts))
                    if remaining is None or not memories.are_on:
                        remaining = op.properties.memo[signature] = _check_signature(op)
                    for check in remaining:
                        check(self, op, depth)
            except _UnknownParent:
                self.regions(op, depth)
            except Invalid as fault:
                raise InvalidOp(op, str(fault)) from None
            for result in op.results:
                visible.add(result)
                defined.append(result)
            op = op.next
        return defined

    def position(self, op: Operation, depth: int) -> None:
        if op.next is not None:
            raise Invalid("must be the last operation in the parent block")

    def parent(self, op: Op, depth: int) -> None:
        parent = op.parent_op
        if parent is None or parent.name not in op.parents:
            if parent is not None and not isinstance(parent, Op):
                raise _UnknownParent
            raise Invalid(f"expects its parent to be {' or '.join(map(repr, op.parents))}")

    def own_rules(self, op: Op, depth: int) -> None:
        op.verify()

    def branch(self, op: Branch, depth: int) -> None:
        for position, target in enumerate(op.successors):
            passed, taken = types_of(op.successor_operands(position)), types_of(target.arguments)
            check_same_types(f"operands for successor #{position}", passed, "block arguments", taken)

    def rules_about_regions(self, op: Op, depth: int) -> None:
        op.verify_regions()
        if isinstance(op, SymbolTable):
            _check_symbol_table(op)

    def postpone(self, op: Op, depth: int) -> None:
        if isinstance(op, SymbolUser):
            self.symbol_users.append(op)
        if isinstance(op, Analyzed):
            self.analyzed.append(op)

    def regions(self, op: Operation, depth: int) -> None:
        if op.regions and depth > MAX_NESTING:
            raise InvalidOp(op, f"has regions nested more than {MAX_NESTING} deep")
        outside = self.visible, self.waiting
        self.visible, self.waiting = set() if op.is_isolated else self.visible, []
        try:
            self.contents(op, depth)
            waiting = self.waiting
        finally:
            self.visible, self.waiting = outside
        if waiting:
            self.each_isolated(waiting, depth + 1)

    def each_isolated(self, ops: list[Operation], depth: int) -> None:
        faults = []
        for op in ops:
            try:
                self.isolated(op, depth)
            except InvalidOp as fault:
                faults.append(fault)
        _raise_as_one(*faults)

    def contents(self, op: Operation, depth: int) -> None:
        for region in op.regions:
            blocks = region.blocks
            is_graph = op.has_graph_regions if isinstance(op, Op) else len(blocks) == 1
            for block in blocks:
                last = block.last
                if not is_graph and (last is None or not last.is_terminator):
                    _check_terminated(op, block)
                if last is not None and last.successors:
                    _check_targets(last, region)
            if len(blocks) == 1:
                self.visible.difference_update(self.block(blocks[0], depth, is_graph))
            elif blocks:
                self.control_flow(region, depth)

    def block(self, block: Block, depth: int, in_any_order: bool = False) -> list[Value]:
        """Check a block, and return the values that it has made visible."""
        self.visible.update(block.arguments)
        if in_any_order:
            self.visible.update(result for op in block.ops for result in op.results)
        return [*block.arguments, *self.ops(block.first, None, depth + 1)]

    def control_flow(self, region: Region, depth: int) -> None:
        children = dominator_tree(region)
        pending: list[Block | list[Value]] = [region.blocks[0]]
        everything: list[Value] = []
        while pending:
            item = pending.pop()
            if isinstance(item, Block):
                defined = self.block(item, depth)
                everything += defined
                pending += [defined, *reversed(children[item])]
            else:
                self.visible.difference_update(item)
        # Dominance says nothing about code that never runs.
        unreachable = [block for block in region.blocks if block not in children]
        for block in unreachable:
            everything += [*block.arguments, *(result for op in block.ops for result in op.results)]
        self.visible.update(everything)
        for block in unreachable:
            self.block(block, depth)
        self.visible.difference_update(everything)


_Check = Callable[[_Verifier, Any, int], None]


class _UnknownParent(Exception):
    """The op's rules speak of its parent, and that is an op of which we know nothing."""


def _outline(op: Operation) -> list[object]:
    """What the signature of an op says about its successors and regions."""
    outline: list[object] = [len(op.successors)]
    for region in op.regions:
        outline.append(len(region.blocks))
        for block in region.blocks if len(region.blocks) == 1 else ():
            outline.append(type(block.last))
            for argument in block.arguments:
                outline.append(argument.type)
        if len(region.blocks) > 1:
            outline.append(
                (*types_of(region.blocks[0].arguments), *{type(block.last): None for block in region.blocks})
            )
    return outline


def _check_signature(op: Operation) -> list[_Check]:
    """Check what the signature decides, and return the checks that each op with that signature still needs."""
    if not isinstance(op, Op):
        return [_Verifier.position, _Verifier.regions] if op.successors else [_Verifier.regions]
    check_fields(op)
    check_structure(op)
    kind: type = type(op)
    remaining = _checks_of_each(kind, bool(op.regions), bool(op.successors))
    if _Verifier.own_rules not in remaining:
        op.verify()
    return remaining


@cache
def _checks_of_each(kind: type[Op], has_regions: bool, has_successors: bool) -> list[_Check]:
    needs: dict[_Check, object] = {
        _Verifier.position: kind.is_terminator or has_successors,
        _Verifier.parent: kind.parents,
        _Verifier.own_rules: not hasattr(kind.verify, "is_by_signature"),
        _Verifier.branch: issubclass(kind, Branch),
        _Verifier.regions: has_regions,
        _Verifier.rules_about_regions: has_regions,
        _Verifier.postpone: issubclass(kind, (SymbolUser, Analyzed)),
    }
    return [check for check, is_needed in needs.items() if is_needed]


def _not_visible(op: Operation, operand: Value) -> InvalidOp:
    position, producer = op.operands.index(operand), operand.producer
    if producer is not None and producer.parent is None:
        return InvalidOp(op, f"operand #{position} comes from a '{producer.name}' that was erased or never inserted")
    isolated = next((outer for outer in op.ancestors() if outer.is_isolated), None)
    owner = operand.block.parent_op
    if isolated is not None and owner is not None and owner is not isolated and owner.contains(isolated):
        note = Diagnostic("note", "required by region isolation constraints", isolated.location)
        return InvalidOp(op, "using value defined outside the region", note)
    location = operand.location if isinstance(operand, ir.BlockArgument) else producer and producer.location
    notes = [Diagnostic("note", "operand defined here", location)] if location else []
    return InvalidOp(op, f"operand #{position} does not dominate this use", *notes)


def _check_terminated(op: Operation, block: Block) -> None:
    last = block.last
    if last is None:
        raise InvalidOp(op, "has an empty block: expected at least a terminator")
    if isinstance(last, Op) and not last.is_terminator:
        raise InvalidOp(last, "ends a block with no terminator")


def _check_targets(branch: Operation, region: Region) -> None:
    for target in branch.successors:
        if target.parent is not region:
            raise InvalidOp(branch, "branches to a block of another region")
        if target is region.blocks[0]:
            raise InvalidOp(branch, "branches to the entry block, which may not have predecessors")


def _check_symbol_table(table: Op) -> None:
    seen: dict[str, Operation] = {}
    for op in (op for block in table.regions[0].blocks for op in block.ops):
        name = symbol_name(op)
        if name is not None and seen.setdefault(name, op) is not op:
            note = Diagnostic("note", "see existing symbol definition here", seen[name].location)
            raise InvalidOp(op, f"redefinition of symbol named '{name}'", note)
