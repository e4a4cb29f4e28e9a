"""Whether the body of a structured op may run on padding: on any numbers, and with indices past the true extents."""

from __future__ import annotations

from pyopt import ir
from pyopt.analysis.speculation import own_hazard
from pyopt.decl import UNSTATED_HAZARD
from pyopt.dialects import arith, linalg


def body_ops(op: linalg.StructuredOp) -> list[ir.Operation]:
    return [inner for outer in op.body.ops for inner in outer.walk()]


def hazard_on_padding(op: linalg.StructuredOp, *, trust_constant_divisors: bool = True) -> str | None:
    """What could go wrong, if anything. A plugin's pure op on scalars passes unless it states a hazard."""
    for inner in body_ops(op):
        if (hazard := own_hazard(inner)) not in (None, UNSTATED_HAZARD):
            return f"{inner.name} {hazard}"
        if isinstance(inner, arith.DivisionOp) and not trust_constant_divisors:
            return f"{inner.name} divides integers"
    return None
