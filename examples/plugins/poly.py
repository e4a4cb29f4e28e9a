"""A dialect with one op, its meaning, and a pass that lowers it to arith."""

import numpy as np

from pyopt.dialects import arith
from pyopt.plugin import (
    Array,
    Decline,
    DenseElementsAttr,
    Elementwise,
    FloatAttr,
    FloatLike,
    FloatType,
    Frame,
    I64Array,
    Invalid,
    Operand,
    Operation,
    Pass,
    Property,
    Report,
    Result,
    Rewriter,
    ShapedType,
    Type,
    Value,
    inferred,
    rewrite_greedily,
    semantics,
)


class EvalOp(Elementwise, name="poly.eval"):
    """The value of a polynomial at `x`. The coefficient of the highest power comes first."""

    coefficients: Property[I64Array]
    x: Operand[FloatLike]
    result: Result[FloatLike] = inferred("x")
    syntax = "$coefficients `at` $x attr-dict `:` type($x)"

    def verify(self) -> None:  # only what the fields cannot say
        if not self.coefficients:
            raise Invalid("needs at least one coefficient")


@semantics
def evaluate(op: EvalOp, frame: Frame) -> Array:
    x = frame[op.x]
    return Array(np.polyval(np.array(op.coefficients, x.data.dtype), x.data), x.undefined)


class LowerPoly(Pass, name="lower-poly"):
    """Replace poly.eval by multiplications and additions."""

    def run(self, root: Operation, report: Report) -> None:
        rewrite_greedily(root, [apply_horners_rule], report)


def apply_horners_rule(op: EvalOp, rewriter: Rewriter) -> None:
    total, *rest = (constant(number, op.x.type, rewriter) for number in op.coefficients)
    for coefficient in rest:
        scaled = rewriter.insert(arith.MulFOp(lhs=total, rhs=op.x)).result
        total = rewriter.insert(arith.AddFOp(lhs=scaled, rhs=coefficient)).result
    rewriter.replace(op, [total])


def constant(number: int, type: Type, rewriter: Rewriter) -> Value:
    if isinstance(type, FloatType):
        return rewriter.insert(arith.ConstantOp(value=FloatAttr.of(number, type))).result
    if isinstance(type, ShapedType) and type.is_static and isinstance(type.element, FloatType):
        splat = DenseElementsAttr.of(type, [FloatAttr.of(number, type.element)])
        return rewriter.insert(arith.ConstantOp(value=splat)).result
    raise Decline(f"a constant cannot have the type {type}")
