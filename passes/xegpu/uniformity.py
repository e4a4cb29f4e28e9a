"""Which values of lane-level code are sure to be the same in all lanes."""

from __future__ import annotations

from pyopt.decl import Effect, FunctionLike, Op
from pyopt.dialects import scf
from pyopt.ir import Operation, Value
from pyopt.passes.xegpu.units import Warp, is_lane_level_op, is_private, ops_inside


def uniform_values(function: FunctionLike, *, is_called: bool) -> set[Value]:
    """A launch gives all lanes the same arguments, but a call need not. What a loop or branch carries is left out."""
    arguments = function.region.blocks[0].arguments
    uniform: set[Value] = set() if is_called else {value for value in arguments if not is_private(value)}
    for op in ops_inside(function):
        if isinstance(op, Warp):
            pairs = zip(op.results, op.body.terminator.operands, strict=True)
            uniform.update(share for share, whole in pairs if share.type is whole.type)
        elif isinstance(op, scf.ForOp):
            if op.lower_bound in uniform and op.step in uniform:
                uniform.add(op.counter)
        elif _is_function_of_operands(op) and uniform.issuperset(op.operands):
            uniform.update(op.results)
    return uniform


def _is_function_of_operands(op: Operation) -> bool:
    return isinstance(op, Op) and op.own_effects() is Effect.NONE and not op.regions and not is_lane_level_op(op)
