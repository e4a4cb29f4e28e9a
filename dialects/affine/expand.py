"""Index arithmetic as `arith` ops. Affine division rounds down or up, and that of `arith` towards zero."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from pyopt.dialects import arith
from pyopt.dialects.affine.indices import DelinearizeIndexOp, LinearizeIndexOp
from pyopt.dialects.affine.ops import MapOp, MinOp
from pyopt.dialects.arith.build import constant, index_values
from pyopt.index.affine import AffineExpr, AffineMap, Binary, Constant, Dim, Symbol
from pyopt.ir import Builder, Value

IndexOp = MapOp | DelinearizeIndexOp | LinearizeIndexOp


def expand(builder: Builder, op: IndexOp) -> Sequence[Value]:
    """Emit what gives the results of `op`."""
    emit = _Arithmetic(builder)
    if isinstance(op, MapOp):
        results = expand_map(builder, op.map, op.operands)
        return [extreme(builder, arith.MinSIOp if isinstance(op, MinOp) else arith.MaxSIOp, results)]
    sizes = index_values(builder, op.inner_sizes)
    if isinstance(op, LinearizeIndexOp):
        total, *inner = op.multi_index or [constant(builder, 0)]
        for index, size in zip(inner, sizes, strict=True):
            total = emit.binary(arith.AddIOp, emit.binary(arith.MulIOp, total, size), index)
        return [total]
    rest: Value = op.linear_index
    digits = []
    for size in reversed(sizes):
        digits.append(emit.mod(rest, size))
        rest = emit.binary(arith.FloorDivSIOp, rest, size)
    return [rest, *reversed(digits)]


def expand_map(builder: Builder, map: AffineMap, operands: Sequence[Value]) -> list[Value]:
    return [expand_expr(builder, each, operands[: map.dim_count], operands[map.dim_count :]) for each in map.results]


def extreme(builder: Builder, kind: type[arith.MinSIOp | arith.MaxSIOp], values: Sequence[Value]) -> Value:
    return reduce(lambda lhs, rhs: builder.insert(kind(lhs=lhs, rhs=rhs)).result, values)


def expand_expr(builder: Builder, expr: AffineExpr, dims: Sequence[Value], symbols: Sequence[Value]) -> Value:
    if isinstance(expr, Dim | Symbol):
        return (dims if isinstance(expr, Dim) else symbols)[expr.position]
    if isinstance(expr, Constant):
        return constant(builder, expr.value)
    assert isinstance(expr, Binary)
    emit = _Arithmetic(builder)
    lhs, rhs = (expand_expr(builder, each, dims, symbols) for each in (expr.left, expr.right))
    if expr.operator in "+*":
        return emit.binary(arith.AddIOp if expr.operator == "+" else arith.MulIOp, lhs, rhs)
    return {"mod": emit.mod, "floordiv": emit.floordiv, "ceildiv": emit.ceildiv}[expr.operator](lhs, rhs)


class _Arithmetic:
    """Each divisor is positive."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder

    def binary(self, kind: type[arith.IntegerBinaryOp], lhs: Value, rhs: Value) -> Value:
        return self.builder.insert(kind(lhs=lhs, rhs=rhs)).result

    def compare(self, predicate: str, lhs: Value, rhs: Value) -> Value:
        return self.builder.insert(arith.CmpIOp(predicate=predicate, lhs=lhs, rhs=rhs)).result

    def select(self, condition: Value, chosen: Value, otherwise: Value) -> Value:
        return self.builder.insert(arith.SelectOp(condition=condition, true_value=chosen, false_value=otherwise)).result

    def mod(self, lhs: Value, rhs: Value) -> Value:
        rest = self.binary(arith.RemSIOp, lhs, rhs)
        is_negative = self.compare("slt", rest, constant(self.builder, 0))
        return self.select(is_negative, self.binary(arith.AddIOp, rest, rhs), rest)

    def floordiv(self, lhs: Value, rhs: Value) -> Value:
        """A negative number is mirrored at -1/2, divided, and mirrored back."""
        zero, minus_one = index_values(self.builder, [0, -1])
        is_negative = self.compare("slt", lhs, zero)

        def mirrored(value: Value) -> Value:
            return self.select(is_negative, self.binary(arith.SubIOp, minus_one, value), value)

        return mirrored(self.binary(arith.DivSIOp, mirrored(lhs), rhs))

    def ceildiv(self, lhs: Value, rhs: Value) -> Value:
        """Rounding towards zero is right unless the number is positive; then it is `(lhs - 1) / rhs + 1`."""
        zero, one = index_values(self.builder, [0, 1])
        is_exact = self.compare("sle", lhs, zero)
        quotient = self.binary(arith.DivSIOp, self.select(is_exact, lhs, self.binary(arith.SubIOp, lhs, one)), rhs)
        return self.select(is_exact, quotient, self.binary(arith.AddIOp, quotient, one))
