"""Whether an op may run where, or on operands on which, it would not have."""

from __future__ import annotations

from pyopt import ir
from pyopt.analysis.aliases import is_in_bounds
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import OUT_OF_BOUNDS, UNSTATED_HAZARD, Effect, Op, Subset
from pyopt.ir import Operation

_CONTAINERS = (ir.TensorType, ir.MemRefType, ir.UnrankedType)


def own_hazard(op: Operation, bounds: ValueBounds | None = None) -> str | None:
    """What could go wrong with the op, apart from the ops inside it, in words that follow its name.

    With `bounds`, the operands are trusted to be what they are now, so an access may be proved to be in bounds.
    """
    takes_container = any(isinstance(operand.type, _CONTAINERS) for operand in op.operands)
    if not isinstance(op, Op) or op.own_effects() not in (Effect.READ if takes_container else Effect.NONE):
        return "has a side effect"
    hazard = op.speculation_hazard()
    if hazard is UNSTATED_HAZARD and op.regions:
        return "could run with garbage bounds"
    if hazard is UNSTATED_HAZARD and takes_container:
        return OUT_OF_BOUNDS
    if hazard is OUT_OF_BOUNDS and bounds is not None and isinstance(op, Subset) and is_in_bounds(op, bounds):
        return None
    return hazard


def hazard_of(op: Operation, bounds: ValueBounds | None = None) -> str | None:
    """Why the op, with all inside it, cannot be speculated, as a sentence; None if it can.

    It may still read memory, and `flow.context_of` may still keep it where it is.
    """
    for inner in op.walk():
        # Bounds that hold inside a region rest on its having been entered, which speculation does not change.
        if hazard := own_hazard(inner, bounds):
            return f"{inner.name} {hazard}"
    return None
