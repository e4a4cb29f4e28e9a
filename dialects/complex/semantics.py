"""What the complex ops compute."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pyopt import ir
from pyopt.dialects.complex import ops
from pyopt.interp import Action, Array, Data, Frame, dtypes, elementwise, elementwise_rule, prepared, semantics
from pyopt.interp.bits import repacked


def _from_parts(real: Data, imaginary: Data) -> Data:
    """Not `real + 1j * imaginary`, which makes a NaN of an infinity."""
    numbers = np.empty(np.broadcast_shapes(np.shape(real), np.shape(imaginary)), np.complex128)
    numbers.real, numbers.imag = real, imaginary
    return numbers


elementwise(ops.CreateOp, _from_parts)
elementwise(ops.ReOp, np.real, exact=True)
elementwise(ops.ImOp, np.imag, exact=True)
elementwise(ops.AbsOp, np.abs)
elementwise(ops.AngleOp, np.angle)
elementwise(ops.NegOp, np.negative)
elementwise(ops.ConjOp, np.conj)
elementwise(ops.EqualOp, np.equal)
elementwise(ops.NotEqualOp, np.not_equal)

_ROUNDING: dict[type[ir.Operation], Callable[..., Any]] = {
    ops.AddOp: np.add,
    ops.SubOp: np.subtract,
    ops.MulOp: np.multiply,
    ops.DivOp: np.divide,
    ops.PowOp: np.power,
    ops.PowiOp: np.power,
    ops.Atan2Op: lambda y, x: -1j * np.log((x + 1j * y) / np.sqrt(x * x + y * y)),
    ops.CosOp: np.cos,
    ops.SinOp: np.sin,
    ops.TanOp: np.tan,
    ops.TanhOp: np.tanh,
    ops.ExpOp: np.exp,
    ops.Expm1Op: np.expm1,
    ops.LogOp: np.log,
    ops.Log1pOp: np.log1p,
    ops.SqrtOp: np.sqrt,
    ops.RsqrtOp: lambda z: 1 / np.sqrt(z),
    ops.SignOp: lambda z: np.where(z == 0, z, z / np.abs(z)),
}


@prepared(lanes="batched")
def rounding(op: ops.BinaryOp | ops.UnaryOp | ops.PowiOp) -> Action:
    """Either part may be off by a rounding of the number's whole size, since its terms can cancel."""
    function, type = _ROUNDING[op.__class__], op.result.type
    compute = elementwise_rule(op, lambda *operands: function(*[data.astype(np.complex128) for data in operands]))

    def run(frame: Frame) -> Array:
        result = compute(frame)
        assert isinstance(result, Array) and isinstance(type.element, ir.FloatType)
        if (noise := frame.machine.noise) is None:
            return result
        size = np.nan_to_num(np.abs(result.data), posinf=0)
        error = _from_parts(noise.rounded(size, type.element) - size, noise.rounded(size, type.element) - size)
        return Array(dtypes.cast(result.data + error, type), result.undefined, result.rank)

    return run


@semantics
def constant(op: ops.ConstantOp, frame: Frame) -> Data:
    real, imaginary = (dtypes.constant(part).data for part in op.value.elements)
    return _from_parts(real, imaginary)


@semantics(lanes="batched")
def bitcast(op: ops.BitcastOp, frame: Frame) -> Array:
    return repacked(frame[op.operand], op.operand.type, op.result.type, (), frame)
