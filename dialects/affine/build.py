"""Index arithmetic on sizes. Each function gives a number or a value that exists if it can, and else makes one op.

In `apply(builder, Dim(0) + Symbol(0) * 4, [i], [n])`, the lists give the dimensions and the symbols.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.decl import Size
from pyopt.dialects.affine.compose import Applied, compose, compose_extreme
from pyopt.dialects.affine.ops import ApplyOp, MapOp, MaxOp, MinOp
from pyopt.index.affine import AffineExpr, AffineMap, Dim, Symbol, as_expr
from pyopt.ir import Builder


def emit(builder: Builder, kind: type[MapOp], applied: Applied) -> Size:
    if (known := applied.as_size()) is not None:
        return known
    kind = ApplyOp if len(applied.map.results) == 1 else kind
    return builder.insert(kind(map=applied.map, map_operands=applied.operands)).result


def _map(results: Sequence[AffineExpr | int], dims: Sequence[Size], symbols: Sequence[Size]) -> AffineMap:
    return AffineMap(len(dims), len(symbols), tuple(map(as_expr, results)))


def apply(builder: Builder, expr: AffineExpr, dims: Sequence[Size], symbols: Sequence[Size] = ()) -> Size:
    return emit(builder, ApplyOp, compose(_map([expr], dims, symbols), [*dims, *symbols]))


def minimum(
    builder: Builder, exprs: Sequence[AffineExpr | int], dims: Sequence[Size], symbols: Sequence[Size] = ()
) -> Size:
    return emit(builder, MinOp, compose_extreme(MinOp, _map(exprs, dims, symbols), [*dims, *symbols]))


def maximum(
    builder: Builder, exprs: Sequence[AffineExpr | int], dims: Sequence[Size], symbols: Sequence[Size] = ()
) -> Size:
    return emit(builder, MaxOp, compose_extreme(MaxOp, _map(exprs, dims, symbols), [*dims, *symbols]))


def add(builder: Builder, a: Size, b: Size) -> Size:
    return apply(builder, Dim(0) + Dim(1), [a, b])


def subtract(builder: Builder, a: Size, b: Size) -> Size:
    return apply(builder, Dim(0) - Dim(1), [a, b])


def multiply(builder: Builder, a: Size, b: Size) -> Size:
    return apply(builder, Dim(0) * Symbol(0), [a], [b])


def floordiv(builder: Builder, a: Size, b: Size) -> Size:
    return apply(builder, Dim(0) // Symbol(0), [a], [b])


def ceildiv(builder: Builder, a: Size, b: Size) -> Size:
    return apply(builder, Dim(0).ceildiv(Symbol(0)), [a], [b])


def mod(builder: Builder, a: Size, b: Size) -> Size:
    return apply(builder, Dim(0) % Symbol(0), [a], [b])
