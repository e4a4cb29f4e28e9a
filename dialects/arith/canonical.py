"""The clean-ups of arith that need a new op. Those that need none are the ops' folds."""

from __future__ import annotations

import math
import operator

from pyopt import ir
from pyopt.decl import ConstantLike, constant_of
from pyopt.dialects import arith
from pyopt.dialects.arith.build import constant
from pyopt.dialects.arith.folding import filled, holds, scalar_of
from pyopt.ir import Operation, Value
from pyopt.rewrite import Rewriter

_OPPOSITE = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "gt": "le", "le": "gt"}
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}


def _number(value: Value) -> int | None:
    """Of an integer constant or splat."""
    producer = value.producer
    scalar = scalar_of(producer.constant_value()) if isinstance(producer, ConstantLike) else None
    return scalar.value if isinstance(scalar, ir.IntegerAttr) else None


def negated(value: Value) -> Value | None:
    """`x`, if `value` is `x xor true`."""
    producer = value.producer
    return producer.lhs if isinstance(producer, arith.XOrIOp) and holds(constant_of(producer.rhs), -1) else None


def _as_offset(op: Operation | None) -> tuple[int, Value, int] | None:
    """`(sign, x, c)` if the op computes `sign * x + c`."""
    if not isinstance(op, (arith.AddIOp, arith.SubIOp)):
        return None
    lhs, rhs = op.operands
    sign = 1 if isinstance(op, arith.AddIOp) else -1
    if (number := _number(rhs)) is not None:
        return 1, lhs, sign * number
    return None if (number := _number(lhs)) is None else (sign, rhs, number)


def merge_offsets(op: arith.AddIOp | arith.SubIOp, rewriter: Rewriter) -> None:
    outer = _as_offset(op)
    inner = _as_offset(outer[1].producer) if outer else None
    if outer is None or inner is None or outer[1].producer is op:
        return
    x, total = inner[1], outer[0] * inner[2] + outer[2]
    if outer[0] != inner[0]:
        rewriter.replace_with(op, arith.SubIOp(lhs=constant(rewriter, total, x.type), rhs=x))
    elif isinstance(op, arith.SubIOp) and isinstance(outer[1].producer, arith.SubIOp) and outer[0] == 1:
        rewriter.replace_with(op, arith.SubIOp(lhs=x, rhs=constant(rewriter, -total, x.type)))
    else:
        rewriter.replace_with(op, arith.AddIOp(lhs=x, rhs=constant(rewriter, total, x.type)))


def merge_factors(op: arith.MulIOp, rewriter: Rewriter) -> None:
    inner = op.operands[0].producer
    if isinstance(inner, arith.MulIOp) and inner is not op:
        first, second = _number(inner.rhs), _number(op.rhs)
        if first is not None and second is not None:
            rewriter.replace_with(op, arith.MulIOp(lhs=inner.lhs, rhs=constant(rewriter, first * second, op.lhs.type)))


def subtract_instead_of_negating(op: arith.AddIOp, rewriter: Rewriter) -> None:
    lhs, rhs = op.operands
    for kept, product in ((lhs, rhs.producer), (rhs, lhs.producer)):
        if isinstance(product, arith.MulIOp) and _number(product.rhs) == -1:
            rewriter.replace_with(op, arith.SubIOp(lhs=kept, rhs=product.lhs))
            return


def cancel_minuend(op: arith.SubIOp, rewriter: Rewriter) -> None:
    inner = op.lhs.producer
    if isinstance(inner, arith.SubIOp) and inner.lhs is op.rhs and inner is not op and filled(op.rhs.type, 0):
        rewriter.replace_with(op, arith.SubIOp(lhs=constant(rewriter, 0, op.rhs.type), rhs=inner.rhs))


def combine_bits_before_extending(op: arith.AndIOp | arith.OrIOp | arith.XOrIOp, rewriter: Rewriter) -> None:
    lhs, rhs = op.operands[0].producer, op.operands[1].producer
    if not isinstance(lhs, (arith.ExtSIOp, arith.ExtUIOp)) or not isinstance(rhs, type(lhs)):
        return
    if lhs.source.type is rhs.source.type:
        narrow = rewriter.insert(op.like([lhs.source, rhs.source], [lhs.source.type]))
        rewriter.replace_with(op, lhs.like(narrow.results, [op.result.type]))


