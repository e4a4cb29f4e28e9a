"""`--lower-for-xegpu`."""

from __future__ import annotations

import math as numbers
from collections.abc import Callable

from pyopt import ir
from pyopt.decl import constant_of
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, math
from pyopt.dialects.arith.build import cast, constant
from pyopt.dialects.arith.folding import scalar_of
from pyopt.dialects.math.build import power
from pyopt.ir import Operation, Value
from pyopt.passes.transforms.buffer_ops import lower_expansion
from pyopt.passes.transforms.fold import rewrite_and_fold
from pyopt.pipeline import Pass
from pyopt.rewrite import Pattern, Report, Rewriter

_MOST_FACTORS = 16
"""Each adds a rounding error to a power."""
_HUGE = 2.0**28
"""From here on, adding 1 to the square changes nothing."""

ByFormula = math.AcoshOp | math.AsinhOp | math.AtanhOp | math.CbrtOp | math.FPowIOp
ByComparison = math.IsNaNOp | math.IsInfOp | math.IsFiniteOp


class LowerForXeGpu(Pass, name="lower-for-xegpu"):
    """Rewrite the math ops and views that MLIR cannot lower for XeVM, in terms of ops that it can."""

    def run(self, root: Operation, report: Report) -> None:
        on_numbers: list[Pattern] = [lower_function, lower_test, lower_clamp, lower_sincos, lower_absi, lower_ipowi]
        rewrite_and_fold(root, [*on_numbers, lower_expansion], report)


class _Numbers:
    """Emits arithmetic in the type of one value, and makes constants of Python's numbers."""

    def __init__(self, rewriter: Rewriter, like: Value) -> None:
        if isinstance(like.type, ir.TensorType):
            raise Decline("it works on a tensor; see --convert-elementwise-to-linalg")
        self.rewriter, self.type = rewriter, like.type

    def __call__(self, kind: Callable[..., Operation], *operands: Value | float, **fields: object) -> Value:
        names = ("operand",) if len(operands) == 1 else ("lhs", "rhs")
        fields.update(zip(names, map(self.value, operands), strict=True))
        return self.rewriter.insert(kind(**fields)).results[0]

    def value(self, number: Value | float) -> Value:
        return number if isinstance(number, Value) else constant(self.rewriter, number, self.type)

    def select(self, condition: Value, chosen: Value, otherwise: Value) -> Value:
        return self.rewriter.insert(
            arith.SelectOp(condition=condition, true_value=chosen, false_value=otherwise)
        ).result


def _widened(rewriter: Rewriter, x: Value) -> tuple[_Numbers, Value]:
    """Narrower types are computed in f32."""
    if isinstance(element := ir.element_type(x.type), ir.FloatType) and element.width < 32:
        x = cast(rewriter, x, ir.f32)
    return _Numbers(rewriter, x), x


def lower_function(op: ByFormula, rewriter: Rewriter) -> None:
    emit, x = _widened(rewriter, op.operands[0])
    if isinstance(op, math.FPowIOp):
        result = _power(emit, x, op.rhs)
    elif isinstance(op, math.AcoshOp):
        result = _acosh(emit, x)
    else:
        result = emit(math.CopySignOp, _ODD_FUNCTIONS[type(op)](emit, emit(math.AbsFOp, x)), x)
    rewriter.replace(op, [cast(rewriter, result, ir.element_type(op.result.type))])


def _known(exponent: Value) -> int | None:
    number = scalar_of(constant_of(exponent))
    return number.signed if isinstance(number, ir.IntegerAttr) else None


def _power(emit: _Numbers, x: Value, exponent: Value) -> Value:
    rewriter, known = emit.rewriter, _known(exponent)
    if known and abs(known) <= _MOST_FACTORS:
        return power(rewriter, x if known > 0 else emit(arith.DivFOp, 1, x), abs(known), arith.MulFOp)
    # A large exponent loses its parity as a float.
    size = emit(math.PowFOp, emit(math.AbsFOp, x), cast(rewriter, exponent, ir.element_type(x.type)))
    return emit.select(cast(rewriter, exponent, ir.i1), emit(math.CopySignOp, size, x), size)


def _unless_huge(emit: _Numbers, x: Value, above_one: Value) -> Value:
    """`log(1 + above_one)`, where that sum tends to `2 * x` and may overflow."""
    limit = emit(arith.AddFOp, emit(math.LogOp, x), numbers.log(2))
    return emit.select(emit(arith.CmpFOp, x, _HUGE, predicate="ogt"), limit, emit(math.Log1pOp, above_one))


def _acosh(emit: _Numbers, x: Value) -> Value:
    less = emit(arith.SubFOp, x, 1)
    root = emit(arith.MulFOp, emit(math.SqrtOp, less), emit(math.SqrtOp, emit(arith.AddFOp, x, 1)))
    return _unless_huge(emit, x, emit(arith.AddFOp, less, root))


def _asinh(emit: _Numbers, x: Value) -> Value:
    square = emit(arith.MulFOp, x, x)
    divisor = emit(arith.AddFOp, emit(math.SqrtOp, emit(arith.AddFOp, square, 1)), 1)
    return _unless_huge(emit, x, emit(arith.AddFOp, x, emit(arith.DivFOp, square, divisor)))


def _atanh(emit: _Numbers, x: Value) -> Value:
    ratio = emit(arith.DivFOp, emit(arith.AddFOp, x, x), emit(arith.SubFOp, 1, x))
    return emit(arith.MulFOp, emit(math.Log1pOp, ratio), 0.5)


_ODD_FUNCTIONS: dict[type[Operation], Callable[[_Numbers, Value], Value]] = {
    math.AsinhOp: _asinh,
    math.AtanhOp: _atanh,
    math.CbrtOp: lambda emit, x: emit(math.PowFOp, x, 1 / 3),
}
"""For numbers that are not negative."""
_AGAINST_INFINITY: dict[type[Operation], str] = {math.IsNaNOp: "uno", math.IsInfOp: "oeq", math.IsFiniteOp: "olt"}


def lower_test(op: ByComparison, rewriter: Rewriter) -> None:
    emit, x = _widened(rewriter, op.operand)
    rewriter.replace(op, [emit(arith.CmpFOp, emit(math.AbsFOp, x), numbers.inf, predicate=_AGAINST_INFINITY[type(op)])])


def lower_clamp(op: math.ClampFOp, rewriter: Rewriter) -> None:
    emit = _Numbers(rewriter, op.result)
    rewriter.replace(op, [emit(arith.MaximumFOp, emit(arith.MinimumFOp, op.value, op.max), op.min)])


def lower_sincos(op: math.SincosOp, rewriter: Rewriter) -> None:
    emit = _Numbers(rewriter, op.operand)
    rewriter.replace(op, [emit(math.SinOp, op.operand), emit(math.CosOp, op.operand)])


def lower_absi(op: math.AbsIOp, rewriter: Rewriter) -> None:
    emit = _Numbers(rewriter, op.result)
    rewriter.replace(op, [emit(arith.MaxSIOp, op.operand, emit(arith.SubIOp, 0, op.operand))])


def lower_ipowi(op: math.IPowIOp, rewriter: Rewriter) -> None:
    if (exponent := _known(op.rhs)) is None or exponent < 1:
        raise Decline("its exponent is not a positive constant")
    rewriter.replace(op, [power(rewriter, op.lhs, exponent, arith.MulIOp)])
