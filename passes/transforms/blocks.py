"""Erases blocks that never run, and joins blocks that always run one after the other."""

from __future__ import annotations

from collections import Counter

from pyopt.decl import Branch, Op
from pyopt.ir import Block, Operation, Region


def simplify_blocks(root: Operation) -> bool:
    """Say whether anything changed. It edits the IR directly, so call it between runs of the greedy driver."""
    changed = False
    pending = [root]
    while pending:
        for region in pending.pop().regions:
            if len(region.blocks) > 1 and all(isinstance(block.last, Op) for block in region.blocks):
                before = len(region.blocks)
                _erase_unreachable(region)
                _join_sole_successors(region)
                changed |= len(region.blocks) < before
            pending += [op for block in region.blocks for op in block.ops if op.regions and isinstance(op, Op)]
    return changed


def _is_known(block: Block) -> bool:
    return all(isinstance(inner, Op) for op in block.ops for inner in op.walk())


def _erase_unreachable(region: Region) -> None:
    reached, pending = {region.blocks[0]}, [region.blocks[0]]
    while pending:
        for target in pending.pop().terminator.successors:
            if target not in reached:
                reached.add(target)
                pending.append(target)
    dead = [block for block in region.blocks if block not in reached]
    if all(map(_is_known, dead)):
        for block in dead:
            for op in block.ops:
                op.erase()
        region.blocks = [block for block in region.blocks if block in reached]


def _join_sole_successors(region: Region) -> None:
    incoming = Counter(target for block in region.blocks for target in block.terminator.successors)
    follower: dict[Block, Block] = {}
    for block in region.blocks:
        branch = block.terminator
        if branch.name == "cf.br" and incoming[target := branch.successors[0]] == 1 and _is_known(target):
            follower[block] = target
    followers = set(follower.values())
    for head in [block for block in follower if block not in followers]:
        block = head
        while block in follower:
            block = follower[block]
            _absorb(head, block)
    region.blocks = [block for block in region.blocks if block.last is not None]


def _absorb(head: Block, block: Block) -> None:
    branch = head.terminator
    assert isinstance(branch, Branch)
    for argument, value in zip(block.arguments, branch.successor_operands(0), strict=True):
        argument.replace_all_uses_with(value)
    branch.erase()
    for op in block.ops:
        op.detach()
        head.append(op)
