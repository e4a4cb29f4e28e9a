"""Constants, casts, and the ways to combine two numbers."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from functools import reduce
from typing import Literal, NamedTuple

from pyopt import ir
from pyopt.decl import FlagsAttr, Size
from pyopt.dialects import arith
from pyopt.dialects.arith.folding import filled, fits_python
from pyopt.ir import Builder, FloatType, Operation, Type, Value


def constant(builder: Builder, number: int | float, type: Type = ir.index) -> Value:
    """A scalar, or a splat if the type is a vector or a tensor of static shape."""
    value = filled(type, number)
    assert value is not None, f"no constant has the type {type}"
    return builder.insert(arith.ConstantOp(value=value)).result


def has_zero(element: Type) -> bool:
    """Whether `arith.constant` can give a zero of that type."""
    if isinstance(element, FloatType):
        return element.encoding.fraction_bits > 0
    return element is ir.index or (isinstance(element, ir.IntegerType) and not element.signedness)


def zero(builder: Builder, type: Type) -> Value:
    return constant(builder, 0, type)


def index_value(builder: Builder, size: Size) -> Value:
    return constant(builder, size) if isinstance(size, int) else size


def index_values(builder: Builder, sizes: Iterable[Size]) -> list[Value]:
    return [index_value(builder, size) for size in sizes]


def product(builder: Builder, sizes: Iterable[Size]) -> Size:
    """A number if all are. Unlike an `affine.apply`, it is valid in any scope."""
    number, values = 1, list[Value]()
    for size in sizes:
        if isinstance(size, int):
            number *= size
        else:
            values.append(size)
    if values and number != 1:
        values.append(constant(builder, number))
    return reduce(lambda a, b: builder.insert(arith.MulIOp(lhs=a, rhs=b)).result, values) if values else number


def cast(builder: Builder, value: Value, element: Type, *, unsigned: bool = False) -> Value:
    """Convert a number, or each one in a vector or tensor. `unsigned` says how to read or write integers."""
    source = ir.element_type(value.type)
    if source is element:
        return value
    assert isinstance(source, ir.IntegerType | ir.IndexType | FloatType), f"cannot cast from {source}"
    assert isinstance(element, ir.IntegerType | ir.IndexType | FloatType), f"cannot cast to {element}"
    from_float, to_float = isinstance(source, FloatType), isinstance(element, FloatType)
    has_index = ir.index in (source, element)
    if (has_index and (from_float or to_float)) or (from_float and to_float and source.width == element.width):
        between = ir.i64 if has_index else ir.f32
        return cast(builder, cast(builder, value, between, unsigned=unsigned), element, unsigned=unsigned)
    kind: type[arith.CastOp]
    if has_index:
        kind = arith.IndexCastUIOp if unsigned else arith.IndexCastOp
    elif from_float and to_float:
        kind = arith.ExtFOp if element.width > source.width else arith.TruncFOp
    elif from_float:
        kind = arith.FPToUIOp if unsigned else arith.FPToSIOp
    elif to_float:
        kind = arith.UIToFPOp if unsigned else arith.SIToFPOp
    elif element.width > source.width:
        kind = arith.ExtUIOp if unsigned else arith.ExtSIOp
    else:
        kind = arith.TruncIOp
    return builder.insert(kind(source=value, result=ir.with_element_type(value.type, element))).result


class Combiner(NamedTuple):
    """An associative and commutative op, as reductions use."""

    kind: str
    """Its name in `#vector.kind` and in the reductions of gpu."""
    atomic_kind: str
    op: type[arith.IntegerBinaryOp] | type[arith.FloatBinaryOp]
    identity: int | float | Literal["lowest", "highest"]

    def neutral(self, type: Type, flags: Collection[str] = ()) -> int | float | None:
        """The number of that type that changes no other and breaks none of the fastmath or overflow `flags`, if any."""
        element = ir.element_type(type)
        if isinstance(element, FloatType):
            return self._neutral_float(element, flags)
        assert isinstance(element, ir.IntegerType | ir.IndexType)
        if isinstance(self.identity, str):
            return arith.integer_range(element.width, unsigned=False)[self.identity == "highest"]
        is_minus_one = self.identity == element.width == 1
        return None if is_minus_one and "nsw" in flags else self.identity

    def _neutral_float(self, type: FloatType, flags: Collection[str]) -> float | None:
        number, encoding = float(self.identity), type.encoding
        if self.kind in ("minnumf", "maxnumf") and encoding.specials != "none" and "nnan" not in flags:
            return math.nan
        if math.isinf(number) and (encoding.specials != "ieee" or "ninf" in flags):
            return encoding.finite_range()[number > 0] if fits_python(type) else None
        return number if number or has_zero(type) else None

    def build(self, builder: Builder, lhs: Value, rhs: Value) -> Value:
        op: Operation = self.op(lhs=lhs, rhs=rhs)
        return builder.insert(op).results[0]


COMBINERS = (
    Combiner("add", "addi", arith.AddIOp, 0),
    Combiner("add", "addf", arith.AddFOp, -0.0),
    Combiner("mul", "muli", arith.MulIOp, 1),
    Combiner("mul", "mulf", arith.MulFOp, 1.0),
    Combiner("and", "andi", arith.AndIOp, -1),
    Combiner("or", "ori", arith.OrIOp, 0),
    Combiner("xor", "xori", arith.XOrIOp, 0),
    Combiner("minsi", "mins", arith.MinSIOp, "highest"),
    Combiner("maxsi", "maxs", arith.MaxSIOp, "lowest"),
    Combiner("minui", "minu", arith.MinUIOp, -1),
    Combiner("maxui", "maxu", arith.MaxUIOp, 0),
    Combiner("minimumf", "minimumf", arith.MinimumFOp, math.inf),
    Combiner("maximumf", "maximumf", arith.MaximumFOp, -math.inf),
    Combiner("minnumf", "minnumf", arith.MinNumFOp, math.inf),
    Combiner("maxnumf", "maxnumf", arith.MaxNumFOp, -math.inf),
)


def combiner_named(kind: str, type: Type) -> Combiner | None:
    """By either of its names; None if there is none for the elements of that type."""
    is_float = isinstance(ir.element_type(type), FloatType)
    named = (each for each in COMBINERS if kind in (each.kind, each.atomic_kind))
    return next((each for each in named if issubclass(each.op, arith.FloatBinaryOp) == is_float), None)


def combiner_of(op: Operation | None) -> Combiner | None:
    return next((each for each in COMBINERS if isinstance(op, each.op)), None)


def flags_of(op: Operation) -> frozenset[str]:
    """The fastmath and overflow flags, by which an op promises that some numbers never occur."""
    attributes = (value for _, value in op.properties.items)
    return frozenset().union(*(each.flags for each in attributes if isinstance(each, FlagsAttr)))


def neutral_of(op: Operation) -> int | float | None:
    """What to pad or mask the input of a reduction by `op` with. None if no number will do, or it is no combiner."""
    combiner = combiner_of(op)
    return None if combiner is None else combiner.neutral(op.results[0].type, flags_of(op))
