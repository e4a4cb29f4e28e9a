"""Whether the body of a structured op may run on padding: on any numbers, and with indices past the true extents."""

from __future__ import annotations

from pyopt import ir
from pyopt.decl import Effect, Op, constant_int
from pyopt.dialects import affine, arith, linalg, math, memref, scf, tensor
from pyopt.index.affine import Binary, Constant

_DIVISIONS = (arith.DivSIOp, arith.DivUIOp, arith.CeilDivSIOp, arith.CeilDivUIOp, arith.FloorDivSIOp, arith.RemainderOp)
_CONTAINERS = (ir.TensorType, ir.MemRefType, ir.UnrankedType)


def body_ops(op: linalg.StructuredOp) -> list[ir.Operation]:
    return [inner for outer in op.body.ops for inner in outer.walk()]


def hazard_on_padding(op: linalg.StructuredOp, *, trust_constant_divisors: bool = True) -> str | None:
    """What could go wrong, if anything."""
    for inner in body_ops(op):
        takes_container = any(isinstance(operand.type, _CONTAINERS) for operand in inner.operands)
        if not isinstance(inner, Op) or inner.own_effects() not in (Effect.READ if takes_container else Effect.NONE):
            return f"{inner.name} has a side effect"
        if _may_divide_by_zero(inner):
            return f"{inner.name} could divide by zero"
        if isinstance(inner, _DIVISIONS) and not trust_constant_divisors:
            return f"{inner.name} divides integers"
        if inner.regions and not isinstance(inner, scf.IfOp):
            return f"{inner.name} could run with garbage bounds"
        if takes_container and not inner.is_terminator and not isinstance(inner, tensor.DimOp | memref.DimOp):
            return f"{inner.name} could read out of bounds"
    return None


def _may_divide_by_zero(op: Op) -> bool:
    if isinstance(op, _DIVISIONS):
        # An `i1` that is true reads as 1, but divides as -1.
        return constant_int(op.operands[1]) in (None, 0, -1) or op.operands[1].type is ir.i1
    if isinstance(op, math.IPowIOp):
        return (exponent := constant_int(op.rhs)) is None or exponent < 0
    if isinstance(op, affine.DelinearizeIndexOp):
        return any(constant_int(size) in (None, 0) for size in op.basis)
    if isinstance(op, affine.MapOp):
        terms = (term for result in op.map.results for term in result.walk() if isinstance(term, Binary))
        return any(term.operator not in "+*" and not isinstance(term.right, Constant) for term in terms)
    return False
