"""Edits that the clean-ups of loops and conditionals share."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TypeVar

from pyopt.decl import LoopLike, Op
from pyopt.diagnostics import Decline
from pyopt.ir import Block, Operation, Value, types_of
from pyopt.ir.core import OpT
from pyopt.ir.opaque import OpaqueOp
from pyopt.ir.walks import blocks_of
from pyopt.rewrite.rewriter import Rewriter

LoopT = TypeVar("LoopT", bound=LoopLike)


def require_no_opaque_ops(op: Operation, fate: str = "copied") -> None:
    """Call before moving, copying or erasing what is inside `op`, so that it runs as often as before.

    An unknown op in generic form can take that, since all that it uses and defines is plain to see.
    """
    for opaque in op.walk(OpaqueOp):
        raise Decline(f"the unknown op '{opaque.name}' would have to be {fate}")


def require_movable(op: Operation) -> None:
    """Call before taking apart the regions of `op`."""
    require_no_opaque_ops(op, "moved or erased")
    for block in blocks_of(op):
        if not isinstance(block.last, Op):
            raise Decline(f"the unknown op '{block.terminator.name}' ends one of its blocks")


def replace_by_block(op: Operation, block: Block | None, rewriter: Rewriter, arguments: Sequence[Value] = ()) -> None:
    """Put the one block of `op` that runs in its place; None if none runs and there are no results."""
    require_movable(op)
    rewriter.replace(op, rewriter.inline(block, arguments) if block else ())


def drop_results(op: OpT, dropped: Collection[int], rewriter: Rewriter) -> OpT:
    """Replace `op` by one with the same operands and regions, without some results that have no uses."""
    types = [result.type for result in op.results if result.position not in dropped]
    new = op.like(op.operands, types, [rewriter.take_region(region) for region in op.regions])
    kept = iter(new.results)
    return rewriter.replace_with(op, new, [None if old.position in dropped else next(kept) for old in op.results])


def add_iter_arg(loop: LoopLike, init: Value, rewriter: Rewriter) -> Value:
    """The sequential loop yields it unchanged. It is invalid until `with_result_for_each_init` has replaced it."""
    body = loop.regions[0].blocks[0]
    iter_arg, last = rewriter.add_argument(body, init.type), body.terminator
    assert isinstance(last, Op)
    rewriter.update(loop, inits=[*loop.inits, init])
    rewriter.update(last, values=[*last.operands, iter_arg])
    return iter_arg


def with_result_for_each_init(loop: LoopT, rewriter: Rewriter) -> LoopT:
    new = loop.like(loop.operands, types_of(loop.inits), [rewriter.take_region(loop.regions[0])])
    rewriter.set_before(loop)
    return rewriter.replace_with(loop, new, new.results[: len(loop.results)])


def drop_iter_args(loop: LoopLike, dropped: Collection[int], rewriter: Rewriter) -> LoopLike:
    """Of a sequential loop. Nothing may use their results, and only the terminator their arguments."""
    body, first = loop.regions[0].blocks[0], len(loop.induction_vars)
    last = body.terminator
    assert isinstance(last, Op)
    rewriter.update(last, values=[each for at, each in enumerate(last.operands) if at not in dropped])
    rewriter.update(loop, inits=[each for at, each in enumerate(loop.inits) if at not in dropped])
    rewriter.erase_arguments(body, [first + position for position in dropped])
    rewriter.set_before(loop)
    return drop_results(loop, dropped, rewriter)