def drop_unused_high_part(op: arith.ExtendedOp, rewriter: Rewriter) -> None:
    low, high = op.results
    if not high.uses:
        kind = arith.AddIOp if isinstance(op, arith.AddUIExtendedOp) else arith.MulIOp
        rewriter.replace_uses(low, rewriter.insert(kind(lhs=op.lhs, rhs=op.rhs)).result)
        rewriter.erase(op)


def cancel_negations(op: arith.MulFOp | arith.DivFOp, rewriter: Rewriter) -> None:
    lhs, rhs = (operand.producer for operand in op.operands)
    if isinstance(lhs, arith.NegFOp) and isinstance(rhs, arith.NegFOp):
        rewriter.replace_with(op, op.like([lhs.operand, rhs.operand], [op.result.type]))


def _changed(predicate: str, relations: dict[str, str]) -> str:
    return predicate[:-2] + relations[predicate[-2:]]


def opposite_predicate(predicate: str) -> str:
    return _changed(predicate, _OPPOSITE)


def invert_comparison(op: arith.XOrIOp, rewriter: Rewriter) -> None:
    test = op.operands[0].producer
    if isinstance(test, arith.CmpIOp) and negated(op.result):
        predicate = opposite_predicate(test.predicate)
        rewriter.replace_with(op, arith.CmpIOp(predicate=predicate, lhs=test.lhs, rhs=test.rhs))


def compare_with_constant_last(op: arith.CmpIOp, rewriter: Rewriter) -> None:
    lhs, rhs = op.operands
    if constant_of(lhs) and not constant_of(rhs):
        rewriter.update(op, predicate=_changed(op.predicate, _MIRRORED), lhs=rhs, rhs=lhs)


def compare_before_extending(op: arith.CmpIOp, rewriter: Rewriter) -> None:
    lhs, rhs = (operand.producer for operand in op.operands)
    if not isinstance(lhs, arith.ExtSIOp | arith.ExtUIOp) or op.predicate not in ("eq", "ne"):
        return
    if isinstance(rhs, type(lhs)) and lhs.source.type is rhs.source.type:
        rewriter.replace_with(op, arith.CmpIOp(predicate=op.predicate, lhs=lhs.source, rhs=rhs.source))
    elif op.predicate == "ne" and lhs.source.type is op.result.type and _number(op.rhs) == 0:
        rewriter.replace(op, [lhs.source])


def _converts_exactly(cast: arith.IntegerToFloatOp) -> bool:
    integer, float = ir.element_type(cast.source.type), ir.element_type(cast.result.type)
    if float not in (ir.f16, ir.f32, ir.f64) or not isinstance(integer, ir.IntegerType) or integer.signedness:
        return False
    return isinstance(float, ir.FloatType) and 0 < integer.width <= float.encoding.fraction_bits + 1


def compare_before_converting(op: arith.CmpFOp, rewriter: Rewriter) -> None:
    """An integer that became a float exactly is compared with a constant as it was."""
    cast, limit = op.lhs.producer, scalar_of(constant_of(op.rhs))
    relation = op.predicate[1:]
    if not isinstance(cast, arith.IntegerToFloatOp) or not isinstance(limit, ir.FloatAttr) or relation not in _MIRRORED:
        return
    integer = ir.element_type(cast.source.type)
    if not isinstance(integer, ir.IntegerType) or not _converts_exactly(cast) or not math.isfinite(limit.value):
        return
    lowest, highest = arith.integer_range(integer.width, unsigned=cast.is_unsigned)
    bound = math.ceil(limit.value) if relation in ("lt", "ge") else math.floor(limit.value)
    if filled(op.result.type, 0) is None:
        return
    if not lowest <= bound <= highest or (relation in ("eq", "ne") and bound != limit.value):
        outcome = getattr(operator, relation)(lowest, limit.value)
        rewriter.replace(op, [constant(rewriter, outcome, op.result.type)])
    else:
        predicate = relation if relation in ("eq", "ne") else "su"[cast.is_unsigned] + relation
        rhs = constant(rewriter, bound, cast.source.type)
        rewriter.replace_with(op, arith.CmpIOp(predicate=predicate, lhs=cast.source, rhs=rhs))


