"""Attention as two products around a softmax."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf

from pyopt import ir
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, linalg, math, tm_tensor
from pyopt.dialects.arith import build as scalars
from pyopt.dialects.linalg import build as structured
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineMap
from pyopt.ir import Builder, Value
from pyopt.passes.decompose.softmax import exp_of_difference, reduce_rows
from pyopt.rewrite import Rewriter


def decompose_attention(op: tm_tensor.AttentionOp, rewriter: Rewriter) -> None:
    """Narrow floats are computed in `f32`. A query whose keys are all masked gives zeros, as in PyTorch."""
    if not op.results or any(tensors.ranked(each).type.encoding is not None for each in op.operands):
        raise Decline("unsupported: attention on buffers, or on tensors with an encoding")
    (query, key, value, *masks), (output,) = op.inputs, op.inits
    if any(not isinstance(mask.type.element, ir.FloatType) and mask.type.element is not ir.i1 for mask in masks):
        raise Decline("unsupported: the mask holds neither floats nor bits")
    wide, last = ir.f64 if output.type.element is ir.f64 else ir.f32, query.type.rank - 1
    zero, one, lowest = (scalars.constant(rewriter, number, wide) for number in (0.0, 1.0, -inf))
    depth = scalars.cast(rewriter, scalars.index_value(rewriter, tensors.size(rewriter, query, last)), wide)
    root = rewriter.insert(math.SqrtOp(operand=depth)).result

    def logit(builder: Builder, score: Value, *given: Value) -> Value:
        total = builder.insert(arith.DivFOp(lhs=score, rhs=root)).result
        for mask in given:
            term = _select(builder, mask, zero, lowest) if mask.type is ir.i1 else scalars.cast(builder, mask, wide)
            total = builder.insert(arith.AddFOp(lhs=total, rhs=term)).result
        return total

    def power(builder: Builder, logit: Value, peak: Value) -> Value:
        is_masked = builder.insert(arith.CmpFOp(predicate="oeq", lhs=peak, rhs=lowest)).result
        return exp_of_difference(builder, logit, _select(builder, is_masked, zero, peak))

    def weight(builder: Builder, power: Value, total: Value) -> Value:
        return builder.insert(
            arith.DivFOp(lhs=power, rhs=builder.insert(arith.MaximumFOp(lhs=total, rhs=one)).result)
        ).result

    scores = _product(rewriter, query, key, zero, is_transposed=True)
    logits = _map(rewriter, [scores, *masks], scores, logit)
    powers = _map(rewriter, [logits, reduce_rows(rewriter, "maximumf", logits, last).results[0]], scores, power)
    weights = _map(rewriter, [powers, reduce_rows(rewriter, "add", powers, last).results[0]], scores, weight)
    result = _product(rewriter, weights, value, zero, is_transposed=False)
    narrowed = _map(
        rewriter, [result], output, lambda builder, total: scalars.cast(builder, total, output.type.element)
    )
    rewriter.replace(op, [tensors.cast(rewriter, narrowed, output.type)])


def _select(builder: Builder, condition: Value, chosen: Value, other: Value) -> Value:
    return builder.insert(arith.SelectOp(condition=condition, true_value=chosen, false_value=other)).result


def _map(builder: Builder, inputs: Sequence[Value], like: Value, body: Callable[..., Value]) -> Value:
    """An input of lower rank lacks the last dimension."""
    init = tensors.empty(builder, tensors.sizes(builder, like), ir.element_type(like.type))
    ranks = [tensors.ranked(each).type.rank for each in (*inputs, init)]
    maps = [AffineMap.of_dims(ranks[-1], range(rank)) for rank in ranks]
    return structured.generic(
        builder, inputs, [init], maps, None, lambda inner, given: [body(inner, *given[:-1])]
    ).results[0]


def _product(builder: Builder, lhs: Value, rhs: Value, zero: Value, *, is_transposed: bool) -> Value:
    *batch, m, n, k = range(tensors.ranked(lhs).type.rank + 1)
    dims = (m, k), (n, k) if is_transposed else (k, n), (m, n)
    sizes = [*tensors.sizes(builder, lhs)[:-1], tensors.size(builder, rhs, len(batch) + dims[1].index(n))]
    init = structured.fill(builder, zero, tensors.empty(builder, sizes, zero.type))

    def body(inner: Builder, elements: Sequence[Value]) -> list[Value]:
        left, right, total = (scalars.cast(inner, each, zero.type) for each in elements)
        return [
            inner.insert(arith.AddFOp(lhs=total, rhs=inner.insert(arith.MulFOp(lhs=left, rhs=right)).result)).result
        ]

    maps = [AffineMap.of_dims(k + 1, (*batch, *each)) for each in dims]
    iterators = [linalg.PARALLEL] * k + [linalg.REDUCTION]
    return structured.generic(builder, [lhs, rhs], [init], maps, iterators, body).results[0]
