"""Reductions and contractions over the axes of arrays, for every dialect that has them.

Kinds are named as in `vector.reduction`. `axes` count in the arrays' data, from the end if negative, and are
dropped; what remains broadcasts against the accumulator.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import prod
from typing import NamedTuple

import numpy as np

from pyopt import ir
from pyopt.interp import attempts, dtypes, rounding
from pyopt.interp.array import Array, Data, Ints, broadcast, either
from pyopt.interp.frame import Frame

UFUNCS: dict[str, np.ufunc] = {
    "add": np.add,
    "mul": np.multiply,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "minsi": np.minimum,
    "maxsi": np.maximum,
    "minui": np.minimum,
    "maxui": np.maximum,
    "minimumf": np.minimum,
    "maximumf": np.maximum,
    "minnumf": np.fmin,
    "maxnumf": np.fmax,
}
_LARGEST_EXACT_DOUBLE = 2**53


def _ordering_zeros(ufunc: np.ufunc, *, prefers_negative: bool) -> Callable[[Data, Data], Data]:
    def apply(first: Data, second: Data) -> Data:
        result: Data = ufunc(first, second)
        if (ties := first == second).any():
            return np.where(ties, np.where(np.signbit(first) == prefers_negative, first, second), result)
        return result

    return apply


FUNCTIONS: dict[str, Callable[[Data, Data], Data]] = {
    kind: _ordering_zeros(ufunc, prefers_negative=kind.startswith("min")) if kind.endswith("f") else ufunc
    for kind, ufunc in UFUNCS.items()
}
"""Like `UFUNCS`, but -0.0 is less than 0.0."""


def numbers(kind: str, data: Data, element: ir.Type) -> Data:
    """The elements as that kind of reduction reads them."""
    return dtypes.unsigned(data, element) if kind.endswith("ui") else dtypes.signed(data, element)


def combine(kind: str, first: Array, second: Array, element: ir.Type) -> Array:
    """One step of a reduction, element by element."""
    data = FUNCTIONS[kind](numbers(kind, first.data, element), numbers(kind, second.data, element))
    return Array(dtypes.cast(data, element), either(first.undefined, second.undefined), first.rank)


def multiply_add(frame: Frame, lhs: Array, rhs: Array, acc: Array, element: ir.FloatType) -> Array:
    """`lhs * rhs + acc`, rounded once."""
    total = rounding.fused_multiply_add(element, *[dtypes.signed(array.data, element) for array in (lhs, rhs, acc)])
    if noise := frame.machine.noise:
        total = noise.rounded(total, element)
    return Array(dtypes.cast(total, element), either(lhs.undefined, rhs.undefined, acc.undefined), acc.rank)


def reduce(frame: Frame, kind: str, terms: Array, axes: Sequence[int], acc: Array | None, element: ir.Type) -> Array:
    """Combine the accumulator, if there is one, with all the terms along `axes`, which are not empty."""
    over = tuple(axes)
    data = numbers(kind, terms.data, element)
    is_float = isinstance(element, ir.FloatType)
    # NumPy adds along an outer axis one term at a time, which in float32 drifts further than any tiled sum.
    wide = np.dtype(np.float64) if is_float and kind in ("add", "mul") else data.dtype
    total = np.asarray(UFUNCS[kind].reduce(data, over, wide), wide)
    if kind.endswith("f") and (is_zero := total == 0).any():
        zero = np.asarray(-0.0 if kind.startswith("min") else 0.0, wide)
        has_it = ((data == 0) & (np.signbit(data) == np.signbit(zero))).any(over)
        total = np.where(is_zero & has_it, zero, total)
    undefined = None if terms.undefined is None else np.asarray(terms.undefined.any(over))
    start = None if acc is None else numbers(kind, acc.data, element)
    if start is not None:
        total = FUNCTIONS[kind](total, start)
    if (noise := frame.machine.noise) and isinstance(element, ir.FloatType) and kind in ("add", "mul"):

        def sum_of(function: Callable[[Data], Data]) -> Data:
            return np.asarray(function(data).sum(over, wide) + (0 if start is None else function(start)))

        perturb = noise.summed if kind == "add" else noise.multiplied
        total, overflows = perturb(total, sum_of, prod(data.shape[axis] for axis in over), element)
        undefined = either(undefined, overflows)
    if acc is None:
        return Array(dtypes.cast(total, element), undefined, terms.rank - len(over))
    return Array(dtypes.cast(total, element), either(undefined, acc.undefined), acc.rank)


def contract_steps(
    frame: Frame, lhs: Array, rhs: Array, axes: Sequence[int], acc: Array, element: ir.Type, lanes: Ints
) -> Array:
    """Like `contract`, with negative `axes`, but also over those axes of the batch, counted from its end."""
    if not lanes:
        return contract(frame, lhs, rhs, axes, acc, element)
    depth, behind = len(frame.batch), [-lhs.rank - axis for axis in lanes]
    terms = prod(frame.batch[-axis] for axis in lanes) * prod(lhs.data.shape[axis] for axis in axes)
    if isinstance(element, ir.FloatType) and not frame.machine.noise:
        left, right, first = (_largest_finite(each.data) for each in (lhs, rhs, acc))
        if left * right * terms + first > dtypes.largest(element):
            attempts.refuse()  # Where a sum overflows, the order decides between a number, an infinity and NaN.
    steps = tuple(size if depth - at in lanes else 1 for at, size in enumerate(frame.batch))
    where = tuple(depth - axis for axis in lanes)
    start = acc.spread(broadcast(acc.batch, (1,) * depth)).move(lambda data: data.squeeze(where), acc.rank)
    total = contract(frame, lhs.spread(broadcast(lhs.batch, steps)), rhs, [*behind, *axes], start, element)
    return total.move(lambda data: np.expand_dims(data, where), acc.rank)


def contract(frame: Frame, lhs: Array, rhs: Array, axes: Sequence[int], acc: Array, element: ir.Type) -> Array:
    """`acc + sum(lhs * rhs, axes)` on BLAS. All three hold elements of the one type; `lhs` and `rhs` broadcast."""
    plan = _plan(lhs.data.shape, rhs.data.shape, tuple(axes))
    left, right, start = (dtypes.signed(array.data, element) for array in (lhs, rhs, acc))
    undefined = acc.undefined
    if isinstance(element, ir.FloatType):
        total = plan.multiply(left, right) + start
        if noise := frame.machine.noise:

            def sum_of(function: Callable[[Data], Data]) -> Data:
                return np.asarray(plan.multiply(function(left), function(right)) + function(start))

            total, overflows = noise.summed(total, sum_of, plan.terms, element)
            undefined = either(undefined, overflows)
    elif _largest(left) * _largest(right) * plan.terms < _LARGEST_EXACT_DOUBLE:
        total = plan.multiply(left.astype(np.float64), right.astype(np.float64)).astype(np.int64) + start
    else:
        total = plan.multiply(left, right) + start
    for side, shape in ((lhs, plan.left.aligned), (rhs, plan.right.aligned)):
        if side.undefined is not None:
            undefined = either(undefined, np.asarray(side.undefined.reshape(shape).any(plan.axes)))
    return Array(dtypes.cast(total, element), undefined, acc.rank)


def _largest_finite(data: Data) -> float:
    return float(np.abs(data).max(initial=0, where=np.isfinite(data)))


def _largest(data: Data) -> int:
    return max(int(data.max(initial=0)), -int(data.min(initial=0)))


class _Factor(NamedTuple):
    """How one side becomes a stack of matrices."""

    aligned: Ints
    expanded: Ints
    order: Ints
    matrices: Ints

    def arrange(self, data: Data) -> Data:
        data = data.reshape(self.aligned)
        if self.expanded != self.aligned:
            data = np.broadcast_to(data, self.expanded)
        data = data.transpose(self.order).reshape(self.matrices)
        (_, rows, columns), (_, down, across), size = data.shape, data.strides, data.itemsize
        suits_blas = (across == size and down >= columns * size) or (down == size and across >= rows * size)
        return data if suits_blas else np.ascontiguousarray(data)


class _Product(NamedTuple):
    left: _Factor
    right: _Factor
    axes: Ints
    grouped: Ints
    order: Ints

    @property
    def terms(self) -> int:
        return self.left.matrices[2]

    def multiply(self, left: Data, right: Data) -> Data:
        product: Data = np.matmul(self.left.arrange(left), self.right.arrange(right))
        return product.reshape(self.grouped).transpose(self.order)


@lru_cache(maxsize=1024)
def _plan(left: Ints, right: Ints, axes: Ints) -> _Product:
    full = np.broadcast_shapes(left, right)
    left, right = ((1,) * (len(full) - len(shape)) + shape for shape in (left, right))
    summed = sorted(axis % len(full) for axis in axes)
    kept = [axis for axis in range(len(full)) if axis not in summed]
    shared = [axis for axis in kept if left[axis] == right[axis]]
    rows = [axis for axis in kept if axis not in shared and right[axis] == 1]
    columns = [axis for axis in kept if axis not in shared and axis not in rows]

    def factor(shape: Ints, first: list[int], second: list[int], absent: list[int]) -> _Factor:
        expanded = tuple(full[axis] if axis in summed else size for axis, size in enumerate(shape))
        matrices = tuple(prod(full[axis] for axis in group) for group in (shared, first, second))
        return _Factor(shape, expanded, (*shared, *first, *second, *absent), matrices)

    grouped = shared + rows + columns
    factors = factor(left, rows, summed, columns), factor(right, summed, columns, rows)
    return _Product(*factors, tuple(summed), tuple(full[axis] for axis in grouped), tuple(map(grouped.index, kept)))
