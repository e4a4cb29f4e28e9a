"""Rules for ops that treat each element alike."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pyopt import ir
from pyopt.interp import dtypes, promises, rounding
from pyopt.interp.array import Array, Data, Trap, Unsupported, broadcast, check_same_shape, either
from pyopt.interp.frame import Frame
from pyopt.interp.rules import RULES, Rule

Function = Callable[..., Any]


def elementwise(kind: type[ir.Operation], function: Function, *, unsigned: bool = False, exact: bool = False) -> None:
    """Make a NumPy function of the operands the meaning of an op. See `elementwise_rule`."""
    RULES.entries[kind] = Rule(lambda op: elementwise_rule(op, function, unsigned=unsigned, exact=exact), "batched")


def fused_rule(op: ir.Operation) -> Callable[[Frame], Array | list[Array]]:
    """`a * b + c`, rounded once."""
    element = ir.element_type(op.results[0].type)
    assert isinstance(element, ir.FloatType)
    return elementwise_rule(op, partial(rounding.fused_multiply_add, element))


def elementwise_rule(
    op: ir.Operation,
    function: Function,
    *,
    unsigned: bool = False,
    exact: bool = False,
    poison: Function | None = None,
    divides: bool = False,
) -> Callable[[Frame], Array | list[Array]]:
    """Apply `function` to the operands, and wrap or round what it gives to the types of the results.

    It sees integers as signed, or as `unsigned`, and narrow floats as float32. An `exact` function has no rounding
    error. `poison` tells, from the same operands, which results are undefined. If the op `divides`, its last
    operand may not be zero.
    """
    operands = tuple(op.operands)
    if isinstance(operands[0].type, ir.MemRefType):
        raise Unsupported("a cast of a memref cannot be run")
    sources = [ir.element_type(operand.type) for operand in operands]
    targets = [ir.element_type(result.type) for result in op.results]
    read = dtypes.unsigned if unsigned else dtypes.signed
    reads_natively = not unsigned and all(map(dtypes.is_native, sources))
    target = targets[0]
    native = dtypes.dtype_of(target) if dtypes.is_native(target) else None
    promised = promises.promises_of(op)
    is_tensor = isinstance(op.results[0].type, ir.TensorType | ir.UnrankedTensorType)

    if any(dtypes.dtype_of(element).kind == "O" for element in sources):
        function, poison = _keeping_arrays(function), poison and _keeping_arrays(poison)

    def run(frame: Frame) -> Array | list[Array]:
        arrays = [frame[operand] for operand in operands]
        rank = arrays[0].rank
        if is_tensor:
            for array in arrays[1:]:
                check_same_shape(arrays[0].shape, array.shape)
            frame.reserve(arrays[0].shape, target, broadcast(*[array.batch for array in arrays]))
        if reads_natively:
            inputs = [array.data for array in arrays]
        else:
            inputs = [read(array.data, source) for array, source in zip(arrays, sources, strict=True)]
        undefined = None
        for array in arrays:
            if array.undefined is not None:
                undefined = either(undefined, array.undefined)
        if divides:
            inputs[-1] = _safe_divisor(inputs[-1], arrays[-1], frame)
        if poison is not None and (poisoned := np.asarray(poison(*inputs))).any():
            undefined = either(undefined, poisoned)
        data = function(*inputs)
        if len(targets) > 1:
            results = (Array(dtypes.cast(*pair), undefined, rank) for pair in zip(data, targets, strict=True))
            return [promises.kept(promised, inputs, result) for result in results]
        is_stored_form = native is not None and getattr(data, "dtype", None) is native
        result = Array(np.asarray(data) if is_stored_form else dtypes.cast(data, target), undefined, rank)
        if promised:
            result = promises.kept(promised, inputs, result)
        noise = frame.machine.noise
        return result if noise is None else noise.after(op, inputs, result, is_exact=exact)

    return run


def _keeping_arrays(function: Function) -> Function:
    """NumPy turns what it computes from 0-d arrays of objects into Python integers, which mix badly with its own."""

    def apply(*inputs: Data) -> Any:
        outcome = function(*[data[np.newaxis] for data in np.broadcast_arrays(*inputs)])
        return [part[0, ...] for part in outcome] if isinstance(outcome, tuple) else outcome[0, ...]

    return apply


def _safe_divisor(divisor: Data, array: Array, frame: Frame) -> Data:
    is_zero = np.asarray(divisor == 0)
    if not is_zero.any():
        return divisor
    if frame.any(is_zero & ~array.mask, array.rank):
        raise Trap("integer division by zero")
    return np.where(is_zero, np.ones_like(divisor), divisor)
