"""Moves the cast of a tensor that a loop carries into the loop and past it."""

from __future__ import annotations

from pyopt.analysis.sizes import ValueBounds
from pyopt.decl.slices import out_of_bounds
from pyopt.dialects import scf, tensor
from pyopt.dialects.tensor.build import Tensor, cast
from pyopt.ir import Operation, Value
from pyopt.rewrite import Rewriter


def carry_instead(loop: Operation, operand: int, source: Tensor, rewriter: Rewriter) -> None:
    """`source` is the init at `operand`, with more static sizes. They hold if no step changes the sizes."""
    if not isinstance(loop, scf.ForOp | scf.ForallOp):
        return
    position = loop.operand_positions("inits").index(operand)
    init, result, last = loop.inits[position], loop.results[position], loop.body.terminator
    argument = loop.body.arguments[len(loop.induction_vars) + position]
    if not _can_take(last, argument, source) or not ValueBounds().proves_same_shape(result, init):
        return
    rewriter.location = loop.location
    rewriter.set_operand(loop, operand, source)
    rewriter.set_at_start(loop.body)
    _retype(argument, source, last, rewriter)
    rewriter.set_after(loop)
    _retype(result, source, last, rewriter)
    if isinstance(loop, scf.ForOp):
        rewriter.set_before(last)
        rewriter.set_operand(last, position, cast(rewriter, last.operands[position], source.type))


def _can_take(last: Operation, argument: Value, source: Tensor) -> bool:
    """Sizes that conflict at run time must not conflict in the types."""
    if not isinstance(last, scf.InParallelOp):
        return isinstance(last, scf.YieldOp)
    return all(
        isinstance(update, tensor.ParallelInsertSliceOp)
        and update.source is not argument
        and not out_of_bounds(source.type.shape, *update.box)
        for update in last.body.ops
        if argument in update.operands
    )


def _retype(value: Value, model: Tensor, last: Operation, rewriter: Rewriter) -> None:
    """Its users get a cast to the old type, except for the updates inside the terminator."""
    old, users = value.type, {user for user in value.users if user.parent_op is not last}
    rewriter.set_type(value, model.type)
    rewriter.replace_uses(value, cast(rewriter, value, old), users.__contains__)
