"""Edits that the clean-ups of loops and conditionals share."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from pyopt.decl import Op
from pyopt.diagnostics import Decline
from pyopt.ir import Block, Operation, Region, Value
from pyopt.ir.core import OpT
from pyopt.rewrite.rewriter import Rewriter


def require_known_ops(op: Operation) -> None:
    """Call before moving or erasing what is inside `op`."""
    for inner in op.walk():
        if not isinstance(inner, Op):
            raise Decline(f"not simplified: it holds the unknown op '{inner.name}', which is never moved or erased")


def replace_by_block(op: Operation, block: Block | None, rewriter: Rewriter, arguments: Sequence[Value] = ()) -> None:
    """Put the one block of `op` that runs in its place; None if none runs and there are no results."""
    require_known_ops(op)
    rewriter.replace(op, rewriter.inline(block, arguments) if block else ())


def drop_results(op: OpT, dropped: Collection[int], rewriter: Rewriter) -> OpT:
    """Replace `op` by one with the same operands and regions, without some results that have no uses."""
    kept = [result for result in op.results if result.position not in dropped]
    regions = [Region(region.take_blocks()) for region in op.regions]
    new = rewriter.insert(op.like(op.operands, [result.type for result in kept], regions))
    for old, fresh in zip(kept, new.results, strict=True):
        rewriter.replace_uses(old, fresh)
    rewriter.erase(op)
    return new
