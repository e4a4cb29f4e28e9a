"""The scalar bodies that named ops imply."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from pyopt import ir
from pyopt.decl.verify import InvalidOp, verify
from pyopt.diagnostics import Invalid
from pyopt.dialects import arith
from pyopt.dialects.linalg.structured import YieldOp
from pyopt.ir import Block, ComplexType, FloatType, IntegerType, Operation, Type, Value

_Kind = Callable[..., Operation]


@cache
def _float_functions() -> dict[str, _Kind]:
    from pyopt.dialects import math  # most files never need it, and it takes time to import

    return {
        "exp": math.ExpOp,
        "log": math.LogOp,
        "abs": math.AbsFOp,
        "ceil": math.CeilOp,
        "floor": math.FloorOp,
        "negf": arith.NegFOp,
        "round": math.RoundOp,
        "sqrt": math.SqrtOp,
        "rsqrt": math.RsqrtOp,
        "tanh": math.TanhOp,
        "erf": math.ErfOp,
        "powf": math.PowFOp,
    }


_BINARY: dict[str, tuple[_Kind | None, _Kind | None, _Kind | None]] = {
    # on floats, on integers, on i1
    "add": (arith.AddFOp, arith.AddIOp, arith.OrIOp),
    "sub": (arith.SubFOp, arith.SubIOp, None),
    "mul": (arith.MulFOp, arith.MulIOp, arith.AndIOp),
    "div": (arith.DivFOp, arith.DivSIOp, None),
    "div_unsigned": (None, arith.DivUIOp, None),
    "max_signed": (arith.MaximumFOp, arith.MaxSIOp, arith.MaxSIOp),
    "min_signed": (arith.MinimumFOp, arith.MinSIOp, arith.MinSIOp),
    "max_unsigned": (None, arith.MaxUIOp, None),
    "min_unsigned": (None, arith.MinUIOp, None),
    "powf": (lambda **operands: _float_functions()["powf"](**operands), None, None),
}


def arity(formula: str) -> int:
    """How many inputs the body with this name takes."""
    if formula in _BINARY or formula == "multiply_add" or formula.startswith("pool_"):
        return 2
    return {"select": 3, "quantized_multiply_add": 4}.get(formula, 1)


@cache
def implied_body(formula: str, elements: tuple[Type, ...], unsigned: bool = False) -> Block:
    """The body for these operand elements, of which the last is the init's. Raises `Invalid` if there is none.

    `formula` is a case of `#linalg.elementwise_kind`, `pool_` and a binary one, or a case of `_Body.compute`.
    """
    body = _Body(elements, unsigned or formula.endswith("_unsigned"))
    result = body.compute(formula, *body.block.arguments)
    if result.type is not elements[-1]:
        raise Invalid(f"expected its outs to have elements of type '{result.type}', but found '{elements[-1]}'")
    body.block.append(YieldOp(values=[result]))
    return body.block


class _Body:
    def __init__(self, elements: tuple[Type, ...], unsigned: bool) -> None:
        self.block = Block(elements)
        self.target = elements[-1]
        self.unsigned = unsigned

    def emit(self, op: Operation) -> Value:
        self.block.append(op)
        try:
            verify(op)
        except InvalidOp as fault:
            raise Invalid(f"has no body for these element types: {fault.diagnostics[0].message}") from None
        return op.results[0]

    def compute(self, formula: str, *arguments: Value) -> Value:
        *inputs, init = arguments
        match formula:
            case "identity":
                return inputs[0]
            case "cast":
                return self.cast(inputs[0])
            case "multiply_add":
                return self.binary("add", init, self.binary("mul", *map(self.cast, inputs)))
            case "quantized_multiply_add":
                shifted = [self.binary("sub", *map(self.cast, inputs[side::2])) for side in (0, 1)]
                return self.binary("add", init, self.binary("mul", *shifted))
            case "select":
                return self.emit(arith.SelectOp(condition=inputs[0], true_value=inputs[1], false_value=inputs[2]))
        if formula.startswith("pool_"):
            return self.binary(formula.removeprefix("pool_"), init, self.cast(inputs[0]))
        return self.binary(formula, *inputs) if formula in _BINARY else self.unary(formula, *inputs)

    def unary(self, function: str, value: Value) -> Value:
        if not isinstance(value.type, FloatType):
            raise Invalid(f"expected floats for '{function}', but found '{value.type}'")
        if function == "reciprocal":
            return self.binary("div", self.emit(arith.ConstantOp(value=ir.FloatAttr.of(1, value.type))), value)
        if function == "square":
            return self.binary("mul", value, value)
        return self.emit(_float_functions()[function](operand=value))

    def binary(self, function: str, lhs: Value, rhs: Value) -> Value:
        type = lhs.type
        if rhs.type is not type:
            raise Invalid(f"expected elements of one type for '{function}', but found '{type}' and '{rhs.type}'")
        if isinstance(type, ComplexType) and function in ("add", "sub", "mul", "div"):
            return self.emit(_complex_op(function, lhs, rhs))
        on_floats, on_integers, on_bools = _BINARY[function]
        kind = on_floats if isinstance(type, FloatType) else on_bools if type is ir.i1 else on_integers
        if kind is None or not isinstance(type, FloatType | IntegerType):
            raise Invalid(f"cannot apply '{function}' to elements of type '{type}'")
        return self.emit(kind(lhs=lhs, rhs=rhs))

    def cast(self, value: Value) -> Value:
        if value.type is self.target:
            return value
        kind: _Kind
        match value.type, self.target:
            case FloatType(), IntegerType():
                kind = arith.FPToUIOp if self.unsigned else arith.FPToSIOp
            case IntegerType(), FloatType():
                kind = arith.UIToFPOp if self.unsigned else arith.SIToFPOp
            case ir.IndexType(), IntegerType():
                kind = arith.IndexCastOp
            case IntegerType() as source, IntegerType() as target if source.width != target.width:
                widening = arith.ExtUIOp if self.unsigned else arith.ExtSIOp
                kind = widening if source.width < target.width else arith.TruncIOp
            case FloatType() as source, FloatType() as target if source.width != target.width:
                kind = arith.ExtFOp if source.width < target.width else arith.TruncFOp
            case _:
                raise Invalid(f"cannot convert elements of type '{value.type}' to '{self.target}'")
        return self.emit(kind(source=value, result=self.target))


def _complex_op(function: str, lhs: Value[Any], rhs: Value[Any]) -> Operation:
    from pyopt.dialects import complex  # few files need it

    kinds = {"add": complex.AddOp, "sub": complex.SubOp, "mul": complex.MulOp, "div": complex.DivOp}
    return kinds[function](lhs=lhs, rhs=rhs)
