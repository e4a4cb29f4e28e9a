"""Softmax as two reductions and two elementwise ops."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyopt import ir
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, linalg, math
from pyopt.dialects.arith import build as scalars
from pyopt.dialects.linalg import build as structured
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineMap
from pyopt.ir import Builder, Value
from pyopt.rewrite import Rewriter


def decompose_softmax(op: linalg.SoftmaxOp, rewriter: Rewriter) -> Sequence[linalg.GenericOp]:
    """Returns the maximum, the powers, their sum and the quotients."""
    input, rank, element = op.input, op.input.type.rank, op.output.type.element
    if not (op.results and isinstance(input.type, ir.TensorType)):
        raise Decline("unsupported: a softmax on buffers has no place for its maxima and sums")
    if not isinstance(element, ir.FloatType) or input.type.element is not element:
        raise Decline(f"unsupported: a softmax from {input.type.element} to {element}")
    if input.type.encoding is not None or input.type.shape != op.output.type.shape:
        raise Decline("unsupported: the input has an encoding, or another type than the output")
    whole, row = AffineMap.identity(rank), AffineMap.of_dims(rank, (dim for dim in range(rank) if dim != op.dimension))

    def map_rows(source: Value, of_row: Value, body: Callable[[Builder, Value, Value], Value]) -> linalg.GenericOp:
        maps = [whole, row, whole]
        return structured.generic(
            rewriter, [source, of_row], [op.output], maps, None, lambda inner, given: [body(inner, *given[:2])]
        )

    maxima = reduce_rows(rewriter, "maximumf", input, op.dimension)
    powers = map_rows(input, maxima.results[0], exp_of_difference)
    sums = reduce_rows(rewriter, "add", powers.results[0], op.dimension)
    quotients = map_rows(powers.results[0], sums.results[0], _quotient)
    rewriter.replace(op, quotients.results)
    return maxima, powers, sums, quotients


def reduce_rows(builder: Builder, kind: str, source: Value, dimension: int) -> linalg.GenericOp:
    rank, element = tensors.ranked(source).type.rank, ir.element_type(source.type)
    combiner = scalars.combiner_named(kind, element)
    if combiner is None or (neutral := combiner.neutral(element)) is None:
        raise Decline(f"unsupported: no number of type {element} can start a reduction")
    others = [dim for dim in range(rank) if dim != dimension]
    rows = tensors.empty(builder, [tensors.size(builder, source, dim) for dim in others], element)
    init = structured.fill(builder, scalars.constant(builder, neutral, element), rows)
    maps = [AffineMap.identity(rank), AffineMap.of_dims(rank, others)]
    iterators = [linalg.PARALLEL if dim in others else linalg.REDUCTION for dim in range(rank)]
    return structured.generic(
        builder, [source], [init], maps, iterators, lambda inner, pair: [combiner.build(inner, *pair)]
    )


def exp_of_difference(builder: Builder, lhs: Value, rhs: Value) -> Value:
    difference = builder.insert(arith.SubFOp(lhs=lhs, rhs=rhs))
    return builder.insert(math.ExpOp(operand=difference.result)).result


def _quotient(builder: Builder, lhs: Value, rhs: Value) -> Value:
    return builder.insert(arith.DivFOp(lhs=lhs, rhs=rhs)).result
