"""Puts several blocks in the place of one op."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import cf
from pyopt.ir import Block, Operation, Region, types_of
from pyopt.rewrite import Rewriter


def replace_by_blocks(op: Operation, body: Region, exits: Sequence[Operation], rewriter: Rewriter) -> None:
    """The terminators `exits` give its results. All ops after it move, so take a block's last op first."""
    rest, region = Block(types_of(op.results)), op.block.parent
    assert region is not None
    for last in exits:
        rewriter.set_before(last)
        rewriter.replace_with(last, cf.BranchOp.create(last.operands, successors=[rest]))
    rewriter.set_before(op)
    rewriter.insert(cf.BranchOp.create(successors=body.blocks[:1]))
    rewriter.insert_blocks(region, region.blocks.index(op.block) + 1, [*body.take_blocks(), rest])
    rewriter.set_at_end(rest)
    while op.next is not None:
        rewriter.move(op.next)
    rewriter.replace(op, rest.arguments)
