"""What the ub ops compute."""

from __future__ import annotations

from pyopt.dialects.ub.ops import PoisonOp, UnreachableOp
from pyopt.interp import Array, Frame, Trap, dtypes, semantics


@semantics
def poison(op: PoisonOp, frame: Frame) -> Array:
    return dtypes.poison(op.result.type)


@semantics
def unreachable(op: UnreachableOp, frame: Frame) -> None:
    raise Trap("the program has reached it")
