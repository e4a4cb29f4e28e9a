"""Finds the blocks that a pass may rewrite from top to bottom."""

from __future__ import annotations

from pyopt.decl import Op
from pyopt.ir import Block, Operation


def blocks_inside_out(root: Operation) -> list[Block]:
    """Each block comes before the one that holds it. The inside of an op that we do not know is left out."""
    blocks: list[Block] = []
    pending = [root]
    while pending:
        for region in pending.pop().regions:
            for block in region.blocks:
                blocks.append(block)
                pending += [op for op in block.ops if op.regions and isinstance(op, Op)]
    return blocks[::-1]


def defines_before_use(block: Block) -> bool:
    """False only for a graph region or unreachable code, where ops may use later ones, even in a cycle."""
    for op in block.ops:
        for result in op.results:
            for user, _ in result.uses:
                local = block.ancestor_of(user)
                if local is not None and not op.is_before(local):
                    return False
    return True
