"""What the affine ops compute."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import islice
from typing import Any

import numpy as np

from pyopt import ir
from pyopt.dialects import affine
from pyopt.dialects.arith.build import COMBINERS
from pyopt.index.affine import AffineExpr, AffineMap, Binary, Constant
from pyopt.interp import (
    Action,
    Array,
    Data,
    Frame,
    Trap,
    Unsupported,
    control,
    dtypes,
    either,
    loops,
    prepared,
    semantics,
    sums,
)
from pyopt.interp.accumulators import Carries, role
from pyopt.interp.in_place import Use, in_place, through_loop
from pyopt.interp.scalars import fitter, shortcut
from pyopt.ir import Value
from pyopt.validate.sizes import Ties, last_step, ties


def _evaluate(expr: AffineExpr, dims: Sequence[Any], symbols: Sequence[Any], frame: Frame) -> Any:
    """On integers or arrays of them."""
    if not isinstance(expr, Binary):
        return expr.evaluate(dims, symbols)
    left, right = _evaluate(expr.left, dims, symbols, frame), _evaluate(expr.right, dims, symbols, frame)
    if expr.operator in ("+", "*"):
        return left + right if expr.operator == "+" else left * right
    if not (isinstance(expr.right, Constant) and right > 0):
        if frame.any(np.asarray(right == 0)):
            raise Trap("integer division by zero")
        if expr.operator == "mod" and frame.any(np.asarray(right < 0)):
            raise Trap("the right side of a mod is negative")
    return (
        left % right if expr.operator == "mod" else left // right if expr.operator == "floordiv" else -(-left // right)
    )


def _results(map: AffineMap, inputs: Sequence[Data], frame: Frame) -> list[Any]:
    numbers = [data if data.ndim else int(data) for data in inputs]
    return [_evaluate(expr, numbers[: map.dim_count], numbers[map.dim_count :], frame) for expr in map.results]


def _indices(map: AffineMap, operands: Sequence[Value], frame: Frame, role: str = "an index") -> list[Data]:
    inputs = [frame.defined(operand, role) for operand in operands]
    return [dtypes.cast(number, ir.index) for number in _results(map, inputs, frame)]


def _index(number: Any, operands: Sequence[Array]) -> Array:
    data = Array.index(number).data if isinstance(number, int) else np.asarray(number)
    return Array(data, either(*[operand.undefined for operand in operands]), 0)


@prepared(lanes="batched")
def apply(op: affine.MapOp) -> Action:
    map, operands, is_max = op.map, op.map_operands, isinstance(op, affine.MaxOp)

    def run(frame: Frame) -> Array:
        inputs = frame.all(operands)
        results = _results(map, [array.data for array in inputs], frame)
        if all(type(result) is int for result in results):
            return _index(max(results) if is_max else min(results), inputs)
        return _index(reduce(np.maximum if is_max else np.minimum, results), inputs)

    return run


def _on_numbers(map: AffineMap) -> Callable[..., Sequence[int]] | None:
    parts = [part for expr in map.results for part in expr.walk() if isinstance(part, Binary)]
    if any(
        part.operator not in "+*" and not (isinstance(part.right, Constant) and part.right.value > 0) for part in parts
    ):
        return None
    dims = map.dim_count
    return lambda *numbers: map.evaluate(numbers[:dims], numbers[dims:])


@shortcut
def apply_to_numbers(op: affine.MapOp) -> Callable[..., int] | None:
    evaluate, choose, fit = _on_numbers(op.map), max if isinstance(op, affine.MaxOp) else min, fitter(ir.index)
    return evaluate and (lambda *numbers: fit(choose(evaluate(*numbers))))


@shortcut
def access_number(op: affine.LoadOp | affine.StoreOp) -> Callable[..., object] | None:
    if (evaluate := _on_numbers(op.map)) is None:
        return None
    if isinstance(op, affine.LoadOp):
        return lambda memref, *numbers: memref.load_number(*evaluate(*numbers))
    return lambda value, memref, *numbers: memref.store_number(value, *evaluate(*numbers))


def _basis(sizes: Sequence[int | Value], frame: Frame) -> list[Data]:
    basis = [np.asarray(size) if isinstance(size, int) else frame.defined(size, "a size") for size in sizes]
    if any(frame.any(size <= 0) for size in basis):
        raise Trap("the sizes of the basis must be positive")
    return basis


@semantics(lanes="batched")
def delinearize(op: affine.DelinearizeIndexOp, frame: Frame) -> list[Array]:
    linear = frame[op.linear_index]
    rest, digits = linear.data, []
    for size in reversed(_basis(op.inner_sizes, frame)):
        rest, digit = np.divmod(rest, size)
        digits.append(digit)
    return [_index(digit, [linear]) for digit in [rest, *reversed(digits)]]


@semantics(lanes="batched")
def linearize(op: affine.LinearizeIndexOp, frame: Frame) -> Array:
    digits = frame.all(op.multi_index)
    total = digits[0].data if digits else 0
    for digit, size in zip(digits[1:], _basis(op.inner_sizes, frame), strict=True):
        total = total * size + digit.data
    result = _index(total, digits)
    if not op.disjoint:
        return result
    # Only the first index may be negative, and it has a size only if the basis lists one.
    pairs = zip(digits[::-1], _basis(op.basis, frame)[::-1], strict=False)
    breaches = [digit.data >= size for digit, size in pairs] + [digit.data < 0 for digit in digits[1:]]
    return Array(result.data, either(result.undefined, *[np.asarray(each) for each in breaches if each.any()]), 0)


@semantics(lanes="batched")
def load(op: affine.LoadOp, frame: Frame) -> Array:
    return frame.memref(op.memref).load(_indices(op.map, op.map_operands, frame), frame.active)


@semantics(lanes="batched")
def store(op: affine.StoreOp, frame: Frame) -> None:
    frame.memref(op.memref).store(_indices(op.map, op.map_operands, frame), frame[op.value], frame.active)


def _vector_indices(op: affine.VectorLoadOp | affine.VectorStoreOp, type: ir.VectorType, frame: Frame) -> list[Data]:
    """The vector runs along the innermost dimensions."""
    if type.rank > op.memref.type.rank:
        raise Unsupported(f"'{type}' has more dimensions than '{op.memref.type}'")
    steps = [0] * (op.memref.type.rank - type.rank) + list(np.indices(type.shape, sparse=True))
    starts = _indices(op.map, op.map_operands, frame)
    return [start.reshape(start.shape + (1,) * type.rank) + step for start, step in zip(starts, steps, strict=True)]


@semantics(lanes="batched")
def vector_load(op: affine.VectorLoadOp, frame: Frame) -> Array:
    type = op.result.type
    return frame.memref(op.memref).load(_vector_indices(op, type, frame), frame.active_for(type.rank), type.rank)


@semantics(lanes="batched")
def vector_store(op: affine.VectorStoreOp, frame: Frame) -> None:
    type = op.value.type
    frame.memref(op.memref).store(_vector_indices(op, type, frame), frame[op.value], frame.active_for(type.rank))


def _formula(map: AffineMap, choose: Callable[[Sequence[int]], int]) -> Callable[..., int]:
    def compute(*numbers: int) -> int:
        try:
            return choose(map.evaluate(numbers[: map.dim_count], numbers[map.dim_count :]))
        except ZeroDivisionError:
            return -2

    return compute


@ties
def access_ties(op: affine.LoadOp | affine.StoreOp, sizes: Ties) -> None:
    for size, expr in zip(sizes.of(op.memref), op.map.results, strict=True):
        sizes.within(size, _formula(op.map.replaced(results=(expr,)), max), sizes.numbers(op.map_operands))


@semantics(lanes="together", tensors="moved")
def for_loop(op: affine.ForOp, frame: Frame) -> list[object]:
    lower = reduce(np.maximum, _indices(op.lower_map, op.lower_operands, frame, "a bound"))
    upper = reduce(np.minimum, _indices(op.upper_map, op.upper_operands, frame, "a bound"))
    return loops.count(frame, op.body, lower, upper, np.asarray(op.step), frame.all(op.inits))


@role
def for_role(op: affine.ForOp) -> Carries:
    return Carries(op.body, op.inits)


@in_place
def for_use(op: affine.ForOp, tensor: Value) -> Use | None:
    return through_loop(op, op.body, op.inits, tensor)


@ties
def for_ties(op: affine.ForOp, sizes: Ties) -> None:
    lower, upper = sizes.system.variable(), sizes.system.variable()
    sizes.define(lower, _formula(op.lower_map, max), sizes.numbers(op.lower_operands))
    sizes.define(upper, _formula(op.upper_map, min), sizes.numbers(op.upper_operands))
    sizes.define(sizes.number(op.counter), last_step, [lower, upper, sizes.number(op.step)])
    sizes.same_shapes(op.inits, op.carried)
    sizes.same_shapes(op.results, op.body.terminator.operands)
    sizes.enter(op.body)


@semantics(lanes="together")
def if_then_else(op: affine.IfOp, frame: Frame) -> list[object]:
    points = op.condition.set
    map = AffineMap(points.dim_count, points.symbol_count, tuple(expr for expr, _ in points.constraints))
    holds = np.asarray(True)
    values = _indices(map, op.condition_operands, frame, "the condition")
    for value, (_, is_equality) in zip(values, points.constraints, strict=True):
        holds = np.asarray(holds & (value == 0 if is_equality else value >= 0))
    return control.branch(frame, [(holds, op.then_block)], op.else_block)


@semantics(lanes="batched")
def parallel(op: affine.ParallelOp, frame: Frame) -> list[Array]:
    def bounds(map: AffineMap, operands: Sequence[Value], groups: ir.Attribute, choose: Any) -> tuple[int, ...]:
        values = iter(_results(map, [np.asarray(frame.int(value, "a bound")) for value in operands], frame))
        return tuple(int(choose(islice(values, count))) for count in dtypes.constant(groups).data.tolist())

    lower = bounds(op.lower_map, op.lower_operands, op.lower_groups, max)
    upper = bounds(op.upper_map, op.upper_operands, op.upper_groups, min)
    by_name = {combiner.atomic_kind: combiner for combiner in COMBINERS}
    if "assign" in op.reductions:
        raise Unsupported("the reduction 'assign' has no defined result, so it cannot be run")
    reductions = [(by_name[name], result.type) for name, result in zip(op.reductions, op.results, strict=True)]
    # As in MLIR, a sum starts from 0.0 and not from -0.0.
    totals = [Array(dtypes.cast(combiner.neutral(type) or 0, type)) for combiner, type in reductions]
    for yielded in loops.terms(frame, op.body, loops.ranges_of(lower, upper, tuple(op.steps)), op.name):
        terms = zip(reductions, totals, yielded, strict=True)
        totals = [sums.combine(combiner.kind, total, term, type) for (combiner, type), total, term in terms]
    return totals
