"""Erases blocks that never run, and joins blocks that always run one after the other."""

from __future__ import annotations

from collections import Counter

from pyopt.decl import Branch, FunctionLike
from pyopt.ir import Block, Operation, Region
from pyopt.ir.opaque import OpaqueOp
from pyopt.ir.walks import is_known, known_ops
from pyopt.rewrite import Rewriter


def simplify_blocks(root: Operation, rewriter: Rewriter) -> bool:
    """Say whether anything changed."""
    before = rewriter.edits
    for op in [root, *known_ops(root)]:
        if isinstance(op, FunctionLike) and op.entry is not None:
            _dissolve_inner_regions(op, rewriter)
        for region in op.regions:
            is_open = len(region.blocks) > 1 and (op is root or (op.parent is not None and is_known(op)))
            if is_open and all(block.last and is_known(block.last) for block in region.blocks):
                _erase_unreachable(region, rewriter)
                _join_sole_successors(region, rewriter)
    return rewriter.edits != before


def _is_movable(block: Block) -> bool:
    return not any(op.walk(OpaqueOp) for op in block.ops)


def _dissolve_inner_regions(function: Operation, rewriter: Rewriter) -> None:
    """The blocks of each `scf.execute_region` join those of the function."""
    for block in list(function.regions[0].blocks):
        wrappers = [op for op in block.ops if op.name == "scf.execute_region" and "no_inline" not in op.properties]
        for op in reversed(wrappers) if wrappers and _is_movable(block) else ():
            from pyopt.passes.transforms.splice import replace_by_blocks  # it imports cf, which few files use

            ends = [each.terminator for each in op.regions[0].blocks]
            if all(end.successors or end.name == "scf.yield" for end in ends):
                rewriter.location = op.location
                replace_by_blocks(op, op.regions[0], [end for end in ends if not end.successors], rewriter)


def _erase_unreachable(region: Region, rewriter: Rewriter) -> None:
    reached, pending = {region.blocks[0]}, [region.blocks[0]]
    while pending:
        for target in pending.pop().terminator.successors:
            if target not in reached:
                reached.add(target)
                pending.append(target)
    dead = [block for block in region.blocks if block not in reached]
    if all(map(_is_movable, dead)):
        rewriter.erase_blocks(region, dead)


def _join_sole_successors(region: Region, rewriter: Rewriter) -> None:
    incoming = Counter(target for block in region.blocks for target in block.terminator.successors)
    follower: dict[Block, Block] = {}
    for block in region.blocks:
        branch = block.terminator
        if branch.name == "cf.br" and incoming[target := branch.successors[0]] == 1 and _is_movable(target):
            follower[block] = target
    followers = set(follower.values())
    for head in [block for block in follower if block not in followers]:
        block = head
        while block in follower:
            block = follower[block]
            _absorb(head, block, rewriter)
    rewriter.erase_blocks(region, [block for block in region.blocks if block.last is None])


def _absorb(head: Block, block: Block, rewriter: Rewriter) -> None:
    branch = head.terminator
    assert isinstance(branch, Branch)
    for argument, value in zip(block.arguments, branch.successor_operands(0), strict=True):
        rewriter.replace_uses(argument, value)
    rewriter.erase(branch)
    rewriter.set_at_end(head)
    for op in block.ops:
        rewriter.move(op)