def simplify_select(op: arith.SelectOp, rewriter: Rewriter) -> None:
    condition, if_true, if_false = op.operands
    if (opposite := negated(condition)) and not negated(opposite):
        rewriter.update(op, condition=opposite, true_value=if_false, false_value=if_true)
        return
    for position in (1, 2):
        inner = op.operands[position].producer
        if isinstance(inner, arith.SelectOp) and inner.condition is condition and inner is not op:
            rewriter.set_operand(op, position, inner.operands[position])


def select_of_one_and_zero(op: arith.SelectOp, rewriter: Rewriter) -> None:
    flag, type = op.operands[0], op.result.type
    numbers = _number(op.true_value), _number(op.false_value)
    if numbers not in ((1, 0), (0, 1)) or flag.type is not arith.bools_like(type):
        return
    if not isinstance(element := ir.element_type(type), ir.IntegerType) or element.signedness or not filled(type, 1):
        return
    if numbers == (0, 1):
        flag = rewriter.insert(arith.XOrIOp(lhs=flag, rhs=constant(rewriter, 1, flag.type))).result
    rewriter.replace(
        op, [flag] if flag.type is type else rewriter.insert(arith.ExtUIOp(source=flag, result=type)).results
    )


_CAST_OF_CAST: dict[tuple[type, type], type[arith.CastOp]] = {
    (arith.ExtUIOp, arith.ExtUIOp): arith.ExtUIOp,
    (arith.ExtSIOp, arith.ExtSIOp): arith.ExtSIOp,
    (arith.ExtUIOp, arith.ExtSIOp): arith.ExtUIOp,
    (arith.TruncIOp, arith.TruncIOp): arith.TruncIOp,
    (arith.ExtUIOp, arith.TruncIOp): arith.ExtUIOp,
    (arith.ExtSIOp, arith.TruncIOp): arith.ExtSIOp,
    (arith.ExtSIOp, arith.IndexCastOp): arith.IndexCastOp,
    (arith.ExtUIOp, arith.IndexCastUIOp): arith.IndexCastUIOp,
    (arith.BitcastOp, arith.BitcastOp): arith.BitcastOp,
}
"""For a first and a second cast, the one that does the work of both."""


def merge_casts(op: arith.CastOp, rewriter: Rewriter) -> None:
    inner = op.source.producer
    kind = _CAST_OF_CAST.get((type(inner), type(op)))
    if kind is None or not isinstance(inner, arith.CastOp) or inner is op:
        return
    before, after = ir.element_type(inner.source.type), ir.element_type(op.result.type)
    if isinstance(op, arith.TruncIOp):
        assert isinstance(before, ir.IntegerType) and isinstance(after, ir.IntegerType)
        kind = arith.TruncIOp if before.width > after.width else kind
    rewriter.replace_with(op, kind(source=inner.source, result=op.result.type))


def shift_in_zeros(op: arith.TruncIOp, rewriter: Rewriter) -> None:
    """If the truncation drops just the copies of the sign."""
    shift, wide, narrow = op.source.producer, ir.element_type(op.source.type), ir.element_type(op.result.type)
    assert isinstance(wide, ir.IntegerType) and isinstance(narrow, ir.IntegerType)
    if isinstance(shift, arith.ShRSIOp) and _number(shift.rhs) == wide.width - narrow.width:
        rewriter.set_operand(op, 0, rewriter.insert(arith.ShRUIOp(lhs=shift.lhs, rhs=shift.rhs)).result)


def convert_straight_to_narrow(op: arith.TruncFOp, rewriter: Rewriter) -> None:
    """Only if the wide float holds the integer: rounding twice can give another number than rounding once."""
    cast, is_usual = op.source.producer, ir.element_type(op.result.type) in (ir.bf16, ir.f16, ir.f32)
    if isinstance(cast, arith.IntegerToFloatOp) and _converts_exactly(cast) and is_usual and op.rounding_mode is None:
        rewriter.replace_with(op, cast.like(cast.operands, [op.result.type]))


PATTERNS = [
    merge_offsets,
    merge_factors,
    subtract_instead_of_negating,
    cancel_minuend,
    combine_bits_before_extending,
    drop_unused_high_part,
    cancel_negations,
    invert_comparison,
    compare_with_constant_last,
    compare_before_extending,
    compare_before_converting,
    simplify_select,
    select_of_one_and_zero,
    merge_casts,
    shift_in_zeros,
    convert_straight_to_narrow,
]
