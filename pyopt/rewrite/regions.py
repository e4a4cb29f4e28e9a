"""Edits that the clean-ups of loops and conditionals share."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from pyopt.diagnostics import Decline
from pyopt.ir import Block, Operation, Value
from pyopt.ir.core import OpT
from pyopt.ir.walks import first_unknown
from pyopt.rewrite.rewriter import Rewriter


def require_known_ops(op: Operation) -> None:
    """Call before moving or erasing what is inside `op`."""
    if unknown := first_unknown(op):
        raise Decline(f"not simplified: it holds the unknown op '{unknown.name}', which is never moved or erased")


def replace_by_block(op: Operation, block: Block | None, rewriter: Rewriter, arguments: Sequence[Value] = ()) -> None:
    """Put the one block of `op` that runs in its place; None if none runs and there are no results."""
    require_known_ops(op)
    rewriter.replace(op, rewriter.inline(block, arguments) if block else ())


def drop_results(op: OpT, dropped: Collection[int], rewriter: Rewriter) -> OpT:
    """Replace `op` by one with the same operands and regions, without some results that have no uses."""
    types = [result.type for result in op.results if result.position not in dropped]
    new = op.like(op.operands, types, [rewriter.take_region(region) for region in op.regions])
    kept = iter(new.results)
    return rewriter.replace_with(op, new, [None if old.position in dropped else next(kept) for old in op.results])
