"""The clean-ups of single branches. Whole blocks are merged and erased by `--canonicalize` itself."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.decl import Branch, constant_int, constant_of
from pyopt.dialects import arith, cf
from pyopt.dialects.arith.canonical import negated
from pyopt.ir import Block, Value
from pyopt.rewrite import Rewriter

Edge = tuple[Block, tuple[Value, ...]]


def _edge(op: Branch, position: int) -> Edge:
    return op.successors[position], tuple(op.successor_operands(position))


def _branch(op: Branch, block: Block, operands: Sequence[Value], rewriter: Rewriter) -> None:
    rewriter.replace_with(op, cf.BranchOp(dest=block, dest_operands=operands))


def erase_true_assertion(op: cf.AssertOp, rewriter: Rewriter) -> None:
    if constant_int(op.condition) == 1:
        rewriter.erase(op)


def take_known_branch(op: cf.CondBranchOp, rewriter: Rewriter) -> None:
    if (condition := constant_int(op.condition)) is not None:
        _branch(op, *_edge(op, 0 if condition else 1), rewriter)
    elif op.true_dest is op.false_dest:
        pairs = zip(op.true_operands, op.false_operands, strict=True)
        selects = [arith.SelectOp(condition=op.condition, true_value=a, false_value=b) for a, b in pairs]
        _branch(op, op.true_dest, [rewriter.insert(select).result for select in selects], rewriter)


def take_known_case(op: cf.SwitchOp, rewriter: Rewriter) -> None:
    flag, cases = constant_of(op.flag), op.cases
    if constant_int(op.flag) is not None:
        _branch(op, *_edge(op, next((at + 1 for at, case in enumerate(cases) if case is flag), 0)), rewriter)
    elif all(_edge(op, at + 1) == _edge(op, 0) for at in range(len(cases))):
        _branch(op, *_edge(op, 0), rewriter)


def _forwarded(edge: Edge) -> Edge:
    """Where an edge ends up if its block does nothing but branch on. Never to another such block: they may cycle."""
    block, operands = edge
    onward = block.first
    if not isinstance(onward, cf.BranchOp) or isinstance(onward.dest.first, cf.BranchOp):
        return edge
    if any(user is not onward for argument in block.arguments for user, _ in argument.uses):
        return edge
    passed: dict[Value, Value] = dict(zip(block.arguments, operands, strict=True))
    return onward.dest, tuple(passed.get(operand, operand) for operand in onward.operands)


def shorten_branch(op: cf.BranchOp, rewriter: Rewriter) -> None:
    block, operands = _forwarded(_edge(op, 0))
    if block is not op.dest:
        _branch(op, block, operands, rewriter)


def shorten_conditional_branch(op: cf.CondBranchOp, rewriter: Rewriter) -> None:
    """Skip blocks that only branch on, and swap the edges to drop a negation."""
    condition, weights = op.operands[0], op.branch_weights
    taken, other = _forwarded(_edge(op, 0)), _forwarded(_edge(op, 1))
    if (opposite := negated(condition)) and not negated(opposite):
        condition, weights, taken, other = opposite, weights and weights[::-1], other, taken
    if (taken[0], other[0]) != op.successors or condition is not op.condition:
        shorter = cf.CondBranchOp(
            condition=condition,
            true_dest=taken[0],
            true_operands=taken[1],
            false_dest=other[0],
            false_operands=other[1],
            branch_weights=weights,
        )
        shorter.attributes = op.attributes
        rewriter.replace_with(op, shorter)


PATTERNS = [erase_true_assertion, take_known_branch, take_known_case, shorten_branch, shorten_conditional_branch]
