"""What `--canonicalize` does with poison."""

from __future__ import annotations

from pyopt.decl import Elementwise
from pyopt.dialects import ub
from pyopt.ir import Operation
from pyopt.rewrite import Rewriter


def replace_by_poison(op: Operation, rewriter: Rewriter) -> ub.PoisonOp:
    return rewriter.replace_with(op, ub.PoisonOp(result=op.results[0].type))


def spread_poison(op: ub.PoisonOp, rewriter: Rewriter) -> None:
    """Arithmetic on poison gives poison. A select may choose its other operand, which its fold does."""
    poisons = [op]
    for poison in poisons:
        for user in poison.result.users:
            is_arithmetic = isinstance(user, Elementwise) and user.name != "arith.select"
            if is_arithmetic and len(user.results) == 1 and not user.attributes.items:
                rewriter.set_before(user)
                poisons.append(replace_by_poison(user, rewriter))


PATTERNS = [spread_poison]
