"""What the arith ops compute. Nothing here uses their folds, which are held equal to it by a test."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pyopt import ir
from pyopt.dialects import arith
from pyopt.dialects.arith.build import COMBINERS
from pyopt.interp import (
    Action,
    Array,
    Data,
    Frame,
    Unsupported,
    dtypes,
    either,
    elementwise,
    elementwise_rule,
    prepared,
    sums,
)
from pyopt.interp.array import broadcast, check_same_shape, merge
from pyopt.interp.promises import promises_of
from pyopt.interp.scalars import fitter, shortcut

KINDS: dict[type[ir.Operation], str] = {combiner.op: combiner.kind for combiner in COMBINERS}
"""The ops that a reduction may apply in any order, with their names in `sums`."""
ATOMIC_KINDS = {combiner.atomic_kind: combiner.kind for combiner in COMBINERS}

for _op, _kind in KINDS.items():
    elementwise(_op, sums.FUNCTIONS[_kind], unsigned=_kind.endswith("ui"), exact=_kind not in ("add", "mul"))
elementwise(arith.SubFOp, np.subtract)
elementwise(arith.DivFOp, np.divide)
elementwise(arith.RemFOp, np.fmod, exact=True)
elementwise(arith.NegFOp, np.negative, exact=True)
elementwise(arith.ExtFOp, np.asarray, exact=True)
for _op in (arith.ExtSIOp, arith.IndexCastOp):
    elementwise(_op, np.asarray)
for _op in (arith.ExtUIOp, arith.IndexCastUIOp):
    elementwise(_op, np.asarray, unsigned=True)
elementwise(arith.SIToFPOp, np.asarray, exact=True)
elementwise(arith.UIToFPOp, np.asarray, unsigned=True, exact=True)


def _element(value: ir.Value) -> ir.Type:
    return ir.element_type(value.type)


@prepared()
def constant(op: arith.ConstantOp) -> Action:
    value = dtypes.constant(op.value)

    def run(frame: Frame) -> Array:
        frame.reserve(value.shape, _element(op.result))
        return value

    return run if value.rank else lambda frame: value


def _overflows(op: arith.OverflowingOp | arith.TruncIOp, exact: Callable[..., Any]) -> Callable[..., Any] | None:
    """Where `nsw` or `nuw` is broken: the result is then off by a multiple of its range, which even doubles show."""
    source, target = _element(op.operands[0]), _element(op.result)
    readings = [read for flag, read in (("nsw", dtypes.signed), ("nuw", dtypes.unsigned)) if flag in op.overflow.flags]
    width = dtypes.width_of(target)
    rough = object if dtypes.width_of(source) > 64 else np.float64

    def is_broken(*inputs: Data) -> Any:
        broken: Any = False
        for read in readings:
            numbers = [read(dtypes.cast(data, source), source) for data in inputs]
            wrapped = read(dtypes.cast(exact(*numbers), target), target)
            error = exact(*[data.astype(rough) for data in numbers]) - wrapped.astype(rough)
            broken = broken | np.asarray(abs(error) > 1 << width >> 1, bool)
        return broken

    return is_broken if readings else None


@prepared(lanes="batched")
def wrap_around(op: arith.AddIOp | arith.SubIOp | arith.MulIOp | arith.TruncIOp) -> Action:
    functions: dict[type, Any] = {arith.AddIOp: np.add, arith.SubIOp: np.subtract, arith.MulIOp: np.multiply}
    function = functions.get(type(op), np.asarray)
    return elementwise_rule(op, function, poison=_overflows(op, function))


def _toward_zero(lhs: Data, rhs: Data) -> Any:
    return lhs // rhs + ((lhs % rhs != 0) & ((lhs < 0) != (rhs < 0)))


def _upward(lhs: Data, rhs: Data) -> Any:
    return lhs // rhs + (lhs % rhs != 0)


DIVISIONS: dict[type[ir.Operation], Callable[[Data, Data], Any]] = {
    arith.DivSIOp: _toward_zero,
    arith.DivUIOp: operator.floordiv,
    arith.FloorDivSIOp: operator.floordiv,
    arith.CeilDivSIOp: _upward,
    arith.CeilDivUIOp: _upward,
    arith.RemSIOp: lambda lhs, rhs: lhs - _toward_zero(lhs, rhs) * rhs,
    arith.RemUIOp: operator.mod,
}


@prepared(lanes="batched")
def divide(
    op: arith.DivSIOp | arith.DivUIOp | arith.FloorDivSIOp | arith.CeilDivSIOp | arith.CeilDivUIOp | arith.RemainderOp,
) -> Action:
    is_exact = isinstance(op, arith.ExactOp) and op.exact
    lowest = -(1 << dtypes.width_of(_element(op.result))) // 2

    def overflows(lhs: Data, rhs: Data) -> Any:
        is_inexact = is_exact and lhs % rhs != 0
        return is_inexact if op.is_unsigned else is_inexact | (lhs == lowest) & (rhs == -1)

    poison = None if (op.is_unsigned and not is_exact) or isinstance(op, arith.RemainderOp) else overflows
    return elementwise_rule(op, DIVISIONS[type(op)], unsigned=op.is_unsigned, poison=poison, divides=True)


@prepared(lanes="batched")
def shift(op: arith.ShLIOp | arith.RightShiftOp) -> Action:
    width = dtypes.width_of(element := _element(op.result))
    move = operator.lshift if isinstance(op, arith.ShLIOp) else operator.rshift

    def too_far(value: Data, amount: Data) -> Any:
        return (amount < 0) | (amount >= width)

    def compute(value: Data, amount: Data) -> Any:
        return move(value, np.where(too_far(value, amount), np.zeros_like(amount), amount))

    def is_poison(value: Data, amount: Data) -> Any:
        """A flag promises that shifting back gives the operand."""
        broken = too_far(value, amount)
        safe = np.where(broken, np.zeros_like(amount), amount)
        if isinstance(op, arith.RightShiftOp):
            return broken | (value >> safe << safe != value) if op.exact else broken
        for flag in op.overflow.flags:
            read = partial(dtypes.signed if flag == "nsw" else dtypes.unsigned, element=element)
            before, after = (read(dtypes.cast(data, element)) for data in (value, value << safe))
            broken = broken | (after >> safe.astype(after.dtype) != before)
        return broken

    return elementwise_rule(op, compute, unsigned=op.is_unsigned, poison=is_poison)


@prepared(lanes="batched")
def extended(op: arith.ExtendedOp) -> Action:
    width = dtypes.width_of(_element(op.lhs))
    is_signed = isinstance(op, arith.MulSIExtendedOp)
    wide = object if width > 32 else np.int64 if is_signed else np.uint64
    combine = operator.add if isinstance(op, arith.AddUIExtendedOp) else operator.mul

    def compute(lhs: Data, rhs: Data) -> tuple[Data, Data]:
        whole = np.asarray(combine(lhs.astype(wide), rhs.astype(wide)), wide)
        return whole, np.asarray(whole >> np.asarray(width, wide), wide)

    return elementwise_rule(op, compute, unsigned=not is_signed)


@prepared(lanes="batched")
def compare_integers(op: arith.CmpIOp) -> Action:
    return elementwise_rule(op, getattr(operator, op.predicate[-2:]), unsigned=op.predicate.startswith("u"))


@prepared(lanes="batched")
def compare_floats(op: arith.CmpFOp) -> Action:
    predicate = op.predicate

    def compute(lhs: Data, rhs: Data) -> Any:
        if predicate in ("oeq", "ogt", "oge", "olt", "ole", "une"):
            return getattr(operator, predicate[1:])(lhs, rhs)
        unordered = np.isnan(lhs) | np.isnan(rhs)
        if predicate in ("true", "false"):
            return np.full(unordered.shape, predicate == "true")
        if predicate in ("ord", "uno"):
            return unordered == (predicate == "uno")
        return (
            (lhs != rhs) & ~unordered if predicate == "one" else getattr(operator, predicate[1:])(lhs, rhs) | unordered
        )

    return elementwise_rule(op, compute)


@prepared(lanes="together")
def select(op: arith.SelectOp) -> Action:
    def run(frame: Frame) -> object:
        first, second = frame.all([op.true_value, op.false_value])
        condition = frame[op.condition]
        if not (isinstance(first, Array) and isinstance(second, Array)):
            return choose_whole(frame, first, second)
        if condition.rank:
            check_same_shape(condition.shape, first.shape)
            check_same_shape(first.shape, second.shape)
        elif first.shape != second.shape:
            return choose_whole(frame, first, second)
        if not condition.data.ndim and condition.undefined is None:
            return first if condition.data else second
        condition = condition.with_rank(first.rank)
        if first.rank:
            batch = broadcast(condition.batch, first.batch, second.batch)
            frame.reserve(first.shape, _element(op.result), batch)
        chosen = Array.join([first, second], lambda sides: np.where(condition.data, sides[0], sides[1]), first.rank)
        return Array(chosen.data, either(chosen.undefined, condition.undefined), first.rank).share()

    def choose_whole(frame: Frame, first: object, second: object) -> object:
        flags = frame.defined(op.condition, "the condition")
        return merge(flags, first, second) if flags.ndim else first if flags else second

    return run


def _rounded(data: Data, target: ir.Type, mode: str | None) -> Data:
    """`data` in a narrower float type. The other modes move the nearest value by at most one step."""
    nearest = dtypes.cast(data, target)
    if mode in (None, "to_nearest_even"):
        return nearest
    exact, near = data.astype(np.float64), nearest.astype(np.float64)
    bits = dtypes.to_bits(nearest, target).astype(np.int64)
    other = dtypes.from_bits(np.where(abs(near) > abs(exact), bits - 1, bits + 1), target)
    far = other.astype(np.float64)
    prefers_other = {
        "downward": near > exact,
        "upward": near < exact,
        "toward_zero": abs(near) > abs(exact),
        "to_nearest_away": (abs(far - exact) == abs(near - exact)) & (abs(far) > abs(near)),
    }
    return np.where(prefers_other[mode], other, nearest)


@prepared(lanes="batched")
def truncate(op: arith.TruncFOp) -> Action:
    target, mode = _element(op.result), op.rounding_mode
    return elementwise_rule(op, lambda data: _rounded(data, target, mode), exact=True)


@prepared(lanes="batched")
def scale(op: arith.ScalingCastOp) -> Action:
    """Only the exponent of a scale counts."""
    target = _element(op.result)

    def compute(source: Data, scale: Data) -> Data:
        factor = np.exp2(np.floor(np.log2(np.abs(scale.astype(np.float64)))))
        if isinstance(op, arith.ScalingTruncFOp):
            return _rounded(np.asarray(source / factor), target, op.rounding_mode)
        return np.asarray(source * factor)

    return elementwise_rule(op, compute, exact=True)


@prepared(lanes="batched")
def float_to_integer(op: arith.FloatToIntegerOp) -> Action:
    width = dtypes.width_of(_element(op.result))
    span = 2.0 ** min(width, 1023)
    lowest, limit = (0.0, span) if op.is_unsigned else (-span / 2, span / 2)

    def misfits(data: Data) -> Any:
        whole = np.trunc(data.astype(np.float64))
        return ~((whole >= lowest) & (whole < limit))

    def compute(data: Data) -> Data:
        return np.where(misfits(data), 0, data).astype(object if width > 64 else "u8" if op.is_unsigned else "i8")

    return elementwise_rule(op, compute, poison=misfits)


@prepared(lanes="batched")
def bitcast(op: arith.BitcastOp) -> Action:
    def run(frame: Frame) -> Array:
        if isinstance(op.source.type, ir.MemRefType | ir.UnrankedMemRefType):
            raise Unsupported("a bitcast of a memref cannot be run")
        return dtypes.bitcast(frame[op.source], _element(op.source), _element(op.result))

    return run


# On Python numbers, an op means what it folds to.


def _is_scalar(op: ir.Operation) -> bool:
    return not isinstance(op.results[0].type, ir.ShapedType) and not promises_of(op)


@shortcut
def constant_number(op: arith.ConstantOp) -> Callable[[], float] | None:
    if not isinstance(op.value, ir.IntegerAttr | ir.FloatAttr):
        return None
    number = op.value.signed if isinstance(op.value, ir.IntegerAttr) else op.value.value
    return None if math.isnan(number) else lambda: number


@shortcut
def on_integers(op: arith.IntegerBinaryOp) -> Callable[[int, int], int] | None:
    flags = op.overflow.flags if isinstance(op, arith.OverflowingOp) else ()
    if not _is_scalar(op):
        return None
    formula: Callable[..., Any] = op.formula
    width = dtypes.width_of(op.result.type)
    mask, half = (1 << width) - 1, 1 << width - 1
    lowest = 0 if "nuw" in flags else -half

    def promised(a: int, b: int) -> int:
        if min(a, b) < lowest or not lowest <= (number := formula(a, b, width)) < half:
            raise OverflowError
        return int(number)

    if flags:
        return promised
    if op.is_unsigned:
        return lambda a, b: (formula(a & mask, b & mask, width) + half & mask) - half
    return lambda a, b: (formula(a, b, width) + half & mask) - half


@shortcut
def on_floats(op: arith.FloatOp) -> Callable[..., float] | None:
    if not _is_scalar(op) or type(op).formula is arith.FloatOp.formula or op.results[0].type is not op.operands[0].type:
        return None
    formula, fit = op.formula, fitter(op.results[0].type)
    return lambda *numbers: fit(formula(*numbers))


@shortcut
def compare_numbers(op: arith.CmpIOp | arith.CmpFOp) -> Callable[[Any, Any], int] | None:
    relation = getattr(operator, op.predicate[-2:], None)
    if not _is_scalar(op) or relation is None:
        return None
    if isinstance(op, arith.CmpFOp):
        unordered = -(op.predicate[0] == "u")
        return lambda a, b: unordered if a != a or b != b else -relation(a, b)
    mask = (1 << dtypes.width_of(op.lhs.type)) - 1 if op.predicate[0] == "u" else -1
    return lambda a, b: -relation(a & mask, b & mask)


@shortcut
def select_number(op: arith.SelectOp) -> Callable[..., Any] | None:
    return (lambda condition, first, second: first if condition else second) if _is_scalar(op) else None


@shortcut
def convert_number(
    op: arith.IntegerCastOp | arith.IndexConversionOp | arith.FloatCastOp | arith.IntegerToFloatOp,
) -> Callable[[Any], Any] | None:
    has_flags = isinstance(op, arith.TruncIOp) and op.overflow.flags
    if not _is_scalar(op) or has_flags or (isinstance(op, arith.TruncFOp) and op.rounding_mode):
        return None
    fit, mask = fitter(op.result.type), (1 << dtypes.width_of(op.source.type)) - 1

    def convert(number: Any) -> Any:
        number = number & mask if op.is_unsigned else number
        if isinstance(op, arith.IntegerToFloatOp) and float(number) != number:
            raise OverflowError  # It would be rounded twice.
        return fit(number)

    return convert
