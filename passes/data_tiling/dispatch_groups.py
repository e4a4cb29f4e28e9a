"""Decides which ops of a block share a dispatch. It changes no IR."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import count

from pyopt.decl import Effect, Op, effects_of, is_dead
from pyopt.diagnostics import Decline
from pyopt.dialects import linalg
from pyopt.ir import Block, Operation
from pyopt.passes.data_tiling import roles
from pyopt.rewrite import Report

_LONGEST_SEARCH = 500
"""How many uses to follow in a search for a cycle, so that the cost of all searches stays linear."""


def is_work(op: Operation) -> bool:
    """Whether it belongs in a dispatch."""
    if not (roles.computes(op) or roles.is_mma(op) or (isinstance(op, linalg.SoftmaxOp) and op.results)):
        return False
    return not is_dead(op) and all(isinstance(inner, Op) for inner in op.walk())


def producers_in(block: Block, op: Operation) -> Iterator[Operation]:
    """The ops of `block` whose results `op` uses, itself or in its regions."""
    for inner in op.walk() if op.regions else (op,):
        for operand in inner.operands:
            if operand.producer is not None and operand.producer.parent is block:
                yield operand.producer


class _Node:
    """A product with the ops that have joined it, or any other op on its own.

    Its `rank` is at least that of each node that it depends on. So a node of lower rank does not depend on it.
    """

    def __init__(self, rank: int, product: Operation | None = None) -> None:
        self.rank = rank
        self.product = product
        self.members: list[Operation] = []
        self.dependents: dict[_Node, None] = {}


class Grouping:
    """Sees the ops of a block in order."""

    def __init__(self, block: Block, report: Report) -> None:
        self._block = block
        self._report = report
        self._ranks = count(1)
        self._nodes: dict[Operation | None, _Node] = {}
        self.groups: list[list[Operation]] = []
        """The ops of each dispatch, in no order."""
        self.effects: list[Operation] = []
        """The ops that must keep their order."""
        for op in block.ops:
            self._visit(op)

    def _visit(self, op: Operation) -> None:
        earlier = list(producers_in(self._block, op))
        if effects_of(op) is not Effect.NONE:
            earlier += self.effects[-1:]
            self.effects.append(op)
        needs = dict.fromkeys(self._nodes[each] for each in earlier)
        works = is_work(op)
        if works and roles.is_product(op):
            node = _Node(next(self._ranks), op)
        else:
            joined = self._product_to_join(op, needs) if works or roles.changes_layout(op) else None
            node = joined or _Node(max((needed.rank for needed in needs), default=0))
        for needed in needs:
            if needed is not node:
                needed.dependents[node] = None
        if works and not node.members:
            self.groups.append(node.members)
        for member in [*self._private_chains(op), op] if node.product else [op]:
            self._nodes[member] = node
            node.members.append(member)

    def _product_to_join(self, op: Operation, needs: Collection[_Node]) -> _Node | None:
        """The latest product that `op` reads and can join."""
        positions = roles.read_tensors(op) if isinstance(op, linalg.StructuredOp) and roles.computes(op) else [0]
        read = [(self._nodes.get(op.operands[position].producer), position) for position in positions]
        choices = [(node.product.order, node, position) for node, position in read if node and node.product]
        reason = None
        for _, node, position in sorted(choices, key=lambda choice: -choice[0]):
            try:
                if isinstance(op, linalg.StructuredOp):
                    roles.check_consumer(op, position)
                elif not roles.changes_layout(op):
                    raise Decline("it has a reduction loop, so it reads the plain tensor")
                self._rank_above(node, {needed for needed in needs if needed is not node})
                return node
            except Decline as refusal:
                reason = reason or refusal
        if reason:
            self._report.declined(op, f"it does not join the dispatch of the product: {reason}")
        return None

    def _rank_above(self, node: _Node, others: Collection[_Node]) -> None:
        """Prepare for `node` to depend on `others`. Declines if one of them depends on it."""
        if all(other.rank < node.rank for other in others):
            return
        found, seen, steps = [node], {node}, count()
        for dependent in (dependent for each in found for dependent in each.dependents):
            if dependent in others:
                raise Decline("it also needs a value that is computed after the product has left its dispatch")
            if next(steps) == _LONGEST_SEARCH:
                raise Decline("so many ops before it depend on the product that a cycle cannot be ruled out")
            if dependent not in seen:
                seen.add(dependent)
                found.append(dependent)
        raised = {rank: next(self._ranks) for rank in sorted({each.rank for each in found})}
        for each in found:
            each.rank = raised[each.rank]

    def _private_chains(self, op: Operation) -> Iterator[Operation]:
        """The layout changes that only an extra operand of `op` needs."""
        for position in _extra_operands(op):
            user, value = op, op.operands[position]
            while (producer := value.producer) and self._is_loose_layout_change(producer):
                if any(each is not user for each, _ in value.uses):
                    break
                yield producer
                user, value = producer, producer.operands[0]

    def _is_loose_layout_change(self, op: Operation) -> bool:
        return op in self._nodes and self._nodes[op].product is None and roles.changes_layout(op)


def _extra_operands(op: Operation) -> Sequence[int]:
    """The positions of the tensors that a member of a product's dispatch reads, other than an LHS or RHS."""
    if roles.changes_layout(op):
        return ()
    if isinstance(op, linalg.StructuredOp) and op.is_parallel:
        return roles.read_tensors(op)
    return () if op.operands[roles.ACC] in op.operands[: roles.ACC] else (roles.ACC,)
