"""What the arith ops compute. Nothing here uses their folds, which are held equal to it by a test."""

from __future__ import annotations

import operator
from collections.abc import Callable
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
from pyopt.interp.array import check_same_shape, merge

KINDS: dict[type[ir.Operation], str] = {combiner.op: combiner.kind for combiner in COMBINERS}
"""The ops that a reduction may apply in any order, with their names in `sums`."""
ATOMIC_KINDS = {combiner.atomic_kind: combiner.kind for combiner in COMBINERS}

for _op, _kind in KINDS.items():
    elementwise(_op, sums.FUNCTIONS[_kind], unsigned=_kind.endswith("ui"), exact=_kind not in ("add", "mul"))
elementwise(arith.SubIOp, np.subtract)
elementwise(arith.SubFOp, np.subtract)
elementwise(arith.DivFOp, np.divide)
elementwise(arith.RemFOp, np.fmod, exact=True)
elementwise(arith.NegFOp, np.negative, exact=True)
elementwise(arith.ExtFOp, np.asarray, exact=True)
for _op in (arith.ExtSIOp, arith.TruncIOp, arith.IndexCastOp):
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
    lowest = -(1 << dtypes.width_of(_element(op.result))) // 2

    def overflows(lhs: Data, rhs: Data) -> Any:
        return (lhs == lowest) & (rhs == -1)

    poison = None if op.is_unsigned or isinstance(op, arith.RemainderOp) else overflows
    return elementwise_rule(op, DIVISIONS[type(op)], unsigned=op.is_unsigned, poison=poison, divides=True)


@prepared(lanes="batched")
def shift(op: arith.ShLIOp | arith.RightShiftOp) -> Action:
    width = dtypes.width_of(_element(op.result))
    move = operator.lshift if isinstance(op, arith.ShLIOp) else operator.rshift

    def too_far(value: Data, amount: Data) -> Any:
        return (amount < 0) | (amount >= width)

    def compute(value: Data, amount: Data) -> Any:
        return move(value, np.where(too_far(value, amount), np.zeros_like(amount), amount))

    return elementwise_rule(op, compute, unsigned=op.is_unsigned, poison=too_far)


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
        condition = condition.with_rank(first.rank)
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
