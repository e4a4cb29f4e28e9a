"""What the math ops compute."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pyopt import ir
from pyopt.dialects.math import ops
from pyopt.interp import Action, Data, dtypes, elementwise, elementwise_rule, prepared
from pyopt.interp.pointwise import fused_rule


def _in_double(function: Callable[..., Any]) -> Callable[..., Any]:
    """Rounding from double precision makes the result the same on every processor, and the same as a fold's."""
    return lambda *operands: function(*[operand.astype(np.float64) for operand in operands])


def _each(function: Callable[[float], float]) -> Callable[[Data], Data]:
    """For what NumPy lacks."""
    return lambda data: np.fromiter(map(function, data.flat), np.float64, data.size).reshape(data.shape)


def _round_half_away(data: Data) -> Any:
    whole = np.trunc(data)
    return np.copysign(whole + np.copysign(np.abs(data - whole) >= 0.5, data), data)


def _power(base: Data, exponent: Data) -> Any:
    """NumPy takes a square root for the exponent 1/2, which differs at -0.0 and -inf."""
    return np.where((exponent == 0.5) & ((base == 0) | (base == -np.inf)), np.abs(base), np.power(base, exponent))


def _integer_power(base: Data, exponent: Data) -> Any:
    """The sign comes from the exponent's last bit, which a double may not hold."""
    size = np.power(np.abs(base, dtype=np.float64), exponent.astype(np.float64))
    return np.where(np.signbit(base) & (exponent % 2 != 0), -size, size)


_APPROXIMATE: dict[type[ir.Operation], Callable[..., Any]] = {
    ops.AcosOp: np.arccos,
    ops.AcoshOp: np.arccosh,
    ops.AsinOp: np.arcsin,
    ops.AsinhOp: np.arcsinh,
    ops.AtanOp: np.arctan,
    ops.Atan2Op: np.arctan2,
    ops.AtanhOp: np.arctanh,
    ops.CbrtOp: np.cbrt,
    ops.CosOp: np.cos,
    ops.CoshOp: np.cosh,
    ops.ErfOp: _each(math.erf),
    ops.ErfcOp: _each(math.erfc),
    ops.ExpOp: np.exp,
    ops.Exp2Op: np.exp2,
    ops.ExpM1Op: np.expm1,
    ops.LogOp: np.log,
    ops.Log10Op: np.log10,
    ops.Log1pOp: np.log1p,
    ops.Log2Op: np.log2,
    ops.PowFOp: _power,
    ops.RsqrtOp: lambda data: 1 / np.sqrt(data),
    ops.SinOp: np.sin,
    ops.SincosOp: lambda data: (np.sin(data), np.cos(data)),
    ops.SinhOp: np.sinh,
    ops.SqrtOp: np.sqrt,
    ops.TanOp: np.tan,
    ops.TanhOp: np.tanh,
}
_EXACT: dict[type[ir.Operation], Callable[..., Any]] = {
    ops.AbsFOp: np.abs,
    ops.AbsIOp: np.abs,
    ops.CeilOp: np.ceil,
    ops.ClampFOp: lambda value, low, high: np.maximum(np.minimum(value, high), low),
    ops.CopySignOp: np.copysign,
    ops.FloorOp: np.floor,
    ops.IsFiniteOp: np.isfinite,
    ops.IsInfOp: np.isinf,
    ops.IsNaNOp: np.isnan,
    ops.RoundOp: _round_half_away,
    ops.RoundEvenOp: np.rint,
    ops.TruncOp: np.trunc,
}
for _op, _function in _APPROXIMATE.items():
    elementwise(_op, _in_double(_function))
for _op, _function in _EXACT.items():
    elementwise(_op, _function, exact=True)
elementwise(ops.FPowIOp, _integer_power)


@prepared(lanes="batched")
def multiply_add(op: ops.FmaOp) -> Action:
    return fused_rule(op)


@prepared(lanes="batched")
def is_normal(op: ops.IsNormalOp) -> Action:
    element = ir.element_type(op.operand.type)
    assert isinstance(element, ir.FloatType)
    smallest = 2.0 ** (1 - element.encoding.bias)
    return elementwise_rule(op, lambda data: np.isfinite(data) & (np.abs(data) >= smallest))


@prepared(lanes="batched")
def count_bits(op: ops.CtPopOp | ops.CountLeadingZerosOp | ops.CountTrailingZerosOp) -> Action:
    width = dtypes.width_of(ir.element_type(op.result.type))
    positions = range(width)[::-1] if isinstance(op, ops.CountLeadingZerosOp) else range(width)

    def compute(data: Data) -> Data:
        total, only_zeros = np.zeros(data.shape, np.int64), np.ones(data.shape, bool)
        for position in positions:
            is_set = np.asarray(data >> np.asarray(position, data.dtype), data.dtype) % 2 != 0
            only_zeros &= np.logical_not(is_set)
            total += is_set if isinstance(op, ops.CtPopOp) else only_zeros
        return total

    return elementwise_rule(op, compute, unsigned=True)


@prepared(lanes="batched")
def integer_power(op: ops.IPowIOp) -> Action:
    span = 1 << dtypes.width_of(ir.element_type(op.result.type))

    def power(base: int, exponent: int) -> int:
        return pow(base, abs(exponent), span) if exponent >= 0 or abs(base) == 1 else 0

    def compute(base: Data, exponent: Data) -> Data:
        if base.dtype.kind == "O":
            return np.asarray(np.frompyfunc(power, 2, 1)(base, exponent), object)
        inverse = np.where(np.abs(base) == 1, np.power(base, exponent & 1), 0)
        return np.where(exponent < 0, inverse, np.power(base, np.maximum(exponent, 0)))

    return elementwise_rule(op, compute, poison=lambda base, exponent: (base == 0) & (exponent < 0))
